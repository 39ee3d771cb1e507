"""hookd's entries in an agent's JSON files: its hooks and its MCP server.

Under `hooks`, each event has a list. An entry in it is either one hook, or a group with `hooks` of its own.
"""

from collections.abc import Mapping, MutableMapping
from typing import Any

from hookd.agents.setup.command import FOLDER_VARIABLES
from hookd.agents.setup.json_file import Json, JsonFile
from hookd.hook.launch import HOOK_MARK

SERVER_NAME = "hookd"
SERVER_ARGUMENTS = ["-I", "-m", "hookd", "mcp"]


def our_hooks(entries: Any) -> list[Json]:
    """Return hookd's hooks in an event's list. Malformed entries belong to others, and are skipped."""
    return [
        hook
        for entry in (entries if isinstance(entries, list) else [])
        if isinstance(entry, dict)
        for hook in (entry["hooks"] if isinstance(entry.get("hooks"), list) else [entry])
        if isinstance(hook, dict) and HOOK_MARK in str(hook.get("command") or hook.get("bash"))
    ]


def commands_in(settings: JsonFile) -> dict[str, str]:
    """Return hookd's registered command for each event."""
    hooks = (
        (event, hook) for event, entries in settings.find("hooks").items() for hook in our_hooks(entries)
    )
    return {event: hook.get("command") or hook["bash"] for event, hook in hooks}


def set_hooks(settings: JsonFile, wanted: Mapping[str, Json], *, keeps_places: bool = False) -> None:
    """Put the wanted entries in the place of hookd's present ones, and leave everyone else's alone.

    With `keeps_places`, an entry that is removed leaves an empty group if that keeps others from moving up.
    """
    events = dict.fromkeys([*commands_in(settings), *wanted])
    for event in events:
        hooks = settings.table("hooks")
        entries = hooks.get(event) or []
        if not isinstance(entries, list):
            settings.reject(f'has a "{event}" that is not a list')
        kept, unplaced = [], [wanted[event]] if event in wanted else []
        for number, entry in enumerate(entries, 1):
            if not (ours := our_hooks([entry])):
                kept.append(entry)
            elif others := [hook for hook in entry.get("hooks") or [] if hook not in ours]:
                kept.append(entry | {"hooks": others})
            elif unplaced:
                kept.append(unplaced.pop())
            elif keeps_places and number < len(entries):
                kept.append({"hooks": []})
        hooks[event] = kept + unplaced
        if not hooks[event]:
            del hooks[event]
    if events:
        settings.drop_if_empty("hooks")


def set_server(
    servers: JsonFile, keys: tuple[str, ...], entry: Json, variables: Mapping[str, str], under: str = "env"
) -> None:
    """The entry is updated rather than replaced, so that what the user has added to it is kept."""
    servers.table(*keys, SERVER_NAME).update(entry)
    if variables:
        set_variables(servers.table(*keys, SERVER_NAME, under), variables)


def set_variables(environment: MutableMapping[str, Any], variables: Mapping[str, str]) -> None:
    for name in FOLDER_VARIABLES:
        if name in environment and name not in variables:
            del environment[name]
    environment.update({name: value for name, value in variables.items() if environment.get(name) != value})


def remove_server(servers: JsonFile, keys: tuple[str, ...]) -> None:
    if SERVER_NAME in servers.find(*keys):
        del servers.table(*keys)[SERVER_NAME]
        servers.drop_if_empty(*keys)
