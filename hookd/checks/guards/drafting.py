"""Has the user's own agent write guards: gives it the instructions, and checks and saves what it sends."""

import json
import os
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from hookd.checks.guards.files import FOLDER, GuardFile, fingerprint, parse_guard_file, without_repeated_ids
from hookd.checks.guards.guard import file_of
from hookd.checks.guards.repository import Repository
from hookd.checks.guards.trial import GuardTrial, failed_examples, missing_examples
from hookd.checks.guesses.options import options_of
from hookd.decisions.names import records_called
from hookd.errors import HookdError
from hookd.files import decode, inside, replace_file
from hookd.paths import printable
from hookd.records import Kind, Record
from hookd.sources.discovery.conventions import is_markup, is_vendored
from hookd.sources.discovery.selection import is_instruction_path
from hookd.text.clean import one_line
from hookd.text.format import counted, shorten

BATCH = 10

_MOST_LEADS = 8
_LONGEST_LEAD = 60
_LONGEST_NAME = 80
_GUIDE = re.compile(
    r"contributing|conventions?|guidelines?|(?:code|coding)[-_ ]?(?:style|standards?)|style[-_ ]?guide"
    r"|^style$|^hacking$|^agents$|code[-_ ]?review",
    re.IGNORECASE,
)
_WITH_TOOLS = """\
Call `save_guards` with the source and the whole text of its file. It saves nothing while an example is
missing or fails, and says why. Otherwise it replies with each guard's matches in today's code and in recent
commits. To change a guard, save the whole file again. Call `draft_guards` again for the next batch."""
_WITH_COMMANDS = """\
Write each source's file under the name that is given below. Then run
`hookd guards test --history 100 SOURCE...`, which runs the examples and lists each guard's matches in today's
code and in recent commits. Mend each failure, and each glob that matches no file by mistake. Last, run
`hookd guards confirm SOURCE...`, which adds a `reviewed` line, so that hookd can tell when a source changes.
Run `hookd guards draft` again for the next batch."""
_REVIEWED = re.compile(r"""^[ \t]*reviewed[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|\w+)""", re.MULTILINE)
_SOURCE_LINE = re.compile(r"^[ \t]*source[ \t]*=[^\r\n]*", re.MULTILINE)


def instructions(trial: GuardTrial, names: Sequence[str], near: Path, *, has_tools: bool) -> str:
    """Return all that an agent needs to write the guards of some sources, or else of the next batch."""
    needing = [source_named(trial, name, near) for name in names] or list(_needing_guards(trial))
    if not needing:
        return (
            "Every written rule that hookd found has its guards. For any other, name its file as the source."
        )
    batch = needing if names else needing[:BATCH]
    left = len(needing) - len(batch)
    rest = f"After it, {counted(left, 'more needs', 'more need')} guards." if left else "It is the last."
    return "\n\n".join(
        [
            Path(__file__).with_name("drafting.md").read_text(encoding="utf-8").rstrip(),
            _WITH_TOOLS if has_tools else _WITH_COMMANDS,
            "## This batch",
            f"It has {counted(len(batch), 'source')}. {rest} A lead is a name that hookd guesses the source "
            "rules out. Many leads are wrong, so check each.",
            "\n".join(line for pair in _files_for(trial, batch).items() for line in _described(trial, *pair)),
        ]
    )


def source_named(trial: GuardTrial, name: str, near: Path) -> str:
    """Return the source that is meant by its path, its guard file's path, or a label such as ADR-7."""
    file = file_of(name)
    for folder in (near, trial.root):
        path = os.path.relpath(os.path.join(folder, file), trial.root)
        if not path.startswith("../") and trial.repository.has(path):
            source = next(
                (f.source for f in trial.rulebook.files if f.path == path and f.source),
                path + name[len(file) :],
            )
            if reason := trial.access.why_private(file_of(source)):
                raise HookdError(f"{printable(name)} may not be read: {reason}")
            has_anchor = file != name
            if has_anchor and source not in (
                known := [each.id for each in trial.repository.records_in(path)]
            ):
                example = f", or name a record such as {known[0]}" if len(known) > 1 else ""
                raise HookdError(f"{printable(name)[:200]!r} is no record; leave out the anchor{example}")
            return source
    labelled = records_called(name, trial.records, inside(trial.root, near) or "")
    if not labelled:
        raise HookdError(
            f"{printable(name)[:200]!r} is not a file in the project; give its path from the root"
        )
    return labelled[0].id if len(labelled) == 1 else labelled[0].source


def save(trial: GuardTrial, source: str, text: str, removing: Collection[str] = ()) -> str:
    """Write a source's guards, and return the file's path. Raise, and write nothing, if one is not sound."""
    path = _files_for(trial, [source])[source]
    text = text.strip() + "\n"
    if not _SOURCE_LINE.search(_header_of(text)):
        text = f"source = {json.dumps(source, ensure_ascii=False)}\n\n{text}".rstrip() + "\n"
    content = _with_reviewed(text, trial.repository, source).encode(errors="replace")
    others = [file for file in trial.rulebook.files if file.path != path]
    new = without_repeated_ids([*others, parse_guard_file(path, content)])[-1]
    problems = [*map(str, new.mistakes), *_problems_with_examples(new)]
    if new.source and new.source != source:
        problems.append(f"the text names the source {new.source}; leave that line out")
    if not problems and (lost := _ids_in(trial, path) - {guard.id for guard in new.guards} - set(removing)):
        problems.append(f"{path} also has {', '.join(sorted(lost))}; send those too, or list them in remove")
    if problems:
        raise HookdError("nothing was saved:\n" + "\n".join(f"- {problem}" for problem in problems))
    _write(trial.root, path, content)
    return path


