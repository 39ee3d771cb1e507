"""Pins a release: runs it, and keeps what it wrote and offered in `fixtures/VERSION`.

    python -m tests.release.pin PATH/TO/VENV/bin/hookd [NAME]

NAME replaces VERSION as the folder's name, for a release that shares its version with another.

The release must be installed from a wheel, and SeaweedFS must be on PATH. Before pinning a new release, add
its new commands and tools to `tour`. The tests pick up every folder in `fixtures`. Never make an earlier
folder again or edit it: it stands for what people already have on their disks.
"""

import json
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

from tests.release import surface
from tests.release.machine import (
    FIXTURES,
    MONEY,
    MONEY_PROMPT,
    RECORDED_HOME,
    TEAM_URI,
    Machine,
    released_key,
)
from tests.support.home import write_files
from tests.support.s3 import SeaweedFS

FLOATS, THUMBNAILS = "docs/adr/0001-floats.md", "docs/adr/0003-thumbnails.md"
REPOSITORY = {
    "remote": "https://git.example.invalid/acme/shop.git",
    "files": {
        FLOATS: "# 1. Keep prices as decimals\n\n## Status\n\nSuperseded by [2](0002-money.md)\n\n"
        "## Decision\n\nPrices are decimal numbers of euros.\n",
        MONEY: "---\ntags: [money]\ntriggers: [integer cents]\n---\n# 2. Store money as integer cents\n\n"
        "## Status\n\nAccepted\n\n## Context\n\nFloats lost a cent of money in the ledger on large amounts. "
        "`LedgerImbalanceError` means that a float got in.\n\n"
        "## Decision\n\nWe store money amounts as integer cents in the ledger, never as floats. "
        "`src/ledger.py` does all the arithmetic.\n",
        THUMBNAILS: "# 3. Render product thumbnails as WebP\n\n## Status\n\nAccepted\n\n"
        "## Decision\n\nWe render product thumbnails in the WebP format, not JPEG.\n",
        "src/ledger.py": "TOTAL = 0\n",
    },
}
# Each has a name that the tests know it by, a text, and the options of `hookd remember`.
MEMORIES = [
    ("old", "Parcels leave the warehouse on Mondays.", "--type fact --tier deprecated"),
    ("rule", "Every change begins with a failing test.", "--type decision --tier constitutional"),
    ("foreign", 'Größe heißt "size": 寸法, розмір 📦\n\n---\nA second paragraph.', "--tag größe --tag 寸法"),
    ("identity", "The shop is run by a cooperative of potters.", "--type identity --tier important"),
    ("preference", "Reviews prefer small patches.", "--type preference --tier critical --namespace patterns"),
    ("temporary", "The staging kiln is out of order.", "--tier temporary --applies-to kiln/**"),
    ("forgotten", "The mascot is a heron.", "--tag mascot"),
    ("purged", "The door code is on the fridge.", ""),
    ("user-identity", "I work on the shop's façade.", "--scope user --type identity --tier critical"),
    ("user-preference", "I like tabs in makefiles.", "--scope user --type preference --tag style"),
    ("user-decision", "My scripts are POSIX shell.", "--scope user --type decision --tier important"),
    ("user-fact", "My desk faces north.", "--scope user --type fact"),
]


def save(path, value):
    write_files(path.parent, {path.name: json.dumps(value, indent=1, ensure_ascii=False) + "\n"})


def remember(machine, text, options="", cwd=None):
    reply = machine.json("remember", text, "--author", "tëst suite", *shlex.split(options), cwd=cwd)
    assert reply["memory"]["text"] == text
    return {name: reply[name] for name in ("scope", "source", "memory")}


