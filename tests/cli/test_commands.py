import json
import os
import pty
import subprocess
import sys

import pytest

from hookd.cli.main import build_parser
from tests.support.documents import DATES, MONEY, MONEY_PROMPT, QUEUE, SHOP, adr
from tests.support.home import KEYWORDS_ONLY, write_files

BINARY = bytes(range(256)) * 9


@pytest.fixture
def shop(hookd):
    root = hookd.project(SHOP)
    hookd.run("sync", cwd=root)
    return root


def on_a_terminal(home, *arguments, cwd, **env):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "hookd", *arguments]
    with subprocess.Popen(
        command, cwd=cwd, env=home.env | {"TERM": "xterm"} | env, stdout=theirs, stderr=theirs
    ):
        os.close(theirs)
        output = b""
        try:
            while chunk := os.read(ours, 4096):
                output += chunk
        except OSError:  # This is how Linux says that the other end has closed.
            pass
    os.close(ours)
    return output.decode()


def test_sync_counts_files(hookd):
    root = hookd.project(SHOP | {"CLAUDE.md": "# Rules\n\nBe brief.\n"})

    def counts(*flags):
        result = hookd.json("sync", *flags, cwd=root)
        return [result[name] for name in ("indexed", "unchanged", "removed", "skipped")]

    assert [counts(), counts(), counts("--force")] == [[3, 0, 0, 1], [0, 3, 0, 1], [3, 0, 0, 1]]
    [skipped] = hookd.json("list", "--skipped", cwd=root)
    assert skipped["source"] == "CLAUDE.md"


def test_sync_counts_what_changed_while_no_daemon_ran(home):
    root = home.project(SHOP)
    home.run("sync", cwd=root)
    home.run("stop")
    (root / QUEUE).unlink()
    write_files(root, {DATES: adr("Dates", "Local time.")})
    assert home.run("sync", cwd=root).stdout == "1 indexed, 1 unchanged, 1 removed, 0 skipped\n"


def test_one_bad_file_costs_one_warning(hookd):
    root = hookd.project(SHOP | {"binary.md": BINARY, "huge.md": "word " * 1_000_000})
    done = hookd.run("sync", "--json", cwd=root)
    assert json.loads(done.stdout)["indexed"] == 3
    assert sorted(line.split(": ")[1] for line in done.stderr.splitlines()) == ["binary.md", "huge.md"]


def test_status_reports_projects_and_prompts(hookd, shop):
    before = hookd.json("status")["prompts"]
    hookd.ask(shop, MONEY_PROMPT), hookd.ask(shop, "thanks")
    status = hookd.json("status")
    assert [status["prompts"][name] - before[name] for name in ("answered", "silent", "late")] == [1, 1, 0]
    [project] = [project for project in status["projects"] if project["root"] == str(shop)]
    assert (project["documents"], project["passages"], project["pending_embeddings"]) == (3, 3, 0)
    assert status["latency_ms"]["p50"] > 0
    assert 0 < status["ram"]["private_mb"] <= status["ram"]["rss_mb"]
    assert "3 documents, 3 passages" in hookd.run("status").stdout


@pytest.mark.parametrize("name", [MONEY, "adr/0001-money.md", "0001-money.md", "adr-1"])
def test_show_finds_a_record_as_a_person_would_name_it(hookd, shop, name):
    record = hookd.json("show", name, cwd=shop / "docs")
    assert (record["source"], record["status"]) == (MONEY, "accepted")
    assert "whole cents" in record["text"]
    assert 1 <= len(record["triggers"]) <= 10


