"""Plans, edits and installs, through the real hook and daemon."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.changes.project import DATES, JOBS, KEYS, ORM, PLAN, POLICY, Agent, committed_project
from tests.support.documents import adr

ADDS_CELERY = "This change adds `celery`. This record may rule out `celery`."


def synced(hookd, more_files=()):
    root = committed_project(hookd, more_files)
    hookd.run("sync", cwd=root)
    return root


@pytest.fixture(scope="module")
def root(hookd):
    return synced(hookd)


@pytest.fixture
def agent(hookd, root):
    return Agent(hookd, root)


def test_an_import_of_a_rejected_library_is_a_guess_with_its_sentence(agent):
    said = agent.write("shop/tasks.py", "from celery import shared_task\n")
    assert said.sources == [JOBS]
    assert ADDS_CELERY in said.context
    assert "Celery: it needs a broker that we would have to operate." in said.context
    assert said.message == "hookd: ADR-1 Run background jobs with RQ"
    assert 'conflict="true"' not in said.context
    assert set(said.reply["hookSpecificOutput"]) == {"hookEventName", "additionalContext"}


def test_a_guess_is_said_once_for_each_name_even_after_the_record_was_shown(hookd, agent):
    assert hookd.ask(agent.root, "how do we run background jobs with RQ?", agent.session).sources == [JOBS]
    assert "may rule out `celery`" in agent.run("pip install celery").context
    assert agent.write("shop/tasks.py", "import celery\n").context == ""
    assert "does the same job as `rq`" in agent.run("pip install dramatiq").context


def test_parallel_edits_say_a_guess_once(agent):
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda n: agent.write(f"shop/t{n}.py", "import celery\n"), range(4)))
    assert sum(ADDS_CELERY in said.context for said in answers) == 1


def test_a_subagent_is_told_too(hookd, agent):
    assert agent.run("pip install celery").sources == [JOBS]
    agent.fields = {"agent_id": "a1", "agent_type": "general-purpose"}
    assert agent.run("pip install celery").sources == [JOBS]


def test_a_rival_bears_on_the_change_but_is_no_conflict(agent):
    said = agent.edit("package.json", "{", '{\n    "@prisma/client": "^6.0.0",')
    assert said.sources == [ORM]
    assert "`@prisma/client`, which does the same job as `typeorm`" in said.context
    assert "conflict" not in said.message


def test_a_tool_that_only_the_title_names_has_rivals_too(hookd):
    record = adr("Keep orders in PostgreSQL", "Orders and stock live in one database.")
    agent = Agent(hookd, synced(hookd, {"docs/adr/0009-orders.md": record}))
    assert "`pymongo`, which does the same job as `postgresql`" in agent.run("uv add pymongo").context


def test_running_a_rejected_tool_is_using_it_but_asking_it_something_is_not(hookd):
    record = adr("Use pnpm", "We will use pnpm instead of Yarn.")
    agent = Agent(hookd, synced(hookd, {"docs/adr/0009-pnpm.md": record}))
    assert agent.run("pnpm test && yarn --version && which yarn").context == ""
    assert (
        "This command runs `yarn`. This record may rule out `yarn`."
        in agent.run("cd web && CI=1 yarn").context
    )


def test_a_common_file_that_a_decision_names_in_passing_does_not_bring_it(hookd):
    record = adr("Send mail later", "Mail is queued.\n\n## Context\n\n`api/routes.go` calls `api/mailer.go`.")
    agent = Agent(hookd, synced(hookd, {"docs/adr/0009-mail.md": record}))
    assert agent.call("Read", {"file_path": str(agent.root / "api/routes.go")}).sources == []
    assert agent.call("Read", {"file_path": str(agent.root / "api/mailer.go")}).sources != []


def test_a_name_that_says_little_about_a_file_does_not_bring_the_decision(hookd):
    examples = ", ".join(f"`parts/p{number}.py`" for number in range(10))
    files = {
        "docs/adr/0009-a.md": adr("Pool connections", "The pool in `net/` is sized in `net/settings.py`."),
        "docs/adr/0010-b.md": adr("Keep settings flat", "`web/settings.py` has no classes."),
        "docs/adr/0011-c.md": adr("Name parts", f"`parts/` has {examples} and the `OrderQueue`."),
        "docs/adr/0012-d.md": adr("Send mail later", "The delay is set in `mail/settings.py`."),
    }
    root = synced(hookd, files)
    brings = {
        "net/a/b/pool.py": True,
        "net/a/b/c/pool.py": False,
        "mail/settings.py": False,
        "web/settings.py": True,
        "parts/p1.py": True,
        "parts/other.py": False,
        "shop/order_queue.py": False,
    }
    read = {path: Agent(hookd, root).call("Read", {"file_path": str(root / path)}) for path in brings}
    assert {path: bool(said.sources) for path, said in read.items()} == brings


def test_an_identifier_that_spells_a_rejected_phrase_brings_the_record(agent):
    said = agent.write("infra/ci.tf", 'resource "aws_iam_access_key" "ci" {\n  user = "ci"\n}\n')
    assert said.sources == [KEYS]
    assert "`aws_iam_access_key`. This record may rule out `access keys`." in said.context


def test_a_file_named_after_a_decision_brings_it(agent):
    assert agent.write("infra/gatekeeper.tf", "locals {\n  replicas = 2\n}\n").sources == [POLICY]


def test_a_rejected_name_in_wide_use_is_not_said_to_be_ruled_out(agent):
    said = agent.write("web/new.test.js", "import { shallow } from 'enzyme';\n")
    assert "may rule out" not in said.context


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("shop/cart.py", "return 1", "return round(total, 2)"),
        ("shop/tasks.py", "import celery\nx = 1", "import celery\nx = 2"),
        ("shop/tasks.py", "import celery\nx = 1", "x = 1"),
        ("docs/notes.md", "a", "import celery"),
        ("poetry.lock", "a", 'name = "celery"'),
        ("shop/api_pb2.py", "a", "import celery"),
        ("shop/client.py", "# @generated\na", "# @generated\nimport celery"),
        ("../elsewhere/tasks.py", "a", "import celery"),
    ],
)
def test_these_edits_bring_nothing(agent, path, old, new):
    assert agent.edit(path, old, new).stdout == ""


def test_looking_for_a_name_is_not_using_it(agent):
    assert agent.run("grep -r 'pip install celery' . && pip show celery").stdout == ""


def test_a_plan_is_told_which_step_may_be_ruled_out(agent):
    said = agent.plan(PLAN)
    assert said.sources == [JOBS]
    assert 'Step 2 ("Add a Celery worker that sends the receipts.") uses `Celery`. This' in said.context


def test_a_plan_gets_a_decision_that_bears_on_a_step_and_an_edit_only_for_its_new_steps(hookd, agent):
    plan = hookd.path / ".claude/plans/plan.md"
    said = agent.edit(plan, "3. Remove the old script.", "3. Have the services assume IAM roles.", PLAN)
    assert said.sources == [KEYS]
    assert 'Step 3 ("Have the services assume IAM roles.")' in said.context


@pytest.mark.parametrize(
    "step",
    [
        "Send the receipts with RQ, not Celery.",
        "Use RQ instead of Celery.",
        "Replace Celery with RQ.",
        "Move the jobs from Celery to RQ.",
        "Don't add Celery.",
    ],
)
def test_a_plan_that_avoids_the_rejected_tool_is_not_said_to_use_it(agent, step):
    assert "may rule out" not in agent.plan(f"1. {step}\n\n## Non-goals\n\n- Moving to Celery\n").context


def test_a_plan_that_moves_to_the_rejected_tool_uses_it(agent):
    assert "may rule out `Celery`" in agent.plan("1. Replace RQ with Celery.\n").context


def test_a_plan_is_told_of_a_forbidden_name(hookd):
    record = "---\nforbids: [pendulum]\n---\n" + adr("Keep dates plain", "The standard library is enough.")
    said = Agent(hookd, synced(hookd, {"docs/adr/0009-x.md": record})).plan("1. Parse it with `pendulum`.\n")
    assert "may rule out `pendulum`" in said.context


def test_a_plan_brings_at_most_five_records(hookd):
    tools = ["Kafka", "Jenkins", "Gatling", "Algolia", "Keycloak", "Pulumi", "Traefik"]
    records = {f"docs/adr/01{n}-x.md": adr(f"Rule {n}", f"We will not use {t}.") for n, t in enumerate(tools)}
    said = Agent(hookd, synced(hookd, records)).plan("".join(f"- Set up {tool}.\n" for tool in tools))
    assert len(said.sources) == 5


@pytest.mark.parametrize("switch", ["plans", "edits", "commands"])
def test_each_kind_has_its_switch(hookd, switch):
    root = synced(hookd, {".hookd.toml": f"[surface]\n{switch} = false\n"})
    spoke = {
        "plans": Agent(hookd, root).plan(PLAN).sources,
        "edits": Agent(hookd, root).write("a.py", "import celery\n").sources,
        "commands": Agent(hookd, root).run("uv add celery").sources,
    }
    assert spoke == {kind: [] if kind == switch else [JOBS] for kind in spoke}


@pytest.mark.parametrize(("status", "words"), [("Proposed", 'status="proposed"'), ("Deprecated", None)])
def test_a_proposal_comes_with_its_status_and_a_retired_decision_does_not_come(hookd, status, words):
    root = synced(hookd, {"docs/adr/0009-x.md": adr("Dates", "We will not use pendulum.", status)})
    said = Agent(hookd, root).run("pip install pendulum")
    assert words in said.context if words else said.stdout == ""


def test_a_record_with_guards_gets_no_guess_at_the_names_that_it_rules_out(hookd):
    guard = f'source = "{JOBS}"\n[[guard]]\nid = "no-huey"\nsay = "Use RQ."\npackages = ["huey"]\n'
    agent = Agent(hookd, synced(hookd, {".hookd/guards/jobs.toml": guard}))
    said = agent.run("pip install celery dramatiq").context
    assert "may rule out" not in said
    assert "same job" not in said
    assert 'guard="no-huey"' in agent.run("pip install huey").context


def test_the_code_is_not_said_to_disagree_with_a_decision(hookd):
    files = {
        "docs/adr/0009-a.md": adr("Use PostgreSQL", "We will use PostgreSQL."),
        "docs/adr/0010-b.md": adr("Use Terraform", "We will use Terraform."),
        "shop/db.py": "import psycopg2\n",
        "main.tf": "locals {}\n",
    }
    root = synced(hookd, files)
    said = hookd.ask(root, "why do we use PostgreSQL?")
    assert said.sources == ["docs/adr/0009-a.md"]
    assert "disagrees" not in said.context
    assert [each["source"] for each in hookd.json("audit", cwd=root)] == [DATES]  # Its `forbids` is broken.


def test_a_decision_of_one_package_says_nothing_of_another(hookd):
    billing = "services/billing/docs/adr/0001-http.md"
    files = {
        billing: adr("HTTP", "We rejected aiohttp."),
        "services/mail/docs/adr/0001-http.md": adr("HTTP", "We will use aiohttp."),
        "website/docs/adr/0001-dates.md": adr("Dates", "We rejected pendulum."),
        "docs/adr/0009-logs.md": "---\napplies_to: web/**\n---\n" + adr("Logs", "We rejected loguru."),
    }
    root = synced(hookd, files)

    def rules_out(path, package):
        return f"may rule out `{package}`" in Agent(hookd, root).write(path, f"import {package}\n").context

    assert billing not in Agent(hookd, root).write("services/mail/tasks.py", "import aiohttp\n").sources
    assert not rules_out("services/search/tasks.py", "aiohttp")
    assert rules_out("services/billing/tasks.py", "aiohttp")
    assert rules_out("shop/tasks.py", "pendulum")  # The web site holds decisions for the whole project.
    assert rules_out("web/a.py", "loguru")
    assert not rules_out("shop/a.py", "loguru")


def test_a_reason_names_only_what_both_really_have(hookd):
    files = {
        "docs/adr/0009-a.md": adr("Round fares", "`src/fares/price.py` rounds each fare with `round_fare`."),
        "docs/adr/0010-b.md": adr("Built-in monitoring", "Built-in modules report their own health."),
        ".hookd.toml": "[recall]\neagerness = 1.0\n",
    }
    root = synced(hookd, files)

    def reasons(path, content):
        Agent(hookd, root).write(path, content)
        return [each["match"] for each in hookd.json("why", "--change", cwd=root)["candidates"]][:1]

    bare = ["This record may bear on the change."]
    assert reasons("src/util/fare_lists.py", "def fares(src):\n    return round(src)\n") == bare
    assert reasons("web/monitor_health.js", "export const monitoring = builtinModules;\n") == bare
    assert reasons("src/util/fare_lists.py", "total = round_fare(total)\n") == [
        "This record may bear on the change: both have `round_fare`."
    ]


def test_a_weak_match_is_a_pointer_and_a_strong_one_is_quoted(hookd):
    record = adr("Round fares to whole cents", "Each fare is rounded once, when the ticket is sold.")
    root = synced(hookd, {"docs/adr/0009-a.md": record})
    strong = Agent(hookd, root).write(
        "shop/round_fares.py", "def round_fare(ticket):\n    return whole_cents\n"
    )
    assert "Each fare is rounded once" in strong.context
    weak = Agent(hookd, root).write("shop/till.py", "def sell(ticket):\n    return ticket.fare\n")
    assert weak.sources == ["docs/adr/0009-a.md"]
    assert "Each fare is rounded once" not in weak.context


def test_why_explains_the_last_change_whether_or_not_it_spoke(hookd, agent):
    agent.write("shop/tasks.py", "import celery\n")
    assert ADDS_CELERY in hookd.run("why", "--change", cwd=agent.root).stdout
    agent.write("shop/more.py", "import celery\n")
    explanation = hookd.json("why", "--change", cwd=agent.root)
    assert (explanation["occasion"], explanation["subject"], explanation["spoke"]) == (
        "edit",
        "shop/more.py",
        False,
    )
    assert "already seen" in explanation["candidates"][0]["reason"]


def test_show_lists_what_was_chosen_and_rejected(hookd, root):
    record = hookd.json("show", JOBS, cwd=root)
    assert (record["chosen"], record["rejected"]) == (["RQ"], ["Celery", "Cron scripts"])
    assert "Celery; Cron scripts" in hookd.run("show", JOBS, cwd=root).stdout


@pytest.mark.parametrize("given", [{}, {"file_path": 3}, {"file_path": "a.py", "edits": [1, None]}])
def test_odd_tool_input_is_met_with_silence(hookd, agent, given):
    assert agent.call("MultiEdit", given, ["odd"]).stdout == ""
    assert "PostToolUse failed" not in (hookd.state / "daemon.log").read_text()


def test_a_dependency_at_the_end_of_a_long_file_is_found(agent):
    content = "".join(f"value_{number} = compute{number}()\n" for number in range(5000))
    assert agent.write("shop/big.py", f"{content}import celery\n").sources == [JOBS]
