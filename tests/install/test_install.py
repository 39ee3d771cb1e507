"""hookd install and uninstall, on files that other people and tools also keep things in."""

import json
import os
import subprocess
import sys

import pytest

from hookd.agents.setup.command import hook_command
from tests.support.home import KEYWORDS_ONLY, write_files

EVENTS = [
    "SessionStart",
    "UserPromptSubmit",
    "PostToolUse",
    "PostToolUseFailure",
    "PreToolUse",
    "SubagentStart",
    "Stop",
]
FOREIGN_HOOK = {"type": "command", "command": "/opt/hookdeck/hooks/hook.py --not-hookd"}
FOREIGN = {
    "model": "opus",
    "env": {"NAME": "caf\u00e9 \U0001f600"},
    "hooks": {"UserPromptSubmit": [{"hooks": [FOREIGN_HOOK]}], "PreCompact": []},
}
SETTINGS, SERVERS = ".claude/settings.json", ".claude/.claude.json"


@pytest.fixture
def home(home):
    home.configure(KEYWORDS_ONLY)
    return home


def read(file):
    return json.loads(file.read_text())


def prompt_commands(file):
    return [hook["command"] for group in read(file)["hooks"]["UserPromptSubmit"] for hook in group["hooks"]]


@pytest.mark.parametrize(("indent", "newline"), [(2, "\n"), ("\t", "\r\n")])
def test_uninstall_gives_back_the_same_bytes(home, indent, newline):
    files = {SETTINGS: FOREIGN, SERVERS: {"numStartups": 3, "mcpServers": {"other": {"command": "x"}}}}
    before = {
        name: (json.dumps(data, indent=indent, ensure_ascii=False) + "\n").replace("\n", newline).encode()
        for name, data in files.items()
    }
    write_files(home.path, before)
    home.run("install")
    assert prompt_commands(home.path / SETTINGS) == [
        FOREIGN_HOOK["command"],
        hook_command("UserPromptSubmit"),
    ]
    assert read(home.path / SERVERS)["mcpServers"]["hookd"]["args"][-1] == "mcp"
    assert (home.path / f"{SETTINGS}.hookd.bak").read_bytes() == before[SETTINGS]
    home.run("uninstall")
    assert {name: (home.path / name).read_bytes() for name in before} == before


def test_a_second_install_writes_nothing(home):
    def inodes():
        return {file.name: file.stat().st_ino for file in (home.path / ".claude").iterdir()}

    home.run("install")
    before = inodes()
    home.run("install")
    assert inodes() == before
    assert list(read(home.path / SETTINGS)["hooks"]) == EVENTS


def test_an_older_entry_is_replaced_and_its_neighbour_kept(home):
    old = {"type": "command", "command": hook_command("PreCompact").replace(sys.executable, "/old/python")}
    hooks = {"UserPromptSubmit": [{"hooks": [old, FOREIGN_HOOK]}], "PreCompact": [{"hooks": [old]}]}
    write_files(home.path, {SETTINGS: json.dumps({"hooks": hooks})})
    home.run("install")
    assert prompt_commands(home.path / SETTINGS) == [
        FOREIGN_HOOK["command"],
        hook_command("UserPromptSubmit"),
    ]
    assert "PreCompact" not in read(home.path / SETTINGS)["hooks"]


@pytest.mark.parametrize(
    ("name", "content", "fault"),
    [
        (SETTINGS, '{\n  "model": "opus"\n  "env": {}\n}', "line 3"),
        (SETTINGS, "[]", "object"),
        (SETTINGS, '{"a": NaN}', "not valid JSON"),
        (SETTINGS, '{"hooks": [1]}', '"hooks"'),
        (SETTINGS, '{"hooks": {"SessionStart": "x"}}', '"SessionStart"'),
        (SERVERS, '{"cut', "line 1"),
    ],
)
def test_a_file_that_does_not_parse_is_refused_and_nothing_is_written(home, name, content, fault):
    write_files(home.path, {name: content})
    done = home.run("install", check=False)
    [line] = done.stderr.splitlines()
    assert done.returncode == 1 and name in line and fault in line
    assert [file.read_text() for file in (home.path / ".claude").iterdir()] == [content]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_settings_that_are_not_utf_8_are_refused_and_left_alone(home, encoding):
    content = '{"model": "Größe"}'.encode(encoding)
    write_files(home.path, {SETTINGS: content})
    assert "is not valid UTF-8" in home.run("install", check=False).stderr
    assert (home.path / SETTINGS).read_bytes() == content