def confirm(trial: GuardTrial, source: str) -> list[str]:
    """Set `reviewed` in a source's guard files, and return their paths. Nothing else in them changes."""
    files = [file for file in trial.rulebook.files if source in (file.source, file_of(file.source))]
    if not files:
        raise HookdError(
            f"{source} has no valid guard file; see hookd guards, or hookd guards draft {source}"
        )
    for file in files:
        content = trial.repository.read(file.path)
        # Latin-1 gives every byte back as it was. Only UTF-16 has to be converted.
        content = decode(content).text.encode() if b"\0" in content else content
        changed = _with_reviewed(content.decode("latin-1"), trial.repository, file.source).encode("latin-1")
        if parse_guard_file(file.path, changed).reviewed != fingerprint(
            trial.repository.read(file_of(source))
        ):
            raise HookdError(f"{file.path} cannot be changed safely; put source = on a line of its own")
        _write(trial.root, file.path, changed)
    return [file.path for file in files]


def _needing_guards(trial: GuardTrial) -> Iterator[str]:
    """Yield the rules for agents and contributors, then the decisions, then the sources that have changed."""
    files, records = trial.rulebook.files, trial.records_in_force
    sources = [
        *(
            path
            for path in trial.readable_paths
            if _is_for_agents(path) and not (trial.root / path).is_symlink()
        ),
        *(record.source for record in records if _is_guide(record)),
        *(record.source for record in records if _is_decided(record)),
    ]
    drafted = {file_of(file.source) for file in files}
    yield from (
        source for source in dict.fromkeys(sources) if source not in drafted and trial.repository.has(source)
    )
    for file in files:
        is_on = file.source and not trial.rulebook.rule(file.source).why_off
        if is_on and trial.is_stale(file) and not trial.access.why_private(file_of(file.source)):
            yield file.source


def _is_for_agents(path: str) -> bool:
    is_instruction = is_instruction_path(path) or path.lower().endswith("instructions.md")
    return is_markup(path) and is_instruction and not is_vendored(path.partition("/")[0])


def _is_guide(record: Record) -> bool:
    return record.kind is Kind.RULE or bool(_GUIDE.search(Path(record.source).stem))


def _is_decided(record: Record) -> bool:
    is_research = bool(record.spec_folder) and Path(record.source).stem == "research"
    return record.kind is Kind.DECISION or record.is_memory or is_research or bool(record.governs)


def _described(trial: GuardTrial, source: str, path: str) -> Iterator[str]:
    exists = os.path.lexists(trial.root / path)
    yield f"- {_as_data(source)}"
    yield (
        f"  - Its file: {path}"
        + ", which exists. Check its guards against the source, and keep those that hold." * exists
    )
    records = trial.repository.records_in(file_of(source))
    names = (option.name for record in records for option in options_of(record).rejected)
    if leads := [shorten(one_line(name), _LONGEST_LEAD) for name in dict.fromkeys(names)][:_MOST_LEADS]:
        yield f"  - Leads: {_as_data(leads)}"


def _as_data(value: object) -> str:
    """Quote what a project has supplied, so that it cannot pass for a tag or for more instructions."""
    return printable(json.dumps(value, ensure_ascii=False)).replace("<", "\\u003c")


def _files_for(trial: GuardTrial, sources: Sequence[str]) -> dict[str, str]:
    """Return each source's guard file: the one that it has, or else a name that no other has."""
    owners = {file.path: file.source for file in trial.rulebook.files}
    for source in sources:
        if source not in owners.values():
            owners[next(path for path in _file_names(source) if path not in owners)] = source
    return {source: next(path for path in owners if owners[path] == source) for source in sources}


def _file_names(source: str) -> Iterator[str]:
    """Yield paths that are named after a source, with more and more of its folders."""
    file = file_of(source)
    parts = (os.path.splitext(file)[0] + source[len(file) :]).lower().split("/")
    for count in range(1, len(parts) + 1):
        name = "-".join(re.findall(r"\w+", " ".join(parts[-count:])))[-_LONGEST_NAME:]
        yield f"{FOLDER}/{name or 'rules'}.toml"
    yield f"{FOLDER}/{fingerprint(os.fsencode(source))}.toml"


def _ids_in(trial: GuardTrial, path: str) -> set[str]:
    files = [file for file in trial.rulebook.files if file.path == path]
    return {
        name for f in files for name in (*(g.id for g in f.guards), *(m.guard for m in f.mistakes)) if name
    }


def _problems_with_examples(file: GuardFile) -> Iterator[str]:
    for guard in file.guards:
        yield from (f"guard {guard.id} has no {kind} example; add one" for kind in missing_examples(guard))
        yield from (f"guard {guard.id}: {failure}" for failure in failed_examples(guard))


def _header_of(text: str) -> str:
    return re.split(r"(?m)^[ \t]*\[\[", text, maxsplit=1)[0]


def _with_reviewed(text: str, repository: Repository, source: str) -> str:
    value, header = f'"{fingerprint(repository.read(file_of(source)))}"', _header_of(text)
    if found := _REVIEWED.search(header):
        return text[: found.start(1)] + value + text[found.end(1) :]
    # A byte order mark may stand before the first key.
    end = found.end() if (found := re.search(r"(?m)^[^#\n]*?source[^\r\n]*", header)) else 0
    newline = "\r\n" if "\r\n" in text else "\n"
    return f"{text[:end]}{newline}reviewed = {value}{text[end:]}"


def _write(root: Path, path: str, content: bytes) -> None:
    if inside(root, root / path) != path:
        raise HookdError(f"{path} is reached through a symlink; make {FOLDER} a plain folder of plain files")
    replace_file(root / path, content, mode=0o644)
