"""Registering hookd with the other agents, checking that, and removing it."""

import json
import re
import tomllib

import pytest

from hookd.agents import jsonc
from tests.agents.shop import GUESTS
from tests.support.home import KEYWORDS_ONLY, write_files

ALL = [word for name in GUESTS for word in ("--agent", name)]
SKILL = ".agents/skills/hookd-guards/SKILL.md"
THEIRS = {"hooks": [{"type": "command", "command": "true"}]}
OWN_FILES = {
    ".codex/hooks.json": json.dumps({"hooks": {"Stop": [THEIRS]}}, indent=4) + "\n",
    ".codex/config.toml": '# Mine\n[mcp_servers.a]\ncommand = "a" # A\n\n# Looks\n[tui]\nx = 1\n',
    ".gemini/settings.json": '{\r\n\t// Mine\r\n\t"ui": {"theme": "a//b"} // Looks\r\n}\r\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"a": {"command": "a"}}}',
    ".config/opencode/opencode.jsonc": '{\n  /* Mine */\n  "mcp": {\n    "a": {},\n  },\n}\n',
    ".cursor/hooks.json": '{\n  "version": 1,\n  "hooks": {\n    "postToolUse": [{"command": "a"}]\n  }\n}\n',
}


@pytest.fixture
def home(home):
    home.configure(KEYWORDS_ONLY)
    return home


def files_in(home):
    files = (file for file in home.path.glob(".*/**/*") if file.is_file() and file.suffix != ".bak")
    return {str(file.relative_to(home.path)): file.read_bytes().decode() for file in files}


def findings(home, level):
    found = json.loads(home.run("doctor", "--json", check=False).stdout)["findings"]
    return [(each["check"], each["detail"]) for each in found if each["level"] == level]


def test_the_persons_files_come_back_byte_for_byte(home):
    write_files(home.path, OWN_FILES)
    home.run("install", *ALL)
    installed = files_in(home)
    assert not any(name.startswith(".claude") for name in installed)
    for name, text in OWN_FILES.items():
        letters = iter(installed[name])
        assert installed[name] != text
        assert all(letter in letters for letter in text), f"{name} has lost something"
    assert "\n# Looks\n[tui]" in installed[".codex/config.toml"]
    assert "Registered" not in home.run("install", *ALL).stdout
    assert files_in(home) == installed

    home.run("uninstall", *ALL[2:])
    assert SKILL in files_in(home)
    home.run("uninstall")
    assert files_in(home) == OWN_FILES


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("codex", ".codex/config.toml"),
        ("gemini", ".gemini/settings.json"),
        ("opencode", ".config/opencode/plugins/hookd.js"),
    ],
)
def test_a_file_that_is_broken_or_anothers_is_refused(home, name, file):
    write_files(home.path, {file: '{"a": /* '})
    done = home.run("install", "--agent", name, check=False)
    assert done.returncode == 1
    assert file in done.stderr and "nothing was changed" in done.stderr
    home.run("uninstall")
    assert files_in(home) == {file: '{"a": /* '}


def test_one_broken_file_does_not_stop_the_other_agents(home):
    write_files(home.path, {".codex/config.toml": "[mcp_servers.hookd]\nenv_vars = 3\n"})
    done = home.run("install", "--agent", "codex", "--agent", "gemini", check=False)
    assert (done.returncode, "for Codex" in done.stderr, "is not a list" in done.stderr) == (1, True, True)
    assert "hookd" in files_in(home)[".gemini/settings.json"]


def test_doctor_says_that_opencode_gets_nothing_if_it_must_ask_for_every_file(home):
    write_files(home.path, {".config/opencode/opencode.json": '{"permission": {"*": "ask"}}'})
    home.run("install", "--agent", "opencode")
    assert any("without asking" in detail for _, detail in findings(home, "problem"))


def test_a_bare_install_names_the_other_agents_and_changes_none(home):
    write_files(home.path, OWN_FILES)
    printed = home.run("install").stdout
    assert re.findall(r"install --agent (\w+)", printed) == list(GUESTS)
    assert {name: text for name, text in files_in(home).items() if ".claude" not in name} == OWN_FILES
    assert (
        "leave out --scope" in home.run("install", "--agent", "codex", "--scope", "local", check=False).stderr
    )


@pytest.mark.parametrize(
    "servers", ['mcp_servers = { a = { command = "a" } }', 'mcp_servers.a.command = "a"']
)
def test_codex_may_list_its_servers_in_any_form(home, servers):
    write_files(home.path, {".codex/config.toml": servers})
    for command, names in (("install", {"a", "hookd"}), ("uninstall", {"a"})):
        home.run(command, "--agent", "codex")
        assert tomllib.loads(files_in(home)[".codex/config.toml"])["mcp_servers"].keys() == names


def test_no_approval_in_codex_is_voided(home):
    assert "until you approve them" in home.run("install", "--agent", "codex").stdout
    assert [check for check, detail in findings(home, "problem") if "not approved" in detail] == ["codex"]
    file, settings = home.path / ".codex/hooks.json", home.path / ".codex/config.toml"
    assert "python" not in file.read_text()  # Its path changes with an upgrade.
    events = ("session_start", "user_prompt_submit", "post_tool_use", "subagent_start", "stop")
    approvals = "".join(
        f'\n# {e}\n[hooks.state."{file}:{e}:0:0"]\ntrusted_hash = "sha256:0"\n' for e in events
    )
    settings.write_text(settings.read_text() + approvals)
    hooks = json.loads(file.read_text())
    hooks["hooks"]["Stop"].append(THEIRS)
    file.write_text(json.dumps(hooks))
    home.configure(f"{KEYWORDS_ONLY}[surface]\nfiles = false\nedits = false\n")
    assert "approve" not in home.run("install", "--agent", "codex").stdout
    assert json.loads(file.read_text()) == hooks
    assert findings(home, "problem") == []

    home.run("uninstall", "--agent", "codex")
    assert json.loads(file.read_text()) == {"hooks": {"Stop": [{"hooks": []}, THEIRS]}}
    assert settings.read_text() == approvals


def test_doctor_tries_each_agent_that_has_hookd(home):
    home.run("install", *ALL[2:])
    assert findings(home, "problem") == []
    assert [check for check, _ in findings(home, "ok") if check in GUESTS] == list(GUESTS[1:])
    (home.state / "hook.sh").unlink()
    (home.path / ".cursor/mcp.json").unlink()
    assert [check for check, _ in findings(home, "problem")] == list(GUESTS[1:])
    assert [check for check, _ in findings(home, "warning")] == ["cursor"]


def test_a_server_finds_the_daemon_of_the_terminal_that_installed_it(home):
    data = str(home.path / "data")
    write_files(home.path, {".config/hookd/config.toml": KEYWORDS_ONLY})
    home.env |= {"HOOKD_HOME": "", "XDG_DATA_HOME": data}
    home.run("install", "--agent", "codex", "--agent", "gemini")
    files = files_in(home)
    codex = tomllib.loads(files[".codex/config.toml"])["mcp_servers"]["hookd"]
    assert codex["env"] == {"HOOKD_AGENT": "codex", "XDG_DATA_HOME": data}
    assert jsonc.loads(files[".gemini/settings.json"])["mcpServers"]["hookd"]["env"]["XDG_DATA_HOME"] == data
    assert f"XDG_DATA_HOME={data}" in files[".config/hookd/hook.sh"]
