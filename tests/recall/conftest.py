import uuid

import pytest

from tests.recall.shop import RULED_SHOP


@pytest.fixture(scope="session")
def shop(hookd):
    """Shared: do not change its files."""
    root = hookd.project(RULED_SHOP)
    hookd.run("sync", cwd=root)
    return root


@pytest.fixture
def synced(hookd):
    def make(files):
        root = hookd.project(files)
        hookd.run("sync", cwd=root)
        return root

    return make


@pytest.fixture
def session():
    return str(uuid.uuid4())
