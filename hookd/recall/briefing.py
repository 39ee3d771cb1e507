"""The few lines that open a conversation."""

from collections import Counter

from hookd.index.corpus import Corpus
from hookd.recall.block import quoted
from hookd.records import Kind
from hookd.wording import counted

_NOUNS = {
    "decision": "decisions",
    "spec folder": "spec folders",
    "rule": "rules",
    "other document": "other documents",
    "captured memory": "captured memories",
}


def inventory(corpus: Corpus) -> str:
    """Such as "12 decisions, 3 spec folders and 40 other documents"."""
    counts: Counter[str] = Counter()
    for record in corpus.records:
        if record.is_captured:
            counts["captured memory"] += 1
        elif record.kind in (Kind.DECISION, Kind.RULE):
            counts[record.kind] += 1
        elif not record.spec_folder:
            counts["other document"] += 1
    counts["spec folder"] = len({record.spec_folder for record in corpus.records} - {""})
    *most, last = [counted(counts[one], one, many) for one, many in _NOUNS.items() if counts[one]]
    text = f"{', '.join(most)} and {last}" if most else last
    return text if most else text.replace("other ", "")


def briefing(corpus: Corpus, active_spec: str) -> list[str]:
    lines = [
        f"hookd has indexed {corpus.derived(inventory)}. It quotes those that bear on the work as it goes; "
        "`hookd search QUERY` looks for others."
    ]
    return [*lines, f"The spec being worked on: {quoted(active_spec)}."] if active_spec else lines
