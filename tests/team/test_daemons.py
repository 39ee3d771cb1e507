"""Two people's daemons and a real server, driven by the commands that they would type."""

import pytest
from msgspec import structs

from hookd.protocol.daemon import GetStatus
from tests.support.home import Home, eventually
from tests.support.processes import the_daemon
from tests.team.machines import team_settings, traces


class Person:
    def __init__(self, settings):
        self.home = Home()
        self.project = self.home.project()
        self.join(settings)

    def join(self, settings):
        self.home.configure("[team]\n" + "".join(map(_line, structs.asdict(settings).items())))

    def json(self, *arguments):
        return self.home.json(*arguments, cwd=self.project)

    def remember(self, text):
        return self.json("remember", text, "--scope", "team", "--type", "decision")["id"]

    def titles(self):
        return sorted(record["title"] for record in self.json("list") if record["origin"] == "platform")

    def reaches(self, state, queued=0):
        def status():
            team = self.home.call(GetStatus()).team
            return team and (team.state, team.queued) == (state, queued) and team

        return eventually(status)

    def crash(self):
        daemon = the_daemon(self.home)
        daemon.kill()
        eventually(lambda: self.home.run("status", check=False).returncode == 3)


def _line(setting):
    name, value = setting
    return f"{name} = {value!r}\n"


@pytest.fixture
def person(server, uri, model_dir):
    people = []

    def start(**settings):
        people.append(Person(team_settings(server, **({"uri": uri} | settings))))
        people[-1].home.run("start")
        return people[-1]

    yield start
    for each in people:
        each.home.close()


def test_a_teams_memories_can_be_exported(person, tmp_path):
    author = person()
    memory = author.remember("Invoices are numbered by the ledger service")
    assert author.json("export", "--scope", "team", str(tmp_path / "out"))["written"] == 1
    assert "ledger service" in (tmp_path / "out" / f"{memory}.md").read_text()


def test_what_one_person_does_to_a_memory_reaches_the_other(person):
    author, teammate = person(), person()
    memory = author.remember("Invoices are numbered by the ledger service, never by the checkout")
    eventually(teammate.titles)
    teammate.json("sync")
    [shown] = teammate.home.ask(teammate.project, "Make the checkout number the invoices itself").memories
    assert (shown["source"], shown["origin"]) == (f"memory:{memory}", "platform")
    assert "from platform" in " ".join(teammate.home.run("show", memory, cwd=teammate.project).stdout.split())

    teammate.json("edit", memory, "Invoices are numbered by the zebra service")
    eventually(lambda: author.titles() == ["Invoices are numbered by the zebra service"])
    author.json("forget", memory)
    eventually(lambda: not teammate.titles())
    assert "zebra" not in teammate.home.ask(teammate.project, "Number invoices by the zebra service").context
    teammate.json("forget", "--undo", memory)
    eventually(author.titles)

    author.json("forget", "--purge", memory)
    eventually(lambda: not teammate.titles() and not teammate.json("forget", "--list"))
    for each in (author, teammate):
        each.reaches("following")
        each.home.run("stop")
        assert traces(each.home.state, "zebra") == []


def test_writes_made_through_an_outage_and_a_crash_are_delivered(person, server):
    one, other = person(), person()
    unwanted = one.remember("Releases go out on Fridays")
    one.remember("Invoices are numbered by the ledger service")
    eventually(lambda: len(other.titles()) == 2)
    one.reaches("following")

    server.stop()
    try:
        one.remember("Refunds need a second approver")
        other.remember("Queues are named after their consumer")
        other.json("forget", unwanted)
        other.reaches("offline", queued=2)
        one.crash()
        one.home.run("start")
        before = one.reaches("offline", queued=1)
        assert "cannot reach" in before.problem
        assert len(one.titles()) == 3
        eventually(lambda: one.reaches("offline", queued=1).lag_seconds > before.lag_seconds)
        assert "1 queued" in one.home.run("status").stdout
    finally:
        server.start()

    expected = [
        "Invoices are numbered by the ledger service",
        "Queues are named after their consumer",
        "Refunds need a second approver",
    ]
    eventually(lambda: one.titles() == other.titles() == expected)
    one.reaches("following"), other.reaches("following")


def test_nothing_waits_for_a_server_that_never_answers(person, server, gateway):
    member = person(endpoint=gateway.endpoint)
    member.reaches("following")
    member.json("sync")
    gateway.mode = "stalling"
    memory = member.remember("Invoices are numbered by the ledger service, never by the checkout")
    eventually(lambda: gateway.mode == "silent")

    member.remember("Refunds need a second approver")
    said = member.home.ask(member.project, "Make the checkout number the invoices itself")
    assert said.sources == [f"memory:{memory}"]
    # Still in the round that began with the first write: it has neither failed nor delivered.
    assert (member.json("status")["team"]["state"], member.json("status")["team"]["queued"]) == (
        "following",
        2,
    )
    member.home.run("stop")
    assert "offline" not in (member.home.state / "daemon.log").read_text()

    gateway.mode = "open"
    member.home.run("start")
    member.reaches("following")

    member.join(team_settings(server, uri=server.new_uri()))
    member.remember("Written for another team, straight after the change")
    assert member.titles() == ["Written for another team, straight after the change"]
