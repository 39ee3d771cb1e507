"""`hookd audit`."""

from datetime import date, timedelta

import pytest

from tests.changes.project import commit, git
from tests.support.documents import adr


def found(hookd, files):
    return audited(hookd, hookd.project(files))


def audited(hookd, root):
    return [(f["kind"], f["source"].rpartition("/")[2], f["message"]) for f in hookd.json("audit", cwd=root)]


def dated(days_ago, title, text, status="Accepted"):
    day = date.today() - timedelta(days=days_ago)
    return f"# {title}\n\nDate: {day}\n\n## Status\n\n{status}\n\n## Decision\n\n{text}\n"


def test_a_sound_project_has_no_finding_and_passes_strictly(hookd):
    root = hookd.project(
        {
            "docs/adr/0001-money.md": adr("Money", "`src/money.py` rounds. See [dates](0002-dates.md#why)."),
            "docs/adr/0001-money.de.md": adr(
                "Geld", "Siehe [Daten](0002-dates) und [Web](https://a.example/x)."
            ),
            "docs/adr/0002-dates.md": adr("Dates", "See `[a](gone.md)`, [top](#top) and [a route](/docs/x)."),
            "billing/docs/adr/0001-invoices.md": adr("Invoices", "We will delete `src/old/invoices.py`."),
            "src/money.py": "",
        }
    )
    assert (
        hookd.run("audit", "--strict", cwd=root).stdout
        == "No decision looks stale.\n4 decisions have no guards; see hookd guards.\n"
    )


def test_two_records_with_one_number_are_both_named(hookd):
    root = hookd.project(
        {"adr/0007-a.md": adr("A", "A is so."), "adr/superseded/7-b.md": adr("B", "B is so.")}
    )
    assert audited(hookd, root) == [
        ("duplicate-number", "0007-a.md", "ADR-7 is also the number of adr/superseded/7-b.md"),
        ("duplicate-number", "7-b.md", "ADR-7 is also the number of adr/0007-a.md"),
    ]
    assert hookd.run("audit", "--strict", cwd=root, check=False).returncode == 1


def test_a_dead_link_is_named_once_with_where_its_file_went(hookd):
    files = {
        "adr/0001-a.md": adr("A", "See [the chart](chart%201.png).", status="Superseded by [B](0009-b.md)"),
        "adr/0002-c.md": adr("C", "C is so.", status="Superseded by ADR-44"),
        "img/chart 1.png": "",
    }
    assert [message for _, _, message in found(hookd, files)] == [
        "links to 0009-b.md, which does not exist",
        "links to chart%201.png, which does not exist; there is img/chart 1.png",
        "is superseded by ADR-44, which was not found",
    ]


def test_a_link_to_a_bare_site_lacks_its_scheme(hookd):
    [(_, _, message)] = found(hookd, {"adr/0001-a.md": adr("A", "See [the site](example.com/docs).")})
    assert message == "links to example.com/docs, which lacks https://"


def test_a_path_that_is_gone_is_named_with_the_day_that_it_went(hookd):
    text = "Queries go through `store/query.py`, and `api/v1/routes.py` calls it. `build/out.js` is built."
    files = {"adr/0001-a.md": adr("A", text), ".gitignore": "build/\n", "web/api/v1/routes.py": ""}
    root = hookd.project(files)
    commit(hookd, root, {"store/query.py": "x = 1\n"})
    git(hookd, root, "rm", "--quiet", "store/query.py")
    commit(hookd, root)
    day = git(hookd, root, "log", "-1", "--format=%as")
    assert audited(hookd, root) == [
        ("missing-path", "0001-a.md", f"names store/query.py, which was removed on {day}")
    ]


def test_without_history_a_missing_source_path_or_glob_is_named(hookd):
    record = "---\napplies_to: billing/tax/**\n---\n" + adr("A", "All of it is in `src/ledger.py`.")
    retired = adr("B", "All of it is in `src/books.py`.", status="Deprecated")
    assert [
        message for _, _, message in found(hookd, {"adr/0001-a.md": record, "adr/0002-b.md": retired})
    ] == [
        "names billing/tax/, which does not exist",
        "names src/ledger.py, which does not exist",
    ]


@pytest.mark.parametrize("words", ["Do not create", "Don't add", "Never write", "There is no"])
def test_a_path_that_is_not_meant_to_exist_is_not_missing(hookd, words):
    record = adr("A", f"{words} `src/utils.py`. All of it is in `src/ledger.py`.")
    assert [message for _, _, message in found(hookd, {"adr/0001-a.md": record})] == [
        "names src/ledger.py, which does not exist"
    ]


def test_a_status_that_is_not_understood_is_not_taken_for_in_force(hookd):
    files = {
        "adr/0001-a.md": adr("A", "All of it is in `src/ledger.py`."),
        "adr/0002-b.md": adr("B", "All of it is in `src/books.py`.", status="On hold"),
    }
    assert found(hookd, files) == [("missing-path", "0001-a.md", "names src/ledger.py, which does not exist")]


def test_only_an_old_proposal_is_named(hookd):
    files = {f"adr/{n}-p.md": dated(n, "P", "P is so.", "Proposed") for n in (30, 200)}
    [(kind, source, message)] = found(hookd, files)
    assert (kind, source) == ("open-proposal", "200-p.md")
    assert message.startswith("is still proposed after 6 months")


def test_nothing_is_guessed_of_whether_the_code_follows_a_decision(hookd):
    record = dated(400, "Use PostgreSQL", "We will use PostgreSQL instead of MongoDB.")
    root = hookd.project(
        {"adr/0001-a.md": record} | {f"{n}.py": "import psycopg2, pymongo\n" for n in range(5)}
    )
    assert hookd.json("audit", "--strict", cwd=root) == []
    said = hookd.ask(root, "what does ADR-1 say?")
    assert said.sources == ["adr/0001-a.md"]
    assert "disagrees" not in said.context


def test_a_private_memory_that_retires_a_decision_is_named(hookd):
    root = hookd.project({"adr/0001-money.md": adr("Money", "Money is in cents.")})
    memory = hookd.json("remember", "Money is in mills now.", "--supersedes", "ADR-1", cwd=root)
    [(kind, source, message)] = audited(hookd, root)
    assert (kind, source) == ("retired-privately", "0001-money.md")
    assert memory["source"] in message


def test_nothing_is_said_of_what_may_not_be_read(hookd):
    files = {
        ".hookd.toml": '[index]\nexclude = ["private/"]\n',
        "adr/0001-a.md": adr("A", "See [this](../private/gone.md), [that](../../../x.md) and [it](pay.md)."),
        "private/pay.md": "# Pay\n",
        "private/adr/0001-a.md": adr("A", "See [this](gone.md)."),
    }
    assert found(hookd, files) == [("dead-link", "0001-a.md", "links to pay.md, which does not exist")]
