"""The script and the plugin on other platforms, imitated by replacing the commands that describe one."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from packaging.specifiers import SpecifierSet

from tests.support.home import eventually, write_files
from tests.support.packages import REPOSITORY


def platform(system, machine, **commands):
    return {"uname": f'[ "$1" = -s ] && echo {system} || echo {machine}', **commands}


UNSUPPORTED = {
    "an Intel Mac": platform("Darwin", "x86_64", sysctl="exit 1"),
    "Rosetta": platform("Darwin", "x86_64", sysctl="echo 1"),
    "macOS 13.6.1": platform("Darwin", "arm64", sw_vers="echo 13.6.1"),
    "musl": platform("Linux", "x86_64", getconf="exit 1", ldd="echo 'musl libc (x86_64)' >&2; exit 1"),
    "glibc 2.27": platform("Linux", "aarch64", getconf="echo glibc 2.27"),
    "glibc 2.5": platform("Linux", "x86_64", getconf="echo glibc 2.5"),
    "Linux on armv7l": platform("Linux", "armv7l"),
    "FreeBSD on amd64": platform("FreeBSD", "amd64"),
}
SUPPORTED = {
    "macOS 14": platform("Darwin", "arm64", sw_vers="echo 14.0"),
    "macOS 26": platform("Darwin", "arm64", sw_vers="echo 26.1"),
    "glibc 2.28": platform("Linux", "aarch64", getconf="echo glibc 2.28"),
    "no getconf": platform("Linux", "x86_64", getconf="exit 127", ldd="echo 'ldd (GNU libc) 2.40'"),
}


@pytest.fixture
def run(tmp_path):
    """Run a script with some commands replaced. PYTHON names nothing, so no run can install anything."""

    def run(commands, script, *arguments):
        for name, body in commands.items():
            write_files(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{body}\n"})
            (tmp_path / "bin" / name).chmod(0o755)
        environment = {
            "HOME": str(tmp_path / "home"),
            "PATH": f"{tmp_path}/bin:{os.environ['PATH']}",
            "PYTHON": "/no/such/python",
            "CLAUDE_PLUGIN_ROOT": str(REPOSITORY),
            "CLAUDE_PLUGIN_DATA": str(tmp_path / "data"),
        }
        command = ["/bin/sh", REPOSITORY / script, *arguments]
        return subprocess.run(command, env=environment, capture_output=True, text=True)

    return run


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_the_script_names_an_unsupported_platform_and_installs_nothing(run, tmp_path, cause):
    done = run(UNSUPPORTED[cause], "install.sh")
    [line] = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "") and cause in line
    assert not (tmp_path / "home").exists()


@pytest.mark.parametrize("name", SUPPORTED)
def test_the_script_goes_on_to_look_for_python_on_a_supported_platform(run, name):
    assert "PYTHON=/no/such/python" in run(SUPPORTED[name], "install.sh").stderr


@pytest.mark.parametrize("cause", UNSUPPORTED)
def test_the_plugin_names_an_unsupported_platform_once(run, tmp_path, cause):
    assert cause in json.loads(run(UNSUPPORTED[cause], "plugin/setup.sh").stdout)["systemMessage"]
    assert run({}, "plugin/setup.sh").stdout == ""
    assert cause in run({}, "plugin/hookd.sh", tmp_path / "data", "doctor").stderr
    assert not (tmp_path / "data/venv").exists()


def test_the_plugin_sets_up_where_nohup_and_nice_refuse(run, tmp_path):
    run(dict.fromkeys(["nohup", "nice", "renice"], "exit 127"), "plugin/setup.sh")
    eventually((tmp_path / "data/failed").exists)
    assert "PYTHON=/no/such/python" in (tmp_path / "data/setup.log").read_text()


def test_a_setup_that_was_killed_is_admitted(run, tmp_path):
    with subprocess.Popen(["true"]) as ended:
        (tmp_path / "data").mkdir()
        (tmp_path / "data/setup.lock").symlink_to(str(ended.pid))
    assert "could not set itself up" in run({}, "plugin/setup.sh").stdout


@pytest.mark.parametrize("has_uv", [True, False])
def test_uv_supplies_a_python_when_the_machine_s_own_is_too_old(tmp_path, has_uv):
    """The real uv finds this test's Python among those that it manages, so it downloads none."""
    write_files(tmp_path, {"bin/python3": "#!/bin/sh\nexit 1\n"})  # An old one fails the test of its version.
    (tmp_path / "bin/python3").chmod(0o755)
    if has_uv:
        (tmp_path / "bin/uv").symlink_to(shutil.which("uv"))
    machine = os.uname().machine.replace("arm64", "aarch64")
    system = f"macos-{machine}-none" if sys.platform == "darwin" else f"linux-{machine}-gnu"
    managed = tmp_path / f"pythons/cpython-{sys.version.split()[0]}-{system}"
    managed.mkdir(parents=True)
    for name in ("bin", "lib"):
        (managed / name).symlink_to(f"{sys.base_prefix}/{name}")
    environment = {"HOME": str(tmp_path), "PATH": f"{tmp_path}/bin", "UV_OFFLINE": "1"}
    environment |= {"UV_PYTHON_INSTALL_DIR": f"{tmp_path}/pythons", "UV_PYTHON_DOWNLOADS": "never"}
    script = (
        '. scripts/environment.sh && make_environment "$HOME/venv" && is_supported "$HOME/venv/bin/python"'
    )
    done = subprocess.run(
        ["/bin/sh", "-c", script], cwd=REPOSITORY, env=environment, capture_output=True, text=True
    )
    assert (done.returncode == 0) == has_uv, done.stderr
    assert has_uv or "install one or uv" in done.stderr


def test_the_package_asks_for_the_pythons_that_the_manual_names():
    required = SpecifierSet(
        tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["requires-python"]
    )
    oldest, *_, newest = required.filter(f"3.{minor}" for minor in range(30))
    assert f"Python {oldest} to {newest}" in (REPOSITORY / "docs/install.md").read_text()
