"""Statuses and supersession in each language, and in a user's own words."""

import unicodedata

import pytest

from hookd.decisions.lineage import Lineage
from hookd.records import Role, Status
from hookd.settings import StatusWords
from hookd.sources.parse.vocabulary import languages, name_key
from hookd.sources.reader import read_document
from tests.sources.reading import ADR, BODY, adr, document, record, role_of

OLD, NEXT = "docs/adr/0002-floats.md", "docs/adr/0009-decimal.md"
TABLES = pytest.mark.parametrize("table", languages().values(), ids=languages())


def status(text):
    return adr(f"## Status\n\n{text}")


def test_there_are_eleven_tables_and_no_word_has_two_statuses():
    assert sorted(languages()) == ["de", "en", "es", "fr", "it", "ja", "ko", "nl", "pt", "ru", "zh"]
    pairs = {(name_key(w), each) for t in languages().values() for each in Status for w in t.words_for(each)}
    assert len(dict(pairs)) == len(pairs)


@TABLES
def test_every_status_word_is_read_in_any_case(table):
    for meaning in Status:
        for word in table.words_for(meaning):
            assert (word, status(word).status, status(word.upper()).status) == (word, meaning, meaning)


@TABLES
@pytest.mark.parametrize(
    "layout",
    [
        "# Money\n\n## {}\n\n{}\n",
        "# Money\n\n- **{}:** {}\n",
        "# Money\n\n{}：{}\n",
        "# Money\n\n| | |\n|-|-|\n| {} | {} |\n",
        "---\n{}: {}\n---\n# Money\n",
    ],
)
def test_the_status_field_is_found_under_its_own_name(table, layout):
    text = layout.format(table.status[0], table.rejected[0]) + BODY
    assert record(text).status == record(unicodedata.normalize("NFD", text)).status == "rejected"


@TABLES
@pytest.mark.parametrize(
    ("written", "target"), [("ADR-{:04}", "ADR-{}"), ("[Title]({:04}-a.md)", "docs/adr/{:04}-a.md")]
)
def test_every_phrase_points_the_right_way(table, written, target):
    for phrase in table.superseded_by:
        found = status(phrase.format(written.format(9)))
        assert (phrase, found.status, found.superseded_by) == (phrase, "superseded", (target.format(9),))
    for phrase in table.supersedes:
        for layout in ("{}\n\n{}", "{} ({})"):
            found = status(layout.format(table.accepted[0], phrase.format(written.format(2))))
            assert (phrase, found.status, found.supersedes) == (phrase, "accepted", (target.format(2),))


@TABLES
def test_sections_get_their_roles(table):
    roles = (Role.CONTEXT, Role.DECISION, Role.ALTERNATIVES, Role.CONSEQUENCES)
    text = "".join(f"## {table.words_for(role)[0]}\n\nAbout {role}.\n\n" for role in roles)
    found = record(f"# Money\n\n{text}", "notes/money.md")
    assert (found.kind, [role_of(found, f"About {role}") for role in roles]) == ("decision", list(roles))


@TABLES
def test_a_template_is_known_by_its_name(table):
    for name in (table.template[0].upper(), f"0000-{table.template[0]}", f"adr_{table.template[0]}"):
        assert document(f"# Money\n{BODY}", f"docs/adr/{name}.md").skipped == "an unfilled template"
    assert document(f"# Money\n{BODY}", f"docs/adr/0012-{table.template[0]}.md").records


@pytest.mark.parametrize(
    "written",
    [
        "Ersetzt am 03.05.2024 durch ADR-9",
        "Ersetzt (siehe ADR-9)",
        "Ersetzt\n\nSiehe ADR-9",
        "Akzeptiert\n\nDiese Entscheidung wurde durch ADR-9 abgelöst.",
        "~~Angenommen~~ **Abgelöst** durch die Entscheidung ADR-9",
        "Remplacée par l'ADR-9",
        "Remplace par ADR-9",
        "Remplacé ADR-9",
        "Abandonné (2024-05-03) — remplacé par ADR-9",
        "Substituida pela ADR 0009",
        "Sostituita dall'ADR-9",
        "Vervangen door:\n\n- ADR-9",
        "Заменено решением ADR-9",
        "已被ADR-009取代；保留备查",
        "已废弃，由 ADR-9 替代",
        "置換（ADR 0009）",
        "廃止（ADR-9により置き換えられました）",
        "ADR-9로 대체되었습니다",
        "대체됨(→ ADR-9)",
        "Retired by ADR-9",
        "ADR-7 is superseded by ADR-9",
    ],
)
def test_other_ways_to_name_the_successor(written):
    found = status(written)
    assert (found.status, found.superseded_by, found.supersedes) == ("superseded", ("ADR-9",), ())


@pytest.mark.parametrize(
    "written",
    [
        "Akzeptiert\n\nErsetzt: ADR-2",
        "Akzeptiert\n\nDiese Entscheidung ersetzt ADR-2.",
        "Angenommen, von Anna geprüft, ersetzt ADR-2",
        "Aceptada. Sustituye a la ADR-2",
        "Accepté — remplace l'ADR-2",
        "Accepted (superseded ADR-2)",
        "已采纳，已取代 ADR-2",
        "採用。本ADRはADR-2を置き換えます。",
        "채택됨 (ADR-2를 대체한다)",
    ],
)
def test_other_ways_to_name_the_predecessor(written):
    found = status(written)
    assert (found.status, found.supersedes, found.superseded_by) == ("accepted", ("ADR-2",), ())


