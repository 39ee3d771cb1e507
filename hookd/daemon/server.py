"""Serves the socket. The event loop only moves bytes and keeps counts; the work is done on threads."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import msgspec

from hookd.daemon.commands import dispatch
from hookd.daemon.hooks.dispatch import HookDispatcher
from hookd.daemon.services import Services
from hookd.protocol import wire

CLIENT_SECONDS = 10  # A client gets this long to send its request, and as long to take each reply.
_HOOK_THREADS = 64  # Threads are made as needed. A disk that hangs keeps a few of them for good.
_COMMAND_THREADS = 48
_NOTING_SECONDS = 1.0


class Server:
    def __init__(self, services: Services) -> None:
        self.in_flight = 0
        self._services = services
        self._listener: asyncio.Server | None = None
        # Hooks have threads of their own, so that no number of slow commands can hold up a prompt.
        self._command_threads = ThreadPoolExecutor(_COMMAND_THREADS, "command")
        self._hooks = HookDispatcher(
            services, ThreadPoolExecutor(_HOOK_THREADS, "hook"), self._command_threads
        )

    async def accept_from(self, listener: socket.socket) -> None:
        self._listener = await asyncio.start_unix_server(self._serve, sock=listener, backlog=socket.SOMAXCONN)

    def stop_accepting(self) -> None:
        if self._listener:
            self._listener.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.in_flight += 1
        try:
            # A client that is slow, gone or speaking nonsense gets a closed connection.
            with suppress(OSError, EOFError, ValueError, RuntimeError):
                await self._answer(reader, writer)
        finally:
            self.in_flight -= 1
            writer.close()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async with asyncio.timeout(CLIENT_SECONDS):
            length = int.from_bytes(await reader.readexactly(wire.HEADER_BYTES), "big")
            if length > wire.MAX_REQUEST_BYTES:
                refusal = wire.Reply(
                    error=f"the request is over {wire.MAX_REQUEST_BYTES >> 20} MB; send less"
                )
                await _send(writer, msgspec.json.encode(refusal))
                return
            payload = await reader.readexactly(length)
        if payload.startswith(wire.HOOK_MARK):
            await self._answer_hook(wire.decode_hook_call(payload), writer)
        else:
            await self._answer_command(payload, writer)

    async def _answer_hook(self, call: wire.HookCall, writer: asyncio.StreamWriter) -> None:
        self._services.is_wanted = True
        if (answer := await self._hooks.answer(call)) is not None:
            await _send(writer, answer)
            writer.close()
            await self._hooks.until_noted(_NOTING_SECONDS)  # A daemon that is stopping waits for this.

    async def _answer_command(self, payload: bytes, writer: asyncio.StreamWriter) -> None:
        await self._hooks.until_noted(_NOTING_SECONDS)  # The command may be about the last answer.
        replies = dispatch.replies(self._services, payload)
        loop = asyncio.get_running_loop()
        while reply := await loop.run_in_executor(self._command_threads, next, replies, None):
            await _send(writer, msgspec.json.encode(reply))


async def _send(writer: asyncio.StreamWriter, payload: bytes) -> None:
    writer.write(wire.frame(payload))
    if writer.transport.get_write_buffer_size():
        try:
            async with asyncio.timeout(CLIENT_SECONDS):
                await writer.drain()
        except TimeoutError:
            writer.transport.abort()
            raise
