"""The report of a real project, in a real browser."""

import json
from datetime import date
from pathlib import Path

import msgspec
import pytest

from hookd.protocol.records import ProjectReport
from hookd.report.page import render

MONEY = "docs/adr/0002-money.md"
HOSTILE = [
    '</script><script>alert("title")</script>',
    '"><svg onload="alert(1)"><image href="pixel.png">',
    "</foreignObject></svg><style>body{display:none}</style> {{ 7 * 7 }}",
    "W" * 120,
]


def adr(title, status="accepted", text="Nothing more.", **fields):
    header = "".join(
        f"{k}: {json.dumps(v)}\n" for k, v in {"title": title, "status": status, **fields}.items()
    )
    return f"---\n{header}---\n\n## Decision\n\n{text}\n"


FILES = {
    "docs/adr/0001-floats.md": adr("Prices are floats", "superseded", superseded_by="0002-money.md"),
    MONEY: adr("Store money as integer cents", text="Amounts are **whole cents**. Never floats for money."),
    "docs/adr/0003-cafe.md": adr("Open a café", "proposed", date="2001-02-03"),
    "docs/adr/0004-fresh.md": adr("Sell gift cards", "proposed", date=date.today().isoformat()),
    "docs/adr/0005-dangling.md": adr("Use queues", supersedes="0099-absent.md"),
    "docs/adr/0006-orphan.md": adr("Use cron", "superseded"),
    "docs/broken.md": b"\x00\x01\x02" * 100,
    'docs/"><b onclick=alert(1)>.md': "# Odd name\n\nIts file name is markup.\n",
    **{
        f"docs/adr/001{n}-odd.md": adr(title, text=f"`{title}`", supersedes=f"001{(n + 1) % 4}-odd.md")
        for n, title in enumerate(HOSTILE)
    },
}


@pytest.fixture(scope="module")
def root(hookd):
    return hookd.project(FILES, name="<i>shop")


@pytest.fixture(scope="module")
def said(hookd, root):
    hookd.run("sync", cwd=root)
    return [hookd.ask(root, "should we store money as integer cents or floats?") for _ in range(2)]


@pytest.fixture(scope="module")
def data(hookd, root, said):
    return hookd.json("report", cwd=root)


@pytest.fixture
def page(visit, data):
    return visit(Path(data["path"]))


def listed(page):
    return page.locator("#list li:not([hidden]) h3 bdi").all_text_contents()


def test_the_report_is_private_and_outside_the_project(hookd, root, data):
    path = Path(hookd.run("report", cwd=root).stdout.strip())
    assert (str(path), path.parent) == (data["path"], hookd.state / "reports")
    assert path.stat().st_mode & 0o077 == 0
    assert not list(root.rglob("*.html"))
    assert "should we store" not in path.read_text()


def test_a_folder_is_refused_as_the_output(hookd, root):
    done = hookd.run("report", "-o", "docs", cwd=root, check=False)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "report.html" in done.stderr


