"""hookd list, show and topics."""

from argparse import Namespace

from hookd import client
from hookd.cli.parser import Commands
from hookd.cli.terminal import print_json, print_table, say, styled
from hookd.protocol.records import (
    ListRecords,
    ListSkipped,
    RecordDetail,
    RecordSummary,
    Show,
    TopicRecords,
    Topics,
)
from hookd.records import Kind, Status

_STATUS_STYLES = {Status.ACCEPTED: "green", Status.PROPOSED: "cyan", Status.ARCHIVED: "dim"}


def register(commands: Commands) -> None:
    listing = commands.add("list", list_records, "List this project's records", json=True)
    listing.add_argument("--kind", "--type", choices=[kind.value for kind in Kind])
    listing.add_argument("--status", choices=[status.value for status in Status])
    listing.add_argument("--namespace")
    listing.add_argument("--spec-folder", metavar="FOLDER", help="relative to the project")
    listing.add_argument("--memories", action="store_true", help="only captured memories")
    listing.add_argument("--recent", action="store_true", help="only those that have surfaced, latest first")
    listing.add_argument("--skipped", action="store_true", help="what is left out instead, and why")

    showing = commands.add("show", show, "Show one record", json=True)
    showing.add_argument("name", metavar="ID", help="a source, a memory's id, or a label such as ADR-7")

    browsing = commands.add("topics", topics, "List the topics, or the records of one", json=True)
    browsing.add_argument("topic", nargs="?", metavar="TOPIC")
    browsing.add_argument("--namespace")


def list_records(arguments: Namespace) -> None:
    if arguments.skipped:
        _list_skipped(arguments)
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
    _print_records(client.call(request), arguments.json)


def show(arguments: Namespace) -> None:
    record = client.call(Show(folder=client.here(), name=arguments.name))
    if arguments.json:
        print_json(record)
        return
    say(styled(record.title, "bold"))
    print_table((styled(name, "dim"), value) for name, value in _facts(record).items() if value)
    say()
    say(record.text)


def topics(arguments: Namespace) -> None:
    if arguments.topic is not None:
        request = TopicRecords(folder=client.here(), topic=arguments.topic, namespace=arguments.namespace)
        _print_records(client.call(request), arguments.json)
        return
    counts = client.call(Topics(folder=client.here(), namespace=arguments.namespace))
    if arguments.json:
        print_json(counts)
    else:
        print_table((each.topic, each.count) for each in counts)


def _list_skipped(arguments: Namespace) -> None:
    skipped = client.call(ListSkipped(folder=client.here()))
    if arguments.json:
        print_json(skipped)
    else:
        print_table((each.source, styled(each.reason, "dim")) for each in skipped)


def _print_records(records: list[RecordSummary], as_json: bool) -> None:
    if as_json:
        print_json(records)
    elif not records:
        say("No records. hookd list --skipped shows what is left out, and why.")
    else:
        print_table((each.id, _standing(each), each.title + " (muted)" * each.muted) for each in records)


def _standing(record: RecordSummary) -> str:
    if record.status is None:
        return styled(record.kind, "dim")
    return styled(record.status, _STATUS_STYLES.get(record.status, "yellow"))


def _facts(record: RecordDetail) -> dict[str, str]:
    return {
        "source": record.source,
        "from": record.origin,
        "kind": f"{record.kind} ({record.family}), namespace {record.namespace}, tier {record.tier}",
        "status": "; ".join(filter(None, (record.status, record.status_note))),
        "replaced by": ", ".join(record.superseded_by),
        "replaces": ", ".join(record.supersedes),
        "date": record.date,
        "author": record.memory.author if record.memory else "",
        "spec folder": record.spec_folder,
        "governs": ", ".join(record.governs),
        "topics": ", ".join(record.topics),
        "triggers": "; ".join(record.triggers),
    }