@pytest.mark.parametrize(
    "written",
    [
        "Akzeptiert\n\nErsetzt durch: keine",
        "Akzeptiert\n\nErsetzt: –",
        "Akzeptiert\n\nErsetzt Redis im Cache aus ADR-2",
        "Akzeptiert\n\nDie alte Bibliothek wurde durch ADR-9 ersetzt.",
        "Teilweise ersetzt durch ADR-9",
        "Accepté (partiellement remplacé par ADR-9)",
        "Aceito\n\nSubstitui parcialmente o ADR-2",
        "Принято, частично заменено ADR-9",
        "已接受（被 ADR-9 部分取代）",
        "採用（一部は ADR-9 により置換）",
        "採用（ADR-2 の丸め規則を置き換える）",
        "승인됨\n\n후속 ADR: 없음",
        "superseded-in-part by ADR-9",
        "Accepted\n\nADR-3 is superseded by ADR-9",
        "Accepted\n\nReplaced Redis with a table",
    ],
)
def test_a_part_or_an_empty_field_retires_nothing(written):
    found = status(written)
    assert (found.status, found.supersedes, found.superseded_by) == ("accepted", (), ())


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("Ersetzt [ADR-2](0002-floats.md)", None),
        ("Ersetzt: ADR-9", None),
        ("置換 ADR-9", None),
        ("Akzeptiert\n\nErsetzt ADR-9", "accepted"),
    ],
)
def test_an_unclear_direction_retires_nothing_and_is_reported(written, expected):
    records = [adr("Status: Accepted", OLD), status(written), adr("Status: Accepted", NEXT)]
    lineage = Lineage(records)
    assert [lineage.status(each) for each in records] == ["accepted", expected, "accepted"]
    assert [(p.id, "does not make clear" in p.message) for p in lineage.problems] == [(ADR, True)]
    assert records[1].has_unknown_status == (expected is None)


def test_two_records_that_each_supersede_the_other_retire_neither():
    records = [adr("Status: Accepted\nSupersedes: ADR-9"), adr("Status: Accepted\nSupersedes: ADR-7", NEXT)]
    lineage = Lineage(records)
    assert [lineage.status(each) for each in records] == ["accepted", "accepted"]
    assert any("cycle" in problem.message for problem in lineage.problems)


@pytest.mark.parametrize(
    "written",
    [
        "Nicht umgesetzt",
        "Non implémenté",
        "Не реализовано",
        "尚未生效",
        "採用しない",
        "승인되지 않음",
        "Formerly active",
    ],
)
def test_a_negated_status_is_not_accepted(written):
    found = adr(f"## Status\n\n{written}", "docs/adr/accepted/0007-money.md")
    assert (found.status, found.status_note) == (None, written)


def test_a_users_words_add_to_the_tables_and_win_over_them():
    words = StatusWords(
        fields=("Tila",),
        accepted=("hyväksytty", "Provisional"),
        rejected=("c++ (no)",),
        superseded_by=("korvattu {}",),
    )

    def read(value):
        (found,) = read_document(ADR, f"# Raha\n\n## Tila\n\n{value}\n{BODY}".encode(), words).records
        return found.status, found.superseded_by

    assert read("Hyväksytty") == read("provisional") == ("accepted", ())
    assert read("C++ (no)") == ("rejected", ())
    assert read("Korvattu ADR-9") == ("superseded", ("ADR-9",))
    assert read("Hylätty") == (None, ())


def test_a_decision_written_in_two_languages_is_one_record():
    text = "# ADR 9: Dezimalzahlen\n\nStatus: Akzeptiert\n\nText.\n\n"
    text += "# ADR 9: Decimals\n\nStatus: Accepted\n\nText."
    old, new = adr("Status: Superseded by ADR-9"), record(text, NEXT)
    assert Lineage([old, new]).successors(old) == [new]
    translated = adr("Status: Accepted", NEXT.replace(".md", ".fr.md"))
    assert Lineage([old, new, translated]).successors(old) == [new, translated]


@pytest.mark.parametrize(
    ("sentence", "older", "newer"),
    [
        ("Diese Entscheidung ersetzt ADR-2.", ("ADR-2",), ()),
        ("Este ADR queda reemplazado por ADR-9.", (), ("ADR-9",)),
        ("本ADRはADR-2を置き換える。", ("ADR-2",), ()),
        ("Cette décision remplace ADR-2 pour les remboursements.", (), ()),
    ],
)
def test_a_plain_declaration_in_the_body_counts_in_any_language(sentence, older, newer):
    found = record(f"# Money\n\nStatus: Accepted\n{BODY}\n{sentence}\n")
    assert (found.supersedes, found.superseded_by) == (older, newer)


def test_an_index_and_a_template_in_another_language_are_left_out():
    names = "".join(f"- `docs/adr/000{n}-una-decision-tomada.md`\n" for n in (1, 2))
    assert document(f"# Índice\n\n{names}", "docs/adr/INDICE.md").skipped == "an index of other documents"
    blank = "# ADR 000 - {제목}\n\n## 상태\n\n제안됨, 승인됨, 폐기됨\n\n## 결정\n\n여기에 쓴다.\n"
    assert document(blank, "docs/adr/000-sample.md").skipped == "an unfilled template"