def pin_memories(machine, out):
    """Returns what the release itself said of each memory, by name."""
    made = {name: remember(machine, text, options) for name, text, options in MEMORIES}
    ids = {name: each["memory"]["id"] for name, each in made.items()}
    replaces = f"--type decision --tag post --tag schedule --supersedes {ids['old']} --supersedes {FLOATS}"
    replaces += " --applies-to post/** --applies-to *.label"
    made["new"] = remember(machine, "Couriers collect every Thursday at noon.", replaces)
    edited = machine.json("edit", ids["identity"], "The shop is run by a cooperative of nine potters.")
    made["identity"]["memory"] = edited["memory"]
    machine.run("forget", ids["forgotten"])
    made["forgotten"]["memory"] = machine.json("forget", "--list")[0]["memory"]
    machine.run("forget", "--purge", ids["purged"])
    machine.run("checkpoint", "create", "before the sale")
    for scope in ("project", "user"):
        machine.run("export", machine.path / "export" / scope, "--scope", scope)
    shutil.copytree(machine.path / "export", out / "export")
    # A second project gives `adopt` something to list, and shows whether projects are kept apart.
    (blog := machine.path / "blog").mkdir()
    made["elsewhere"] = remember(machine, "Posts are published at dawn.", cwd=blog)
    made["shared"] = remember(
        machine, "Crème brûlée dishes ship in straw.", "--share --type decision --tag packing"
    )
    shutil.copytree(machine.shop / ".hookd/memories", out / "shared")
    return made


def pin_team(machine, out):
    with closing(SeaweedFS()) as server:
        server.start()
        machine.join_team(server.endpoint, server.credentials)
        machine.run("start")
        made = {
            "team": remember(
                machine,
                "The ledger numbers façade invoices.",
                "--scope team --type decision --tag tax --applies-to tax/**",
            ),
            "team-forgotten": remember(machine, "Lunch is at eleven.", "--scope team"),
        }
        machine.run("forget", made["team-forgotten"]["memory"]["id"])
        machine.wait_for_team("following", queued=0)
        folder = TEAM_URI.replace("s3://", "/buckets/") + "/"
        objects = {name.removeprefix(folder): data for name, data in server.files(TEAM_URI).items()}
        write_files(out / "team/bucket", objects)
        server.stop()
        made["team-queued"] = remember(
            machine, "Refunds need a second signature.", "--scope team --tier important"
        )
        machine.run("stop")
    replica = machine.state / "team" / released_key(f"{TEAM_URI} at {server.endpoint}")
    shutil.copytree(replica, out / "team/replica", ignore=shutil.ignore_patterns("address"))
    machine.configure("")
    return made


def pin_registrations(machine, out):
    """The places of the interpreter and its packages become @PYTHON@ and @PACKAGES@."""
    ask = [machine.python, "-I", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))"]
    packages = subprocess.check_output(ask, text=True).strip()

    def neutral(path):
        return path.read_text().replace(packages, "@PACKAGES@").replace(machine.python, "@PYTHON@")

    for scope, names in {
        "user": [".claude/settings.json", ".claude/.claude.json"],
        "local": ["shop/.claude/settings.local.json", ".claude/.claude.json"],
        "project": ["shop/.claude/settings.json", ".claude/.claude.json"],
    }.items():
        machine.run("install", "--scope", scope)
        save(out / f"claude/{scope}.json", {name: json.loads(neutral(machine.path / name)) for name in names})
        write_files(out, {"claude/launcher.txt": neutral(machine.state / "hook.sh")})
        machine.run("uninstall", "--scope", scope)
    bundled = Path(packages, "hookd/bundled")
    shutil.copy(bundled / "hooks/hooks.json", out / "claude/plugin.json")
    shutil.copy(bundled / "config/hookd.toml", out / "settings.toml")


