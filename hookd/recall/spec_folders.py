"""Works out which spec folder the user is working on, and words the question for when nobody has said.

`active_spec` names the folder for the briefing. The rest serves the spec folder gate, which a project can
turn on: before the first change of a conversation, Claude asks the user which spec folder the change belongs
to. This gate has nothing to do with the relevance gate in `ranking/gate.py`.
"""

import json
import os
import posixpath
import re
import time
from collections.abc import Collection, Sequence
from pathlib import Path

from hookd.files import read_small
from hookd.index.corpus import Corpus
from hookd.paths import git_dir
from hookd.recall.catalog import Catalog
from hookd.recall.ranking.gate import Candidate
from hookd.recall.render.block import quoted, size
from hookd.records import Kind, Record, Status, is_retired

RECENT_SECONDS = 3 * 86_400  # A folder that was edited longer ago is not being worked on.
# A checkout gives every file the same time, so the latest folder must be this much newer than the next.
CLEAR_LEAD_SECONDS = 60
_OPEN_TASK = re.compile(r"^[ \t]*[-*+] \[[ ~-]\]", re.MULTILINE)
_NUMBER_PREFIX = re.compile(r"\d{3,}(?:-\d{6})?-")

MOST_FOLDERS = 3
QUESTION_CHARACTERS = 700  # The question is never longer than this.
_LONGEST_FOLDER = 140
_LEAST_SHARE_OF_BEST = 0.2  # A folder is suggested if it has this share of the best one's relevance.

# A verb counts only where a command can begin. "Please add" asks for a change, but "how do I add" and "the
# fix" do not.
_CHANGE_REQUEST = re.compile(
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


def active_spec(root: Path, records: Sequence[Record], feature: str) -> str:
    """Return the spec folder being worked on, relative to the project, or "" when unsure.

    `feature` is what spec-kit's environment variables name. If nobody chose a folder, the most recently
    edited one with open tasks is taken.
    """
    return chosen_spec(root, records, feature) or _recently_edited(root, _unfinished(records))


def chosen_spec(root: Path, records: Sequence[Record], feature: str) -> str:
    """Return the folder that is named by `feature`, by spec-kit's feature.json or by the branch, or ""."""
    folders = {record.spec_folder for record in records if record.spec_folder and not record.origin}
    if not folders:
        return ""
    return (
        _folder_named(feature, folders)
        or _folder_named(_declared_feature(root), folders)
        or _folder_of_branch(_branch(root), {record.spec_folder for record in _unfinished(records)})
    )


def spec_folders(corpus: Corpus) -> frozenset[str]:
    return frozenset(record.spec_folder for record in corpus.records if not record.origin) - {""}


def open_changes(corpus: Corpus) -> list[str]:
    """Return the folders of OpenSpec's changes that are not archived. Those with open tasks come first."""
    records = [
        r for r in _unfinished(corpus.records) if r.family == "openspec" and r.status is Status.PROPOSED
    ]
    under_way = _with_open_tasks(records)
    return sorted({r.spec_folder for r in records}, key=lambda folder: (folder not in under_way, folder))


def asks_for_change(request: str) -> bool:
    """Tell whether a request asks Claude to change files. An opening question is skipped."""
    words = request.strip().lower().replace("’", "'")
    question = _QUESTION.match(words)
    return bool(_CHANGE_REQUEST.search(words[question.end() :] if question else words))


def answers_gate_question(request: str, corpus: Corpus) -> bool:
    """Tell whether a request answers the gate's question, by naming a folder or with words like "no spec"."""
    words = request.lower()
    for folder in map(str.lower, corpus.derived(spec_folders)):
        name = posixpath.basename(folder)
        if folder in words or ("-" in name and name in words):
            return True
    return bool(_DECLINED.search(words))


def gate_question(catalog: Catalog, candidates: Sequence[Candidate]) -> str:
    """Return the instruction that makes Claude ask, with the folders that best match the prompt."""
    relevances: dict[str, float] = {}
    for candidate in candidates:
        record = candidate.record
        is_open = not record.origin and not is_retired(catalog.status(record))
        if is_open and record.spec_folder and size(quoted(record.spec_folder)) <= _LONGEST_FOLDER:
            relevances.setdefault(record.spec_folder, candidate.relevance)
    least = max(relevances.values(), default=0) * _LEAST_SHARE_OF_BEST
    best = [quoted(folder) for folder, relevance in relevances.items() if relevance >= least][:MOST_FOLDERS]
    return (
        "Spec folder gate (not a quotation: this project has turned it on in hookd). Before changing files, "
        "ask the user where this work belongs: A) an existing spec folder, B) a new one, "
        "C) an update to a related one, or D) skip. "
        + (f"Best matches: {', '.join(best)}." if best else "No existing folder matches.")
    )


def _unfinished(records: Sequence[Record]) -> list[Record]:
    return [r for r in records if r.spec_folder and not r.origin and not is_retired(r.status)]


def _folder_named(name: str, folders: Collection[str]) -> str:
    name = posixpath.normpath(name.strip())
    if name in folders:
        return name
    return _only([f for f in folders if f.endswith(f"/{name}") or name.endswith(f"/{f}")])


def _declared_feature(root: Path) -> str:
    try:
        declared = json.loads(read_small(root / ".specify" / "feature.json"))["feature_directory"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return declared if isinstance(declared, str) else ""


def _branch(root: Path) -> str:
    head = read_small(git_dir(root) / "HEAD").strip()
    return head.rpartition("/")[2].lower() if head.startswith("ref:") else ""


def _folder_of_branch(branch: str, folders: Collection[str]) -> str:
    names = {folder: posixpath.basename(folder).lower() for folder in folders}
    return _only([folder for folder, name in names.items() if name == branch]) or _only(
        [
            folder
            for folder, name in names.items()
            if _NUMBER_PREFIX.sub("", name) == _NUMBER_PREFIX.sub("", branch)
        ]
    )


def _with_open_tasks(records: Sequence[Record]) -> set[str]:
    return {
        record.spec_folder
        for record in records
        if record.kind is Kind.TASKS and any(_OPEN_TASK.search(passage.text) for passage in record.passages)
    }


def _recently_edited(root: Path, records: Sequence[Record]) -> str:
    edits = dict.fromkeys(_with_open_tasks(records), 0.0)
    for record in records:
        if record.spec_folder in edits:
            edits[record.spec_folder] = max(edits[record.spec_folder], _modified(root / record.source))
    ranked = sorted(edits, key=edits.__getitem__, reverse=True)
    if not ranked or time.time() - edits[ranked[0]] > RECENT_SECONDS:
        return ""
    is_clear = len(ranked) == 1 or edits[ranked[0]] - edits[ranked[1]] >= CLEAR_LEAD_SECONDS
    return ranked[0] if is_clear else ""


def _modified(path: Path) -> float:
    try:
        return os.stat(path).st_mtime
    except OSError:
        return 0.0


def _only(folders: Sequence[str]) -> str:
    return folders[0] if len(folders) == 1 else ""