def test_an_unknown_record_is_one_line_with_the_remedy(hookd, shop):
    done = hookd.run("show", "../../etc/passwd", cwd=shop, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "hookd list" in done.stderr


def test_list_shows_the_status_that_a_successor_gives(hookd, shop):
    write_files(shop, {"docs/adr/0004-kafka.md": adr("Use Kafka", "Kafka.", "Accepted\n\nSupersedes ADR-2")})
    hookd.run("sync", cwd=shop)
    assert [record["source"] for record in hookd.json("list", "--status", "superseded", cwd=shop)] == [QUEUE]
    assert hookd.json("show", QUEUE, cwd=shop)["superseded_by"] == ["docs/adr/0004-kafka.md"]


def test_topics(hookd, shop):
    assert hookd.json("topics", cwd=shop)[0] == {"topic": "decisions", "count": 3}
    assert [record["source"] for record in hookd.json("topics", " MONEY ", cwd=shop)] == [MONEY]
    assert hookd.json("topics", "--namespace", "blockers", cwd=shop) == []


def test_pause_holds_in_one_project_until_resume(hookd, shop):
    hookd.run("pause", cwd=shop)
    assert hookd.ask(shop, MONEY_PROMPT).stdout == hookd.start(shop).stdout == ""
    assert hookd.ask(hookd.project(SHOP), MONEY_PROMPT).sources == [MONEY]
    hookd.run("resume", cwd=shop)
    assert hookd.ask(shop, MONEY_PROMPT).sources == [MONEY]


def test_a_muted_record_stays_quiet_through_a_restart_and_can_be_searched(home):
    root = home.project(SHOP)
    home.run("mute", "ADR-1", cwd=root)
    home.run("stop")
    assert home.json("mute", cwd=root) == [MONEY]
    assert home.ask(root, MONEY_PROMPT).sources == []
    assert home.json("search", "cents", cwd=root)[0]["source"] == MONEY
    home.run("unmute", MONEY, cwd=root)
    assert home.ask(root, MONEY_PROMPT).sources == [MONEY]


def test_log_and_recent_show_what_surfaced(hookd, shop):
    hookd.ask(shop, MONEY_PROMPT)
    assert [(entry["occasion"], entry["ids"]) for entry in hookd.json("log", cwd=shop)] == [
        ("prompt", [MONEY])
    ]
    assert [record["source"] for record in hookd.json("list", "--recent", cwd=shop)] == [MONEY]


def test_config_says_where_each_setting_comes_from(home):
    home.configure("[recall]\nmax_memories = 2\n")
    root = home.project({".hookd.toml": "[recall]\neagerness = 0.2\n"})
    settings = {each["key"]: (each["value"], each["source"]) for each in home.json("config", cwd=root)}
    assert settings["recall.max_memories"] == (2, str(home.state / "config.toml"))
    assert settings["recall.eagerness"] == (0.2, str(root / ".hookd.toml"))
    assert settings["surface.files"] == (True, "default")


def test_colour_and_the_progress_bar_are_for_terminals(hookd, shop):
    assert "\x1b[" in on_a_terminal(hookd, "list", cwd=shop)
    assert "\x1b" not in on_a_terminal(hookd, "list", cwd=shop, NO_COLOR="1")
    assert "\x1b" not in hookd.run("list", cwd=shop).stdout
    assert "━" in on_a_terminal(hookd, "sync", cwd=shop, LC_ALL="C.UTF-8")
    assert hookd.run("sync", cwd=shop).stderr == ""


def test_eval_names_a_file_that_is_not_text(hookd, shop):
    write_files(shop, {"prompts.jsonl": BINARY})
    done = hookd.run("eval", "prompts.jsonl", cwd=shop, check=False)
    assert done.returncode == 1
    assert done.stderr.startswith("hookd: cannot read prompts.jsonl: it is binary")


def test_edit_names_and_keeps_a_draft_that_is_not_text(home):
    home.configure(KEYWORDS_ONLY)
    root = home.project({"binary": BINARY})
    memory = home.json("remember", "We never deploy on Fridays", cwd=root)
    home.env |= {"VISUAL": "cp binary", "TMPDIR": str(root)}
    done = home.run("edit", memory["id"], cwd=root, check=False)
    [draft] = root.glob("hookd-*.md")
    assert done.returncode == 1
    assert done.stderr.startswith(f"hookd: cannot read your draft {draft}: it is binary")


def test_the_main_help_lists_every_command_once():
    parser = build_parser()
    listed = [line.split()[0] for line in parser.format_help().splitlines() if line.startswith("  ")]
    assert sorted(listed) == sorted(parser.commands.summaries)


def test_every_command_has_help_and_loads_nothing_heavy(capsys):
    [commands] = build_parser()._subparsers._group_actions
    for name in commands.choices:
        with pytest.raises(SystemExit, match="0"):
            build_parser().parse_args([name, "--help"])
        assert f"hookd {name}" in capsys.readouterr().out
    code = "import sys; from hookd.cli.main import build_parser; build_parser(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"lancedb", "numpy", "rich", "mcp", "yaml", "httpx", "jinja2"} & set(loaded)
