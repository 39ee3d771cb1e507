"""Commands that index a project and look through its records: sync, list, show, topics and report."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from msgspec.structs import asdict

from hookd import client, paths
from hookd.cli.commands.guards import survey_here
from hookd.cli.parser import Commands
from hookd.cli.terminal import complain, print_json, print_list, print_table, progress_bar, say, styled
from hookd.errors import HookdError
from hookd.files import replace_file
from hookd.protocol.records import (
    GetReport,
    ListRecords,
    ListSkipped,
    RecordDetail,
    RecordSummary,
    Show,
    Sync,
    Topics,
)
from hookd.records import Kind, Status, status_label

_SYNC_OUTCOMES = ("indexed", "unchanged", "removed", "skipped")
_NO_RECORDS = "No records. hookd list --skipped shows what is left out, and why."
_NO_MEMORIES = "No memories of your own. Those shared as files are in plain hookd list."
_STATUS_STYLES: dict[str, str] = {Status.ACCEPTED: "green", Status.PROPOSED: "cyan", Status.ARCHIVED: "dim"}


def register(commands: Commands) -> None:
    parser = commands.add(
        "sync", sync, "Index and embed this project now, and wait until it is done", json=True
    )
    parser.add_argument("--force", action="store_true", help="read unchanged files again too")

    parser = commands.add("list", list_records, "List this project's records", json=True)
    parser.add_argument("--kind", "--type", choices=[kind.value for kind in Kind])
    parser.add_argument("--status", choices=[status.value for status in Status])
    parser.add_argument("--namespace")
    parser.add_argument("--spec-folder", metavar="FOLDER", help="relative to the project")
    parser.add_argument(
        "--memories", action="store_true", help="only memories, but not those shared as files"
    )
    parser.add_argument("--recent", action="store_true", help="only those shown to Claude, latest first")
    parser.add_argument("--skipped", action="store_true", help="what is left out instead, and why")

    parser = commands.add("show", show, "Show one record", json=True)
    parser.add_argument("name", metavar="ID", help="a source, a memory's id, or a label such as ADR-7")

    parser = commands.add("topics", topics, "List the topics, or the records of one", json=True)
    parser.add_argument("topic", nargs="?", metavar="TOPIC")
    parser.add_argument("--namespace")

    parser = commands.add("report", report, "Write an HTML page about this project's records", json=True)
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="by default, a file in hookd's own folder"
    )


def sync(arguments: Namespace) -> int:
    with progress_bar() as on_progress:
        result = client.call(Sync(folder=client.here(), force=arguments.force), on_progress=on_progress)
    for warning in result.warnings:
        complain(warning)
    if arguments.json:
        print_json(result)
    else:
        say(", ".join(f"{getattr(result, outcome):,} {outcome}" for outcome in _SYNC_OUTCOMES))
    return int(result.settings_are_wrong)


def list_records(arguments: Namespace) -> None:
    if arguments.skipped:
        skipped = client.call(ListSkipped(folder=client.here()))
        print_list(skipped, lambda each: (each.source, styled(each.reason, "dim")), arguments.json)
        return
    request = ListRecords(
        folder=client.here(),
        kind=arguments.kind,
        status=arguments.status,
        namespace=arguments.namespace,
        spec_folder=arguments.spec_folder and arguments.spec_folder.removeprefix("./").rstrip("/"),
        captured=arguments.memories,
        recent=arguments.recent,
    )
    if_none = _NO_MEMORIES if arguments.memories else _NO_RECORDS
    print_list(client.call(request), _record_row, arguments.json, if_none)


def show(arguments: Namespace) -> None:
    record = client.call(Show(folder=client.here(), name=arguments.name))
    if arguments.json:
        print_json(record)
        return
    say(styled(record.title, "bold"))
    print_table((styled(name, "dim"), value) for name, value in _details(record).items() if value)
    say()
    say(record.text)


def topics(arguments: Namespace) -> None:
    if arguments.topic is not None:
        request = ListRecords(folder=client.here(), topic=arguments.topic, namespace=arguments.namespace)
        print_list(client.call(request), _record_row, arguments.json, _NO_RECORDS)
        return
    counts = client.call(Topics(folder=client.here(), namespace=arguments.namespace))
    print_list(counts, lambda each: (each.topic, each.count), arguments.json)


def report(arguments: Namespace) -> None:
    from hookd.report.page import add_guards, render

    folder = client.here()
    default = paths.reports_dir() / f"{paths.folder_key(paths.project_root(folder))}.html"
    path = (arguments.output or default).absolute()
    if path.exists() and not path.is_file():
        raise HookdError(f"{path} is not a regular file; name one, such as report.html")
    project_report = client.call(GetReport(folder=folder))
    with suppress(HookdError):  # The report itself says what is wrong with the settings.
        add_guards(project_report, survey_here())
    replace_file(path, render(project_report).encode(), durable=False)
    if arguments.json:
        print_json({"path": paths.printable(path), **asdict(project_report)})
    else:
        say(path)


def _record_row(record: RecordSummary) -> tuple[str, ...]:
    status = status_label(record.status, record.status_note)
    kind = "rule" if record.is_instruction else record.kind
    label = styled(status, _STATUS_STYLES.get(status, "yellow")) if status else styled(kind, "dim")
    return record.id, label, record.title + " (muted)" * record.muted


def _details(record: RecordDetail) -> dict[str, str]:
    return {
        "source": record.source,
        "from": record.origin,
        "kind": f"{record.kind} ({record.family}), namespace {record.namespace}, tier {record.tier}",
        "comes": "at the start of every conversation, as an instruction" * record.is_instruction,
        "status": f"{record.status or 'unknown'}; {record.status_note}"
        if record.status_note
        else record.status or "",
        "replaced by": ", ".join(record.superseded_by),
        "replaces": ", ".join(record.supersedes),
        "chose": "; ".join(record.chosen),
        "rejected": "; ".join(record.rejected)
        or "nothing that hookd recognises" * (record.kind == Kind.DECISION),
        "date": record.date,
        "author": record.memory.author if record.memory else "",
        "spec folder": record.spec_folder,
        "applies to": ", ".join(record.governs),
        "topics": ", ".join(record.topics),
        "triggers": "; ".join(record.triggers),
    }
