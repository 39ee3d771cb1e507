"""Commands that write captured memories: remember, edit and forget."""

from argparse import ArgumentParser, Namespace
from typing import Any, get_args

from hookd import client
from hookd.cli.commands.guards import HOW_TO_DRAFT
from hookd.cli.parser import Commands
from hookd.cli.terminal import print_json, print_list, say, styled
from hookd.cli.text_input import chosen_editor, edit_in_editor, refuse_expanded_pattern, text_or_stdin
from hookd.errors import HookdError
from hookd.memory_format.model import MemoryType, ScopeName
from hookd.protocol.memories import (
    Edit,
    Forget,
    GetMemory,
    ListForgotten,
    MemoryInfo,
    Remember,
    Remembered,
    UndoForget,
)
from hookd.records import Tier

_ID_HELP = "the memory's id, or enough of its start"
_OUTCOME_VERBS = {
    "stored": "Remembered",
    "merged": "Already remembered as",
    "shared": "Wrote",
    "edited": "Edited",
}


def register(commands: Commands) -> None:
    parser = commands.add("remember", remember, "Keep a decision, fact, identity or preference", json=True)
    parser.add_argument("text", nargs="+", metavar="TEXT", help="what to remember; - reads standard input")
    _add_field_options(parser)
    parser.add_argument("--author", default="", help="default: git's user.name")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--scope", choices=get_args(ScopeName), default="project", help="who sees it (default: this project)"
    )
    where.add_argument(
        "--share", action="store_true", help="write it as a file in the project, for git to carry"
    )

    parser = commands.add("edit", edit, "Change a memory; with no changes given, in your editor", json=True)
    parser.add_argument("id", metavar="ID", help=_ID_HELP)
    parser.add_argument("text", nargs="*", metavar="TEXT", help="the new text; - reads standard input")
    parser.add_argument("--text", dest="text_option", metavar="TEXT", help="the same, as an option")
    _add_field_options(parser)

    parser = commands.add("forget", forget, "Take a memory out of use, or bring one back", json=True)
    parser.add_argument("id", nargs="?", default="", metavar="ID", help=_ID_HELP)
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--undo", action="store_true", help="bring it back; with no ID, the last one forgotten")
    how.add_argument(
        "--purge", action="store_true", help="erase it for good, from every copy that hookd keeps"
    )
    how.add_argument("--list", action="store_true", help="list what can be brought back")


def remember(arguments: Namespace) -> None:
    refuse_expanded_pattern(arguments.text, _given_paths(arguments))
    request = Remember(
        folder=client.here(),
        text=text_or_stdin(" ".join(arguments.text)),
        author=arguments.author,
        scope=arguments.scope,
        share=arguments.share,
        **_given_fields(arguments),
    )
    _print_remembered(reply := client.call(request), arguments.json)
    if arguments.share and not arguments.json:
        say(styled(HOW_TO_DRAFT.format(reply.source), "dim"))


def edit(arguments: Namespace) -> None:
    for words in (arguments.text, [arguments.id]):  # Either may come straight after the option.
        refuse_expanded_pattern(words, _given_paths(arguments))
    changes = _given_fields(arguments)
    if arguments.text or arguments.text_option is not None:
        changes["text"] = text_or_stdin(" ".join(arguments.text) or arguments.text_option or "")
    if changes:
        _print_remembered(client.call(Edit(folder=client.here(), id=arguments.id, **changes)), arguments.json)
        return
    found = client.call(GetMemory(folder=client.here(), id=arguments.id))
    if not chosen_editor():
        raise HookdError("there is nothing to change; give the new text or an option, or set EDITOR")
    with edit_in_editor(found.memory.text) as text:
        request = Edit(folder=client.here(), id=found.id, text=text, old_text=found.memory.text)
        _print_remembered(client.call(request), arguments.json)


def forget(arguments: Namespace) -> None:
    if arguments.list:
        forgotten = client.call(ListForgotten(folder=client.here()))
        print_list(forgotten, _forgotten_row, arguments.json, "Nothing has been forgotten here.")
        return
    if arguments.undo:
        found = client.call(UndoForget(folder=client.here(), id=arguments.id))
    elif arguments.id:
        found = client.call(Forget(folder=client.here(), id=arguments.id, purge=arguments.purge))
    else:
        raise HookdError("say which memory to forget; hookd list shows their ids")
    if arguments.json:
        print_json(found)
    elif found.memory.is_purged:
        say(f"Purged {found.memory.source}. Exports and backups that you made yourself may still hold it.")
    else:
        say("Brought back" if arguments.undo else "Forgot", styled(found.memory.source, "cyan"), found.title)
        if not arguments.undo:
            say(styled(f"To bring it back: hookd forget --undo {found.id}", "dim"))


def _add_field_options(parser: ArgumentParser) -> None:
    parser.add_argument("--type", choices=get_args(MemoryType), help="a new memory's default: fact")
    parser.add_argument(
        "--tier", choices=[tier.value for tier in Tier], help="a new memory's default: normal"
    )
    parser.add_argument("--tag", action="append", dest="tags", metavar="TAG", help="may be repeated")
    parser.add_argument("--namespace", help="a new memory's default: decisions for a decision, else context")
    parser.add_argument(
        "--supersedes",
        action="append",
        metavar="ID",
        help="a memory or document it replaces; may be repeated",
    )
    parser.add_argument(
        "--applies-to",
        action="append",
        metavar="GLOB",
        help="show it when Claude opens or writes a matching file, such as 'src/**/*.sql'; may be repeated",
    )


def _given_paths(arguments: Namespace) -> list[str]:
    return [*(arguments.applies_to or ()), *(arguments.supersedes or ())]


def _given_fields(arguments: Namespace) -> dict[str, Any]:
    """Return the fields of a memory that were given as options."""
    fields = {name: getattr(arguments, name) for name in ("type", "tier", "namespace")}
    for name in ("tags", "supersedes", "applies_to"):
        if (values := getattr(arguments, name)) is not None:
            fields[name] = tuple(filter(None, values))  # This lets `--tag ""` clear the tags.
    return {name: value for name, value in fields.items() if value is not None}


def _print_remembered(reply: Remembered, as_json: bool) -> None:
    if as_json:
        print_json(reply)
        return
    say(_OUTCOME_VERBS[reply.outcome], styled(reply.source, "cyan"))
    if reply.delivery:
        say(reply.delivery)
    for note in reply.notes:
        say(styled(note, "yellow"))
    if decision := reply.may_contradict:
        say(f"It may contradict an accepted decision on the same subject, {decision.source}:", decision.title)
    if reply.similar:
        say(f"It is much like memory:{reply.similar.id}:", reply.similar.title)
        remedy = f"edit {reply.id} --supersedes" if reply.outcome == "stored" else "forget"
        say(styled(f"If it replaces that one: hookd {remedy} {reply.similar.id}", "dim"))


def _forgotten_row(found: MemoryInfo) -> tuple[str, ...]:
    return styled(found.id, "cyan"), found.memory.updated[:10], found.scope, found.title
