"""The spec folder gate: having Claude ask which spec folder a change belongs to."""

import posixpath
import re
from collections.abc import Sequence

from hookd.index.corpus import Corpus
from hookd.recall.block import NOT_IN_FORCE, quoted, size
from hookd.recall.library import Library
from hookd.recall.relevance.judge import Candidate

MOST_FOLDERS = 3
ROOM = 700  # the most that the question takes
_LONGEST_FOLDER = 140
_NEAR_THE_BEST = 0.2  # of the best folder's relevance

# A verb of change asks for one only where an order can stand: "how do I add" and "the fix" do not.
_CHANGE = re.compile(
    r"(?:^|[.!?:;,\n]\s*|\b(?:please|and|then|now|also|just|let'?s|go ahead and|help me|time to|"
    r"(?:can|could|would|will) (?:you|we)|"
    r"(?:need|want|like|have|going)(?: you)? to|(?:we|you) (?:should|must))\s+)"
    r"(?:add|adjust|build|bump|change|clean up|convert|create|delete|disable|drop|edit|enable|extend|extract|"
    r"fix|implement|improve|integrate|introduce|make(?! sure| sense)|merge|migrate|modify|move|optimi[sz]e|"
    r"patch|port|refactor|remove|rename|replace|rework|rewrite|set up|split|switch|tidy|update(?! me)|"
    r"upgrade|wire|write)\b"
)
_QUESTION = re.compile(r"(?:how|what|why|where|when|which|who|does|did|is|are|explain)\b[^.?!\n]*")
_DECLINED = re.compile(r"\b(?:no|skip(?: the)?|without(?: a)?|new) spec\b")


def spec_folders(corpus: Corpus) -> frozenset[str]:
    return frozenset(record.spec_folder for record in corpus.records if not record.origin) - {""}


def asks_for_change(request: str) -> bool:
    words = request.strip().lower().replace("’", "'")
    question = _QUESTION.match(words)
    return bool(_CHANGE.search(words[question.end() :] if question else words))


def settles_it(request: str, corpus: Corpus) -> bool:
    """Whether the person has named a spec folder, or said what to do about one."""
    words = request.lower()
    for folder in map(str.lower, corpus.derived(spec_folders)):
        name = posixpath.basename(folder)
        if folder in words or ("-" in name and name in words):
            return True
    return bool(_DECLINED.search(words))


def question(library: Library, candidates: Sequence[Candidate]) -> str:
    relevances: dict[str, float] = {}
    for candidate in candidates:
        record = candidate.record
        is_open = not record.origin and library.status(record) not in NOT_IN_FORCE
        if is_open and record.spec_folder and size(quoted(record.spec_folder)) <= _LONGEST_FOLDER:
            relevances.setdefault(record.spec_folder, candidate.relevance)
    least = max(relevances.values(), default=0) * _NEAR_THE_BEST
    best = [quoted(folder) for folder, relevance in relevances.items() if relevance >= least][:MOST_FOLDERS]
    return (
        "Spec folder gate (not a quotation: this project has turned it on in hookd). Before changing files, "
        "ask the user where this work belongs: A) an existing spec folder, B) a new one, "
        "C) an update to a related one, or D) skip. "
        + (f"Best matches: {', '.join(best)}." if best else "No existing folder matches.")
    )
