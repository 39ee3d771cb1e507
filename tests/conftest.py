"""The fixtures that every test may use, and the rule that sorts tests into a quick and a slow tier."""

import fcntl
import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from hookd import models  # noqa: F401  It switches off the libraries' telemetry, for every test and subprocess.
from hookd.agents.claude.registration import TIMEOUT
from tests.support.home import MODEL_DIR, NOT_INHERITED, Home

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# These fixtures start a daemon, an S3 server or a browser, or build a package.
SLOW_FIXTURES = {"hookd", "home", "installed", "uri", "gateway", "browser", "wheel"}
# These files and tests are slow for a reason that their fixtures do not show. `@pytest.mark.slow` works too.
SLOW_TESTS = (
    "tests/memories/test_crashes.py",
    "tests/sources/test_any_input.py::test_sixteen_times_the_text_costs_nothing_like_its_square",
)


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="leave out the slow tests")


@pytest.hookimpl(tryfirst=True)  # The marks must be in place before `-m` reads them.
def pytest_collection_modifyitems(config, items):
    for item in filter(_is_slow, items):
        item.add_marker("slow")
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("slow")])
        items[:] = [item for item in items if not item.get_closest_marker("slow")]


def _is_slow(item):
    """Tell whether a test is slow without being marked so. A file that imports `Home` runs its own daemon."""
    return (
        not SLOW_FIXTURES.isdisjoint(item.fixturenames)
        or getattr(item.module, "Home", None) is Home
        or item.nodeid.startswith(SLOW_TESTS)
    )


@pytest.fixture(scope="session", autouse=True)
def _nothing_reaches_the_real_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(NOT_INHERITED)]:
            patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("HOOKD_MODEL_DIR", str(MODEL_DIR))
        yield


@pytest.fixture(scope="session")
def model_dir(_nothing_reaches_the_real_home):
    """The folder of the real default model. The first worker to ask fetches it, and the others wait."""
    MODEL_DIR.mkdir(parents=True, exist_ok=True)
    folder = os.open(MODEL_DIR, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if not any(MODEL_DIR.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*/onnx/*.onnx")):
            subprocess.run([sys.executable, "-m", "hookd.models.download"], check=True)
    finally:
        os.close(folder)
    return MODEL_DIR


@pytest.fixture(scope="session")
def hookd(model_dir):
    """A running daemon that tests share. Make a project of your own in it, and leave the rest alone."""
    shared = Home()
    shared.run("start")
    yield shared
    shared.close()


@pytest.fixture
def home(model_dir):
    """A home for one test, with no daemon yet."""
    own = Home()
    yield own
    own.close()


@pytest.fixture
def state(tmp_path, monkeypatch):
    """A scratch state folder, for tests of the daemon's parts in this process."""
    monkeypatch.setenv("HOOKD_HOME", str(tmp_path / "state"))
    return tmp_path / "state"


@pytest.fixture(scope="module")
def installed(model_dir):
    """A home in which `hookd install` has run, for the real Claude Code client."""
    home = Home()
    home.run("install")
    settings = home.path / ".claude/settings.json"  # a busy machine may need longer for a cold start
    settings.write_text(settings.read_text().replace(f'"timeout": {TIMEOUT}', '"timeout": 120'))
    (home.path / ".claude/.claude.json").unlink()  # Otherwise every run waits for the MCP server.
    yield home
    home.close()
