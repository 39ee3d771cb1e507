"""Settings that are wrong, or change."""

import pytest
from msgspec.structs import replace

from hookd.errors import HookdError
from hookd.memories.service import MemoryService
from hookd.protocol.memories import Remember
from tests.support.home import eventually
from tests.support.s3 import CREDENTIALS, OPEN_BUCKET
from tests.team.machines import team_settings


class Member:
    """A memory service whose team settings a test can change."""

    def __init__(self, embedder, settings, root):
        self.settings, self.root, self.changes = settings, root, []
        self.service = MemoryService(embedder, lambda: self.settings)
        self.service.start(on_change=lambda: self.changes.append(None), on_purge=lambda: None)

    def follow(self, settings):
        self.settings = settings
        self.service.team.follow_settings()

    def remember(self, text):
        self.service.remember(self.root, Remember(folder=b"", text=text, author="ci", scope="team"))

    def status(self):
        return self.service.team.status()

    @property
    def scope(self):
        return next((scope for scope in self.service.scopes(self.root) if scope.name == "team"), None)


@pytest.fixture
def settings(server, gateway, uri):
    return team_settings(server, uri=uri, endpoint=gateway.endpoint)


@pytest.fixture
def team(embedder, settings, tmp_path):
    none_yet = Member(embedder, replace(settings, uri=""), tmp_path)
    yield none_yet
    none_yet.service.close()


def reaches(team, state, queued=0):
    return eventually(lambda: (now := team.status()) and (now.state, now.queued) == (state, queued) and now)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "there are no credentials at"),
        ("", "no credentials under [default]"),
        (
            "[default]\naws_access_key_id = writer\naws_secret_access_key =\n",
            "no credentials under [default]",
        ),
        ("hunter2\n", "cannot be read as an AWS credentials file"),
    ],
)
def test_without_credentials_nothing_is_asked_of_anybody(
    team, settings, gateway, tmp_path, content, complaint
):
    file = tmp_path / "credentials"
    if content is not None:
        file.write_text(content)
    team.follow(replace(settings, credentials_file=str(file)))
    team.remember("First.")
    status = reaches(team, "refused", queued=1)
    assert complaint in status.problem
    assert "hunter2" not in status.problem
    assert (gateway.requests, status.lag_seconds) == ([], None)

    file.write_text(CREDENTIALS)
    assert reaches(team, "following").lag_seconds is not None


@pytest.mark.parametrize(
    ("wrong", "complaint"),
    [
        ({"profile": "mistyped"}, "403 SignatureDoesNotMatch; check the keys"),
        ({"uri": "s3://absent/hookd"}, "does not exist; create it"),
        ({"uri": "memories/hookd"}, "team.uri is not like"),
        ({"endpoint": "127.0.0.1"}, "team.endpoint is not like"),
        ({"region": ""}, "team.region is not like"),
    ],
)
def test_a_wrong_setting_is_named(team, settings, wrong, complaint):
    team.follow(replace(settings, **wrong))
    assert complaint in reaches(team, "refused").problem


def test_a_server_that_ignores_conditional_writes_is_refused(team, settings, server, gateway):
    gateway.mode = "careless"
    team.follow(replace(settings, uri=(uri := server.new_uri(OPEN_BUCKET))))
    assert "does not honour conditional writes" in reaches(team, "refused").problem
    team.remember("First.")
    asked = len(gateway.requests)
    eventually(lambda: len(gateway.requests) > asked + 4)
    assert [name.rpartition("/")[2] for name in server.files(uri)] == ["conditional-write-check"]

    gateway.mode = "open"
    reaches(team, "following")


def test_queued_writes_wait_for_the_team_that_they_were_made_for(team, settings, server, gateway, caplog):
    gateway.mode = "down"
    team.follow(settings)
    team.remember("For the first team.")
    reaches(team, "offline", queued=1)

    team.settings = other = replace(settings, uri=server.new_uri(), endpoint=server.endpoint)
    team.remember("For the second team.")
    reaches(team, "following")
    assert [memory.text for memory in team.scope.live()] == ["For the second team."]
    assert f"writes queued for {settings.uri} at {gateway.endpoint}: 1" in caplog.text

    team.follow(replace(settings, uri=""))
    eventually(lambda: team.status() is None and team.scope is None)

    gateway.mode = "open"
    team.follow(replace(settings, uri=settings.uri + "/", name="renamed"))
    reaches(team, "following")
    assert [record.origin for record in team.scope.index.records()] == ["renamed"]
    first, second = (b"".join(server.files(each.uri).values()) for each in (settings, other))
    assert (b"first team" in first, b"second team" in first, b"first team" in second) == (True, False, False)


def test_a_write_is_refused_while_the_team_has_no_valid_address(team, settings):
    team.follow(settings)
    team.settings = replace(settings, uri="s3:/typo")
    with pytest.raises(HookdError, match=r"team\.uri is not like"):
        team.remember("First.")


def test_a_teammates_write_is_announced(team, settings, machine, monkeypatch, state):
    teammate = machine("teammate")
    monkeypatch.setenv("HOOKD_HOME", str(state))
    team.follow(settings)
    reaches(team, "following")
    team.changes.clear()
    teammate.remember("First.")
    teammate.sync()
    eventually(lambda: team.changes)
    assert [memory.text for memory in team.scope.live()] == ["First."]
