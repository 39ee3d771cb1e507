"""What guards cost: in an edit's hook, after a shell command, and in `hookd check --guards-only`."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from bench.speed import rig, workload
from bench.speed.results import Row, at_most

_GUARDS, _GUARDS_PER_SOURCE = 300, 5
_GIT = ["git", "-c", "user.name=bench", "-c", "user.email=bench@example.org"]
_CONFLICT = b'conflict=\\"true\\"'
_CODE = "".join(f"value_{line} = compute(request, limit={line})\n" for line in range(40))


def measure_guards(home: Path, files: int = 10_000, runs: int = 100) -> Iterator[Row]:
    plain, guarded = _project(home, "plain", files, 0), _project(home, "guarded", files, _GUARDS)
    yield _edits(plain, guarded, runs)
    yield from _commands(guarded, runs)
    yield from _against_relint(guarded)


def measure_large_work_tree(home: Path, files: int = 100_000, runs: int = 10) -> Iterator[Row]:
    root = _project(home, "large", files, _GUARDS)
    hooks, waits = [], []
    for number in range(runs):
        session = _start(root)
        _append(root, number, f"{_name(0)}({number})\n")
        started, answer = time.monotonic(), b""
        for command in ["sh edit.sh", *["true"] * 100]:
            milliseconds, answer = _ran(root, session, command)
            hooks.append(milliseconds)
            if _CONFLICT in answer:
                break
            time.sleep(0.1)
        waits.append(time.monotonic() - started)
    yield at_most(f"Slowest hook after a command, {files:,} files", max(hooks), 200, "ms")
    yield at_most("The same: longest wait for a conflict", max(waits), 2, "s")


def _edits(plain: Path, guarded: Path, runs: int) -> Row:
    def edit(root: Path, number: int, text: str) -> tuple[float, bytes]:
        given = {"file_path": str(root / _path(number)), "old_string": "value_9 ", "new_string": text}
        response = {"originalFile": _CODE}
        return rig.run_hook(root, "PostToolUse", tool_name="Edit", tool_input=given, tool_response=response)

    times = [[edit(root, n, f"sum_{n} ")[0] for root in (plain, guarded)] for n in range(runs)]
    if _CONFLICT not in edit(guarded, 0, f"{_name(_GUARDS - 1)}().value ")[1]:
        raise RuntimeError("the last guard did not fire, so the guards were not all measured")
    without, with_guards = map(statistics.median, zip(*times, strict=True))
    return at_most(
        f"{_GUARDS} guards add to an edit's hook, p50",
        with_guards - without,
        5,
        "ms",
        f"{without:.0f} ms without",
    )


def _commands(root: Path, runs: int) -> Iterator[Row]:
    session = _start(root)
    kinds: list[tuple[str, str, float, Callable[[int], object]]] = [
        ("only reads", "git status && ls src", 1.7, lambda number: None),
        ("may write, and changes nothing", "pytest", 1.7, lambda number: None),
        ("changes a file", "sh edit.sh", 3, lambda number: _append(root, number, "count = 1\n")),
    ]
    for name, command, limit, effect in kinds:
        series = rig.Series()
        for number in range(runs):
            effect(number)
            rig.record(series, _ran(root, session, command))
            time.sleep(0.1)  # An agent takes far longer between two calls.
            series.floor.append(rig.timed(rig.FLOOR)[0])
        yield at_most(
            f"Hook p50, a command that {name}", series.floors(50), limit, "x floor", f"{series.ms(50):.0f} ms"
        )


def _against_relint(root: Path) -> Iterator[Row]:
    """Both read the same diff of 100 files, with the same patterns. relint has to be on the PATH."""
    if not (relint := shutil.which("relint")):
        return
    rules = [
        {"name": _name(n), "pattern": _pattern(n), "hint": "No.", "filePattern": r".*\.py"}
        for n in range(_GUARDS)
    ]
    (root / ".git/relint.yml").write_text(json.dumps(rules))
    subprocess.run([*_GIT, "commit", "-qam", "Before"], cwd=root, check=False, capture_output=True)
    for number in range(100):
        _append(root, number, _CODE.replace("value", "other"))
    subprocess.run([*_GIT, "add", "--all"], cwd=root, check=True)
    theirs = (
        f"git diff --cached --unified=0 | {relint} -c .git/relint.yml --diff $(git diff --cached --name-only)"
    )
    commands = [sys.executable, "-m", "hookd", "check", "--guards-only", "--staged"], ["sh", "-c", theirs]
    times = [[rig.timed(command, root=root)[0] for command in commands] for _ in range(7)]
    ours, other = map(statistics.median, zip(*times, strict=True))
    yield Row(
        "`check --guards-only`, 100 files",
        "No slower than relint",
        f"{ours:.0f} ms (relint: {other:.0f} ms)",
        ours <= other,
    )


def _project(home: Path, name: str, files: int, guards: int) -> Path:
    sources = _GUARDS // _GUARDS_PER_SOURCE
    root = rig.make_project(home, name, sources)
    for number in range(files):
        (file := root / _path(number)).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(_CODE)
    for source in range(guards // _GUARDS_PER_SOURCE):
        tables = (
            f'[[guard]]\nid = "g{n}"\nsay = "No."\nfiles = ["src/**/*.py"]\nexcept = ["src/old{n}/"]\n'
            f"adds = '{_pattern(n)}'\n"
            for n in range(source * _GUARDS_PER_SOURCE, (source + 1) * _GUARDS_PER_SOURCE)
        )
        (file := root / f".hookd/guards/{source}.toml").parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f'source = "{workload.path_of(source)}"\n' + "".join(tables))
    time.sleep(1)  # Git has to read a file again if it is as new as the index.
    for command in (["add", "--all"], ["commit", "-qm", "Start"]):
        subprocess.run([*_GIT, "-c", "gc.auto=0", *command], cwd=root, check=True)
    rig.sync(root)
    _start(root)
    return root


def _start(root: Path) -> str:
    rig.run_hook(root, "SessionStart", source="startup", session_id=(session := str(time.time_ns())))
    return session


def _ran(root: Path, session: str, command: str) -> tuple[float, bytes]:
    return rig.run_hook(
        root, "PostToolUse", session_id=session, tool_name="Bash", tool_input={"command": command}
    )


def _append(root: Path, number: int, text: str) -> None:
    (root / _path(number)).parent.mkdir(exist_ok=True)
    with (root / _path(number)).open("a") as file:
        file.write(text)


def _path(number: int) -> str:
    return f"src/package{number // 50}/module{number}.py"


def _name(number: int) -> str:
    return f"legacy_call{number}"


def _pattern(number: int) -> str:
    return rf"(?<!\.)\b(?:{_name(number)}|old{number}_\w+)\s*\("
