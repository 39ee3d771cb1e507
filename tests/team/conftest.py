import os

import pytest

from hookd.index.embedder import Embedder
from hookd.settings import ModelSettings
from tests.support.s3 import Gateway, SeaweedFS
from tests.team.machines import Machine, team_settings


@pytest.fixture(autouse=True)
def _only_loopback(monkeypatch):
    for name in list(os.environ):
        if name.upper().startswith("AWS_") or name.upper() in ("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def server():
    weed = SeaweedFS()
    try:
        weed.start()
        yield weed
    finally:
        weed.close()


@pytest.fixture
def gateway(server):
    own = Gateway(server)
    yield own
    own.close()


@pytest.fixture
def uri(server):
    return server.new_uri()


@pytest.fixture
def embedder(state):
    keywords_only = Embedder(ModelSettings(name="", file="", reranker=""))
    yield keywords_only
    keywords_only.close()


@pytest.fixture
def machine(server, uri, embedder, tmp_path, monkeypatch):
    """Makes a member of one team. The same name again is that machine after a crash."""

    def start(name, **settings):
        monkeypatch.setenv("HOOKD_HOME", str(tmp_path / name))
        return Machine(team_settings(server, **({"uri": uri} | settings)), embedder, tmp_path / name)

    return start