def tour(ids, other_key):
    """The requests that are made of the release, and later of today's code."""
    kept = ids["preference"]
    labelled = {"id": "a", "kind": "plain", "prompt": MONEY_PROMPT, "relevant": [THUMBNAILS, "gone.md"]}
    labelled |= {"history": ["Hello"], "also_ok": [FLOATS], "stale": [FLOATS]}
    files = {
        "prompts.jsonl": json.dumps(labelled) + "\n",
        "broken/memory.md": "---\nhookd_schema: 1\nid: '!'\n---\n\nIts id is not valid.\n",
        "shop/specs/001-gift-cards/spec.md": "# Gift cards\n\nThey expire [NEEDS CLARIFICATION: when?]\n",
        "shop/specs/002-wish-lists/spec.md": "---\nnever closed\n\n# Wish lists\n\nThey are private.\n",
        "shop/docs/binary.md": "\0\0\0",
        "shop/docs/adr/0004-jobs.md": "# 4. Run jobs with RQ\n\n## Status\n\nAccepted\n\n## Decision\n\n"
        "We will use RQ. We will not use Celery. See [the runbook](../gone.md).\n",
        "shop/src/tasks.py": "from celery import Celery\n",
    }
    with_json = f"""
        sync --force
        search 'integer cents' --limit 20
        list
        list --skipped
        show {MONEY}
        show {ids["new"]}
        topics
        topics money
        why '{MONEY_PROMPT}'
        why --file src/ledger.py
        report -o {RECORDED_HOME}/report.html
        check
        audit
        feedback good
        feedback undo
        decide 'Ship by sea' --text 'We ship by sea, because it is cheap.'
        validate
        eval {RECORDED_HOME}/prompts.jsonl --misses
        checkpoint create commands
        remember 'Couriers collect every Thursday at ten.' --author ci --tag post
        edit {kept} --tag reviews
        forget {kept}
        forget --list
        forget --undo
        checkpoint list
        checkpoint restore commands
        checkpoint delete commands
        export {RECORDED_HOME}/commands
        import {RECORDED_HOME}/commands
        import {RECORDED_HOME}/broken
        adopt
        adopt {other_key}
        mute {THUMBNAILS}
        log -n 5
        config
        status
        doctor
    """
    for_exit_codes = f"""
        unmute {THUMBNAILS}
        show no-such-record
        no-such-command
        validate docs/adr
        validate specs/002-wish-lists
        validate specs/002-wish-lists --strict
        validate no-such-folder
        check no-such-revision
        audit --strict
        statusline
        start
    """
    commands = [[*shlex.split(line), "--json"] for line in with_json.strip().splitlines()]
    commands += [shlex.split(line) for line in for_exit_codes.strip().splitlines()]
    memory = {
        "type": "fact",
        "tier": "normal",
        "namespace": "context",
        "tags": ["post"],
        "supersedes": [FLOATS],
    }
    tools = [
        ("sync", {"force": True}),
        ("search", {"query": "integer cents", "limit": 20, "namespace": "decisions"}),
        ("show", {"id": MONEY, "offset": 0}),
        ("match_triggers", {"text": MONEY_PROMPT, "limit": 5}),
        ("validate", {"folder": "specs"}),
        ("feedback", {"verdict": "good", "source": MONEY}),
        ("decide", {"title": "Wrap pots in paper", "text": "We wrap pots in paper, because it is light."}),
        ("checkpoint", {"action": "create", "name": "tools"}),
        ("remember", {"text": "Couriers collect every Thursday at eight.", "scope": "project"} | memory),
        ("forget", {"id": kept}),
        ("checkpoint", {"action": "list"}),
        ("checkpoint", {"action": "restore", "name": "tools"}),
        ("checkpoint", {"action": "delete", "name": "tools"}),
    ]
    mcp = [{"tool": name, "arguments": arguments} for name, arguments in tools]
    mcp += [{"resource": f"hookd://{rest}"} for rest in ("topics", "topics/money", f"memory/{ids['new']}")]
    return {"files": files, "commands": [{"run": run} for run in commands], "mcp": mcp}


def main(hookd, name=""):
    version = subprocess.check_output([hookd, "--version"], text=True).split()[-1]
    python, out = Path(hookd).resolve().with_name("python"), FIXTURES / (name or version)
    out.mkdir(parents=True)
    save(out / "repository.json", REPOSITORY)
    with Machine(version, python, Path(RECORDED_HOME)) as machine:
        machine.clone(REPOSITORY)
        made = pin_memories(machine, out)
        other_key = machine.json("adopt")[0]["key"]
        machine.run("mute", THUMBNAILS)
        machine.run("pause")
        machine.run("stop")
        for part in ("store", "exports", "checkpoints"):
            shutil.copytree(machine.state / part, out / "state" / part)
        shutil.copy(machine.state / f"controls/{released_key(str(machine.shop))}.json", out / "controls.json")
        made |= pin_team(machine, out)
        save(out / "memories.json", made)
        pin_registrations(machine, out)
    steps = tour({name: each["memory"]["id"] for name, each in made.items()}, other_key)
    with Machine(version, python) as machine:
        save(out / "surface.json", surface.describe(machine, out, steps))


if __name__ == "__main__":
    main(*sys.argv[1:])
