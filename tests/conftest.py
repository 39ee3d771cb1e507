import os
import subprocess
import sys

import pytest
from hypothesis import HealthCheck, settings

from tests.support.home import MODEL_DIR, Home

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _nothing_reaches_the_real_home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [
            name for name in os.environ if name.startswith(("XDG_", "CLAUDE", "ANTHROPIC_", "HOOKD_"))
        ]:
            patch.delenv(name)
        patch.setenv("HOME", str(home))
        patch.setenv("HOOKD_MODEL_DIR", str(MODEL_DIR))
        yield


@pytest.fixture(scope="session")
def model_dir(_nothing_reaches_the_real_home):
    """The folder of the real default model, which is fetched once."""
    if not any(MODEL_DIR.glob("models--Xenova--all-MiniLM-L6-v2/snapshots/*/onnx/*.onnx")):
        subprocess.run([sys.executable, "-m", "hookd.models.download"], check=True)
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
