"""Everything that a release offered is still offered. Today's code is free to offer more."""

import functools
import json
import shlex

import pytest

from tests.release import surface
from tests.release.machine import PROMISED_METHODS, RELEASES, Machine, read
from tests.release.surface import missing


@pytest.fixture(scope="module")
def today(model_dir):
    """Describes today's code by a release's own tour, which is taken once."""

    @functools.cache
    def describe(release):
        with Machine(release.name) as machine:
            return surface.describe(machine, release, read(release, "surface.json"))

    return describe


def each_step(section, name):
    return pytest.mark.parametrize(
        ("folder", "number", "step"),
        [
            pytest.param(folder, number, step, id=f"{folder.name}-{name(step)}")
            for folder in RELEASES
            for number, step in enumerate(read(folder, "surface.json")[section])
        ],
    )


def test_commands_flags_and_choices(release, today):
    for command, flags in read(release, "surface.json")["flags"].items():
        assert missing(flags, today(release)["flags"][command]) == [], command


@each_step("commands", lambda step: shlex.join(step["run"][:2]))
def test_a_command_has_its_exit_code_and_json_fields(folder, number, step, today):
    now = today(folder)["commands"][number]
    assert now["exit"] == step["exit"]
    assert missing(step.get("fields", []), now.get("fields", [])) == []


@pytest.mark.parametrize("method", PROMISED_METHODS)
def test_a_promised_socket_method_has_its_result_fields(release, today, method):
    released, now = (
        next(step["fields"] for step in described["methods"] if step["method"] == method)
        for described in (read(release, "surface.json"), today(release))
    )
    assert missing(released, now) == []


def test_mcp_tools_take_the_same_parameters_and_require_no_more(release, today):
    for name, tool in read(release, "surface.json")["tools"].items():
        now = today(release)["tools"][name]
        assert missing(tool["parameters"], now["parameters"]) == [], name
        assert set(now["required"]) <= set(tool["required"]), name


def test_mcp_resources_are_listed(release, today):
    assert missing(read(release, "surface.json")["resources"], today(release)["resources"]) == []


@each_step("mcp", lambda step: step.get("tool") or step["resource"])
def test_an_mcp_reply_has_its_fields(folder, number, step, today):
    assert missing(step["fields"], today(folder)["mcp"][number]["fields"]) == []


def test_settings_keys(release, today):
    assert missing(read(release, "surface.json")["settings"], today(release)["settings"]) == []


def test_a_file_that_sets_every_released_setting_is_obeyed(release, home):
    shared = f'[[shared]]\npath = "{home.project()}"\nname = "architecture"\nprojects = ["~/shop-*"]\n'
    home.configure((release / "settings.toml").read_text() + shared)
    sources = {setting["key"]: setting["source"] for setting in home.json("config")}
    for key in read(release, "surface.json")["settings"]:
        assert str(home.state / "config.toml") in sources[key], key


def test_a_wrong_setting_exits_1(home):
    home.configure('[recall]\nmax_memories = "many"\n')
    assert home.run("config", check=False).returncode == 1


def test_status_exits_3_without_a_daemon(home):
    done = home.run("status", "--json", check=False)
    status = json.loads(done.stdout)
    assert (done.returncode, status["running"], status["pid"], status["projects"]) == (3, False, None, [])
    assert status["version"]


def test_validate_exits_1_on_a_warning_and_2_if_strict(home):
    dangling = "# 1. Ship by sea\n\n## Status\n\nSuperseded by [9](0009-missing.md)\n"
    root = home.project({"docs/adr/0001-sea.md": dangling})
    assert home.run("validate", cwd=root, check=False).returncode == 1
    assert home.run("validate", "--strict", cwd=root, check=False).returncode == 2
