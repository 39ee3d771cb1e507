"""The real clients of the other agents, against a fake API, with no network, a scratch home and a dummy key.

codex = CLIENTS["codex"](home, project)
run = codex.prompt("tidy the cart", codex.shell("ls"), codex.edit("cart.py", "x = 1", "x = 2"))
"""

import json
import os
import shutil

from tests.support.claude_code import require, run_beside_fake_api, tool, what_is_missing
from tests.support.home import write_files

KEY = "dummy-key-for-a-fake-api"


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


class Client:
    """Every tool is allowed and the project is trusted. The methods for tools return the model's calls."""

    name: str

    def __init__(self, home, project):
        require(what_is_missing(self.name))
        self.home, self.project, self.options = home, project, []
        (home.path / "tmp").mkdir(exist_ok=True)
        self.environment = {
            **{name: value for name, value in home.env.items() if name.startswith(("HOME", "HOOKD_"))},
            "PATH": os.environ["PATH"],
            "PWD": str(project),
            "TMPDIR": str(home.path / "tmp"),
            **self.variables(),
        }

    def prompt(self, text, *replies):
        arguments, stdin = self.arguments(text)
        command = [shutil.which(self.name), *arguments]
        job = {"command": command, "stdin": stdin, "replies": [[reply] for reply in replies]}
        run = run_beside_fake_api(job, self.project, self.environment)
        assert (run.code, len(run.requests)) == (0, len(replies) + 1), run.stdout[-2000:] + run.stderr[-2000:]
        return run


class Codex(Client):
    name = "codex"
    is_approved = True

    def variables(self):
        return {"FAKE_KEY": KEY}

    def arguments(self, text):
        provider = '{name="fake", base_url="{API}/v1", env_key="FAKE_KEY", wire_api="responses"}'
        settings = ["-c", "model_provider=fake", "-c", f"model_providers.fake={provider}"]
        trust = ["--trust", *["--dangerously-bypass-hook-trust"] * self.is_approved]
        return ["exec", *settings, *self.options, *trust, "--sandbox", "danger-full-access", text], ""

    def call(self, name, arguments):
        """Its model reaches the tools from JavaScript."""
        return {"name": "exec", "input": f"text(await tools.{name}({json.dumps(arguments)}))"}

    def shell(self, command):
        return self.call("exec_command", {"cmd": command})

    def read(self, path):
        return self.shell(f"cat {path}")

    def edit(self, path, old, new):
        return self.call("apply_patch", patch(f"*** Update File: {path}", "@@", f"-{old}", f"+{new}"))

    def search(self, query):
        self.options += ["-c", "mcp_servers.hookd.required=true"]  # Or the turn starts without the server.
        return self.call("mcp__hookd__search", {"query": query})

    def deny(self, path):
        profile = (
            f'[permissions.p]\nextends = ":workspace"\nfilesystem.":workspace_roots"."{path}" = "deny"\n'
        )
        write_files(self.project, {".codex/config.toml": f'default_permissions = "p"\n{profile}'})


class Gemini(Client):
    name = "gemini"

    def variables(self):
        settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
        write_files(self.project, {".gemini/settings.json": json.dumps(settings)})
        return {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": "{API}",
            "GEMINI_MODEL": "gemini-2.5-pro",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
        }

    def arguments(self, text):
        return ["--approval-mode", "yolo", *self.options, f"--prompt={text}"], ""

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def read(self, path):
        return tool("read_file", file_path=path)

    def edit(self, path, old, new):
        return tool("replace", file_path=path, instruction="Edit it.", old_string=old, new_string=new)

    def search(self, query):
        return tool("mcp_hookd_search", query=query)

    def deny(self, path):
        write_files(self.project, {".geminiignore": path})


class Copilot(Client):
    name = "copilot"

    def variables(self):
        return {"COPILOT_OFFLINE": "true", "COPILOT_PROVIDER_BASE_URL": "{API}/v1", "COPILOT_MODEL": "fake"}

    def arguments(self, text):
        return ["--allow-all-tools", "--trust-folder", *self.options, f"--prompt={text}"], ""

    def shell(self, command):
        return tool("bash", command=command, description="Run it.")

    def read(self, path):
        return tool("view", path=str(self.project / path))

    def edit(self, path, old, new):
        return tool("edit", path=str(self.project / path), old_str=old, new_str=new)

    def search(self, query):
        return tool("hookd-search", query=query)

    def deny(self, path):
        self.options += ["--deny-tool", f"read({path})"]


class OpenCode(Client):
    name = "opencode"

    def variables(self):
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": "{API}/v1", "apiKey": KEY},
            "models": {"fake": {}},
        }
        return {
            "OPENCODE_CONFIG_CONTENT": json.dumps({"model": "fake/fake", "provider": {"fake": provider}}),
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }

    def arguments(self, text):
        return ["run", "--auto", *self.options], text

    def shell(self, command):
        return tool("bash", command=command, description="Run it.")

    def read(self, path):
        return tool("read", filePath=str(self.project / path))

    def edit(self, path, old, new):
        return tool("edit", filePath=str(self.project / path), oldString=old, newString=new)

    def search(self, query):
        return tool("hookd_search", query=query)

    def deny(self, path):
        write_files(self.project, {"opencode.json": json.dumps({"permission": {"read": {path: "deny"}}})})


CLIENTS = {client.name: client for client in (Codex, Gemini, Copilot, OpenCode)}
