"""Replays a repository's own history hunk by hunk, to count how often hookd would have spoken."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from bench.changes.repositories import Repository
from bench.quality.corpora import Embeddings
from hookd.checks.change import added_lines
from hookd.checks.guesses.additions import additions_of
from hookd.checks.guesses.code_files import is_checked
from hookd.checks.guesses.judge import Fitted, judge_change
from hookd.events import Change, Hunk
from hookd.recall.ranking.features import QueryVectors

_MOST_HUNKS = 20  # Of one commit, so that a few mechanical commits do not decide the figure.


class Replay(NamedTuple):
    hunks: int
    spoke: int
    rejections: list[str]


def replay(repository: Repository, commits: int, embeddings: Embeddings, weights: Fitted) -> Replay:
    """Judge each hunk in a new conversation, by the decisions and the code of the labelled commit."""
    clone = repository.clone
    hunks, spoke, rejections = 0, 0, []
    for commit in clone.git("rev-list", "--no-merges", f"-{commits}", clone.commit).decode().split():
        changes = list(_hunks(clone.git("show", "--format=", "--find-renames", commit)))
        for change in changes[:: len(changes) // _MOST_HUNKS + 1]:
            additions = additions_of(change, repository.counts)
            vectors = partial(QueryVectors, embeddings.identity, [embeddings.of(additions.summary)])
            findings = judge_change(repository.catalog, additions, repository.counts, vectors, weights)
            hunks += 1
            spoke += any(finding.is_shown for finding in findings)
            rejections += [
                f"{commit[:10]} {change.path}: {each.reason} {each.record.source}: {each.sentence}"
                for each in findings
                if each.sentence
            ]
    return Replay(hunks, spoke, rejections)


def _hunks(diff: bytes) -> Iterator[Change]:
    """Yield the hunks that hookd checks: those that add to code."""
    for section in (b"\n" + diff).split(b"\ndiff --git ")[1:]:
        header, *hunks = section.split(b"\n@@")
        path = header.partition(b"\n+++ b/")[2].rstrip(b"\t").decode(errors="replace")
        for hunk in hunks:
            lines = hunk.decode(errors="replace").split("\n")[1:]
            old, new = ("\n".join(line[1:] for line in lines if line[:1] in marks) for marks in ("- ", "+ "))
            change = Change(path, (Hunk(old, new),), b"\nnew file mode" in header)
            if path and added_lines(change) and is_checked(path, new):
                yield change