def test_a_byte_order_mark_is_accepted(home):
    write_files(home.path, {SETTINGS: '{"model": "\u00e9\\ud83d"}'.encode("utf-8-sig"), SERVERS: ""})
    home.run("install")
    assert read(home.path / SETTINGS)["model"] == "\u00e9\ud83d"


def test_a_symlink_and_a_mode_survive(home):
    write_files(home.path, {"dotfiles/claude.json": "{}", SERVERS: "{}"})
    real = home.path / "dotfiles/claude.json"
    real.chmod(0o640)
    (home.path / SETTINGS).symlink_to(real)
    home.run("install")
    assert (home.path / SETTINGS).is_symlink()
    assert "hooks" in read(real) and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("on", "events"),
    [
        ("", []),
        ("briefing", ["SessionStart"]),
        ("decision_list", ["SessionStart"]),
        ("spec_folder_gate", ["SessionStart", "UserPromptSubmit"]),
        ("files", ["SessionStart", "PostToolUse"]),
        ("failures", ["SessionStart", "PostToolUseFailure"]),
        ("subagents", ["SessionStart", "PreToolUse", "SubagentStart"]),
    ],
)
def test_a_kind_that_is_off_registers_no_hook(home, on, events):
    home.run("install")
    kinds = (
        "prompts",
        "briefing",
        "decision_list",
        "files",
        "plans",
        "edits",
        "commands",
        "failures",
        "subagents",
        "spec_folder_gate",
    )
    switches = "".join(f"{kind} = {json.dumps(kind == on)}\n" for kind in kinds)
    home.configure(f"{KEYWORDS_ONLY}[surface]\n{switches}")
    home.run("install")
    assert list(read(home.path / SETTINGS).get("hooks", {})) == events


def test_committed_files_name_no_path_and_are_silent_for_a_teammate_without_hookd(home, tmp_path):
    root = home.project({"src/app.py": ""})
    home.run("install", "--scope", "project", cwd=root / "src")
    committed = (root / SETTINGS).read_text()
    assert sys.prefix not in committed and str(home.path) not in committed
    assert not (home.path / SETTINGS).exists() and not (root / ".mcp.json").exists()
    [command] = prompt_commands(root / SETTINGS)
    teammate = subprocess.run(["/bin/sh", "-c", command], env={"HOME": str(tmp_path)}, capture_output=True)
    assert (teammate.returncode, teammate.stdout, teammate.stderr) == (0, b"", b"")
    assert "--scope project" in home.run("uninstall", cwd=root).stdout
    home.run("uninstall", "--scope", "project", cwd=root)
    assert read(root / SETTINGS) == read(home.path / SERVERS) == {}


def test_installing_again_takes_an_earlier_release_s_server_out_of_the_committed_file(home):
    servers = {"hookd": {"command": "hookd", "args": ["mcp"]}, "other": {"command": "x"}}
    root = home.project({".mcp.json": json.dumps({"mcpServers": servers})})
    home.run("install")
    assert "fails for a teammate" in home.run("doctor", cwd=root).stdout
    assert (
        f"Removed hookd from {root}/.mcp.json" in home.run("install", "--scope", "project", cwd=root).stdout
    )
    assert read(root / ".mcp.json") == {"mcpServers": {"other": {"command": "x"}}}


def test_removing_the_project_scope_leaves_the_local_scope_its_server(home):
    root = home.project()
    for command, scope in (("install", "local"), ("install", "project"), ("uninstall", "project")):
        home.run(command, "--scope", scope, cwd=root)
    assert list(read(home.path / SERVERS)["projects"][str(root)]["mcpServers"]) == ["hookd"]


