"""Finds the record that a person means by a label or a path. Every command asks here, so that all agree."""

import posixpath
import re
from collections.abc import Callable, Sequence

from hookd.decisions.lineage import home_of
from hookd.decisions.numbering import (
    NUMBERED,
    Number,
    are_one_decision,
    folder_of,
    name_of,
    number_in,
)
from hookd.errors import HookdError
from hookd.records import Kind, Record, Role
from hookd.sources.parse.links import leading_label
from hookd.text.terms import fold

_SHOWN_CHOICES = 3


def records_called(name: str, records: Sequence[Record], here: str) -> list[Record]:
    """Return the records of one file that a name stands for, or none. Raise if it could be several files.

    The name is a path, an id, a label such as ADR-7, a number, or the end of a path. `here` is the folder
    of the project in which it was typed.
    """
    for path in (name, posixpath.normpath(posixpath.join(here, name))):
        if found := [record for record in records if path in (record.id, record.source)]:
            return found
    found = _likeliest([record for record in records if has_label(record, name)], here) or [
        record for record in records if name and f"/{fold(record.source)}".endswith(f"/{fold(name)}")
    ]
    return of_one_file(name, found)


def of_one_file(name: str, records: list[Record]) -> list[Record]:
    sources = sorted({record.source for record in records})
    if len(sources) > 1:
        examples = " or ".join(sources[:_SHOWN_CHOICES])
        raise HookdError(f"{name[:100]!r} could be {len(sources)} records; name one, such as {examples}")
    return records


def has_label(record: Record, name: str) -> bool:
    """Tell whether a name is a record's label, however it is spelled: ADR-7, adr 007 or just 7."""
    if record.label and (fold(name) == fold(record.label) or leading_label(name) == (record.label, "")):
        return True
    number = number_in(name) if record.kind is Kind.DECISION and NUMBERED.fullmatch(name) else None
    if number and number.area:  # The file's name may have more of a prefix than the label, as in SHOP-ADR-7.
        return number in (number_of_record(record), number_in(name_of(record.source)))
    return number is not None and number == number_of_record(record)


def label_of(record: Record) -> str:
    """Return a record's label, or else the start of its file's name that serves as one: "SHOP-ADR-0007"."""
    found = NUMBERED.match(name) if number_in(name := name_of(record.source)) else None
    return record.label or (found["prefix"] + found["number"] if found else "")


def number_of_record(record: Record) -> Number | None:
    return number_in(record.label or name_of(record.source))


def is_only_about_a_decision(record: Record) -> bool:
    """Tell whether a record decides nothing itself, as a review in docs/qa/adr-001-review.md does not."""
    folder = folder_of(record.source)
    is_filed = bool(folder) and home_of(folder) == folder
    decides = any(passage.role is Role.DECISION for passage in record.passages)
    return record.kind is not Kind.DECISION or not (
        is_filed or decides or record.status or record.status_note
    )


def nearness(folder: str, here: str) -> int:
    """Return how closely a folder of decisions serves `here`, or -1 if it is for another part of the project.

    web/docs/adr serves all of web/, and does so more closely than docs/adr.
    """
    if folder and f"{here}/".startswith(f"{folder}/"):
        return len(folder)
    home = home_of(folder) or folder
    part = re.split(r"(?:^|/)(?:docs?|documentation)/", f"{home}/")[0].rstrip("/")
    part = posixpath.dirname(home) if part == home else part
    return len(part) if not part or f"{here}/".startswith(f"{part}/") else -1


def _likeliest(records: list[Record], here: str) -> list[Record]:
    """Narrow down the records that share a label, as far as that can be done without a guess."""

    def best(records: list[Record], merit: Callable[[Record], int]) -> list[Record]:
        most = max(map(merit, records), default=0)
        return [record for record in records if merit(record) == most]

    def is_filed(record: Record) -> bool:
        return bool(home_of(folder_of(record.source)))

    records = best(records, lambda record: not record.origin)
    records = best(records, lambda record: not is_only_about_a_decision(record))
    # The sections of a log are numbered for that file alone.
    records = best(records, lambda record: record.id == record.source)
    nearest = best(records, lambda record: nearness(folder_of(record.source), here))
    if all(map(is_filed, nearest)) or not any(map(is_filed, records)):
        records = nearest
    original = min((record.source for record in records), key=len, default="")
    is_translated = all(are_one_decision(original, record.source) for record in records)
    return best(records, lambda record: -len(record.source)) if is_translated else records