def test_use_and_tokens_are_what_the_hook_delivered(data, said, page):
    tokens = sum(len(each.context) // 4 for each in said)
    money = next(record for record in data["records"] if record["id"] == MONEY)
    assert (money["surfaced"], money["gist"]) == (2, "Amounts are whole cents. Never floats for money.")
    assert data["spending_by_occasion"] == [{"name": "prompt", "times": 2, "tokens": tokens}]
    assert sum(day["tokens"] for day in data["spending_by_day"]) == tokens
    assert "Store money as integer cents" in page.inner_text("#most")
    assert f"{tokens:,}" in page.inner_text("#tokens")
    assert f"{data['latency_ms']['p50']:.0f} ms" in page.inner_text("#latency")


def test_documents_that_need_attention_are_named(data):
    concerns = {each["subject"]: each["message"] for each in data["concerns"] if "odd" not in each["subject"]}
    assert "still proposed" in concerns.pop("docs/adr/0003-cafe.md")
    assert "not found" in concerns.pop("docs/adr/0005-dangling.md")
    assert "no known record" in concerns.pop("docs/adr/0006-orphan.md")
    assert list(concerns) == ["docs/broken.md"]


def test_hostile_titles_stay_text(page):
    assert set(HOSTILE) <= set(listed(page))
    assert set(HOSTILE) <= set(page.locator(".box a").all_text_contents())
    assert page.inner_text("h1") == "<i>shop"
    assert [page.locator(tag).count() for tag in ("script", "style", "image", "b", "i")] == [1, 1, 0, 0, 0]


def test_markup_in_any_field_stays_text(visit, data, tmp_path):
    """Indexing strips some tags from a document, but the page must be safe without that."""
    markup = '"><img src="pixel.png" onerror="alert(1)">'
    texts = dict.fromkeys(("id", "title", "label", "gist", "date", "origin"), markup)
    changes = {
        "root": markup,
        "records": [data["records"][0] | texts | {"tags": [markup], "surfaced": 9}, *data["records"]],
        "supersessions": [{"old": markup, "new": MONEY}],
        "concerns": [{"subject": markup, "message": markup}],
        "audit": [{"kind": markup, "source": markup, "message": markup}],
    }
    (tmp_path / "markup.html").write_text(render(msgspec.convert(data | changes, ProjectReport)))
    page = visit(tmp_path / "markup.html")
    assert (page.locator("img").count(), page.get_attribute("#most a", "title")) == (0, markup)


def test_the_policy_would_stop_a_script_that_got_in(visit, data, tmp_path):
    tampered = tmp_path / "tampered.html"
    tampered.write_text(Path(data["path"]).read_text().replace("<main>", "<main><script>ran = 1</script>"))
    assert visit(tampered).evaluate("typeof ran") == "undefined"
    assert "Content Security Policy" in visit.mishaps.pop().text


def test_search_filters_from_the_keyboard(page, data):
    assert len(listed(page)) == len(data["records"])
    page.keyboard.press("/")
    page.keyboard.type("CENTS whole")
    page.keyboard.press("Enter")
    assert listed(page) == ["Store money as integer cents"]
    assert page.locator("#list li:visible").count() == 1
    page.fill("[name=query]", "open cafe")
    assert listed(page) == ["Open a café"]
    page.fill("[name=query]", ".*")
    assert listed(page) == []
    assert "No record matches" in page.inner_text("#count")


def test_the_list_narrows_by_status_and_by_use(page, data):
    page.select_option("[name=status]", "proposed")
    assert listed(page) == ["Open a café", "Sell gift cards"]
    page.click("#list-unused")
    assert set(listed(page)) == {record["title"] for record in data["records"] if not record["surfaced"]}


def test_the_graph_leads_to_a_record_even_when_a_search_hides_it(page):
    drawing = page.locator(".drawings li", has_text="Prices are floats")
    old, new = drawing.locator(".box a").all()
    assert old.bounding_box()["x"] < new.bounding_box()["x"]
    page.fill("[name=query]", "gift")
    new.click()
    assert "integer cents" in page.locator("#list li:target:visible").inner_text()


def test_light_and_dark_differ_and_a_phone_needs_no_sideways_scroll(visit, data):
    backgrounds = set()
    for scheme in ("light", "dark"):
        page = visit(Path(data["path"]), color_scheme=scheme, viewport={"width": 340, "height": 700})
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        assert page.evaluate("document.documentElement.scrollWidth") == 340
    assert len(backgrounds) == 2


def test_every_record_is_listed_without_javascript(visit, data):
    page = visit(Path(data["path"]), java_script_enabled=False)
    assert page.locator("#list li:visible").count() == len(data["records"])


def test_an_empty_project_says_how_to_begin(hookd, visit):
    root = hookd.project()
    hookd.run("report", "-o", "out/page.html", cwd=root)
    assert "hookd remember" in visit(root / "out/page.html").inner_text("#records")


def test_five_thousand_records_are_paged_and_all_searched(visit, data, tmp_path):
    records = [data["records"][0] | {"id": f"docs/{n}.md", "title": f"Note {n}x"} for n in range(5000)]
    chain = [{"old": f"docs/{n}.md", "new": f"docs/{n + 1}.md"} for n in range(30)]
    report = msgspec.convert(data | {"records": records, "supersessions": chain}, ProjectReport)
    (tmp_path / "large.html").write_text(render(report))
    page = visit(tmp_path / "large.html")
    assert (len(listed(page)), page.inner_text("#count")) == (50, "5,000 of 5,000")
    page.click("#more")
    assert len(listed(page)) == 100
    page.fill("[name=query]", "4999x")
    assert listed(page) == ["Note 4999x"]
