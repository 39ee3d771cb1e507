import pytest

from hookd.settings import LiveConfiguration
from tests.memories.support import Memories


@pytest.fixture
def memories(state):
    own = Memories()
    yield own
    own.embedder.close()


@pytest.fixture
def model(state, model_dir):
    """The default model's settings."""
    return LiveConfiguration().current().settings.model


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"