@pytest.mark.parametrize("options", [[], ["--purge", "--yes"]], ids=["uninstall", "purge"])
def test_the_hooks_of_an_open_session_start_no_daemon_after_an_uninstall(home, options):
    home.env["HOOKD_MODEL_DIR"] = str(home.path / "models")
    root = home.project({"docs/cache.md": "# Cache\n\nEntries expire after an hour.\n"})
    home.run("install")
    home.run("uninstall", *options)
    assert (home.ask(root, "when do cache entries expire?").stdout, home.start(root).stdout) == ("", "")
    assert not (home.state / "daemon.lock").exists()
    home.configure(KEYWORDS_ONLY)
    home.run("install")
    assert "hookd has indexed" in home.start(root).context


def test_a_scope_that_is_still_installed_starts_the_daemon(home):
    root, other = home.project({"docs/cache.md": "# Cache\n\nEntries expire.\n"}), home.project()
    home.run("install", "--scope", "local", cwd=root)
    home.run("uninstall")
    home.start(other)
    assert not (home.state / "daemon.lock").exists()
    assert "hookd has indexed" in home.start(root).context


def test_local_scope_stays_out_of_committed_files(home):
    root = home.project()
    home.run("install", "--scope", "local", cwd=root)
    assert [file.name for file in root.glob("**/*.json")] == ["settings.local.json"]
    assert list(read(home.path / SERVERS)["projects"][str(root)]["mcpServers"]) == ["hookd"]
    home.run("uninstall", "--scope", "local", cwd=root)
    assert read(home.path / SERVERS) == {}


def test_carries_on_without_a_model(home):
    home.configure("")
    home.env |= {"HOOKD_MODEL_DIR": str(home.path / "models"), "HF_HUB_OFFLINE": "1"}
    assert "keyword only" in home.run("install").stdout
    assert list(read(home.path / SETTINGS)["hooks"]) == EVENTS


def test_uninstall_keeps_memories_and_purge_leaves_only_what_is_not_ours(home):
    models = home.path / "models"
    home.env["HOOKD_MODEL_DIR"] = str(models)
    root = home.project({"docs/cache.md": "# Cache\n\nEntries expire after an hour.\n"})
    home.run("install")
    home.run("remember", "Deploys happen on Tuesdays", cwd=root)
    home.run("checkpoint", "create", "first", cwd=root)
    home.start(root)
    home.run("pause", cwd=root)
    home.run("uninstall")
    assert home.run("status", check=False).returncode == 3
    assert "Tuesdays" in home.run("search", "deploys", cwd=root).stdout

    home.run("install")
    home.configure("")
    write_files(home.state, {"thesis.txt": "mine"})
    write_files(models, {"models--Xenova--all-MiniLM-L6-v2/x": "", "models--someone--else/x": ""})
    refused = home.run("uninstall", "--purge", check=False)
    assert refused.returncode == 1 and "--yes" in refused.stderr
    assert str(home.state / "store") in refused.stdout and (home.state / "store").exists()

    home.run("uninstall", "--purge", "--yes")
    assert os.listdir(home.state) == ["thesis.txt"]
    assert [folder.name for folder in models.glob("models--*")] == ["models--someone--else"]
    assert [file.read_text().strip() for file in (home.path / ".claude").iterdir()] == ["{}", "{}"]


@pytest.mark.parametrize(("answer", "purged"), [(b"y\n", True), (b"\n", False)])
def test_purge_asks_on_a_terminal(home, answer, purged):
    home.env["HOOKD_MODEL_DIR"] = str(home.path / "models")
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    command = [sys.executable, "-m", "hookd", "uninstall", "--purge"]
    subprocess.run(command, stdin=terminal, env=home.env, cwd=home.path, capture_output=True)
    os.close(keyboard)
    os.close(terminal)
    assert home.state.exists() != purged


def test_bash_completes_commands(home):
    script = home.run("completions", "bash").stdout
    ask = 'COMP_WORDS=(hookd unin); COMP_CWORD=1; _shtab_hookd; echo "${COMPREPLY[@]}"'
    done = subprocess.run(["bash"], input=f"{script}\n{ask}", capture_output=True, text=True)
    if "mapfile: command not found" in done.stderr:
        pytest.skip("completion needs bash 4")
    assert done.stdout.split() == ["uninstall"]
