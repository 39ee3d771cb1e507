import pytest

from hookd.text.markdown import strip_markdown


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Use **whole** *cents*, _never_ [floats](a.md).", "Use whole cents, never floats."),
        ("## Rules\n\n- [x] one\n  1. two\n\n> three\n\n---", "Rules one two three"),
        ("| Name | Unit |\n| --- | :-: |\n| price | cents |", "Name Unit price cents"),
        ("Run:\n\n```sh\n# all\nls **/*.py | wc\n```\nDone.", "Run: # all ls **/*.py | wc Done."),
        (r"Match `src/**/*.py`, `<b>` and `\.md`.", r"Match src/**/*.py, <b> and \.md."),
        (r"max_size * 2 | a\_b &amp; <https://example.com>", "max_size * 2 | a_b & https://example.com"),
    ],
)
def test_a_passage_becomes_one_line_of_plain_text(markdown, expected):
    assert strip_markdown(markdown) == expected


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("**Use** `cents` <b>only</b> {#money}", "Use cents only"),
        (r"[ADR-7](0007.md): a\_b ![icon](i.png)", "ADR-7: a_b icon"),
        ("1. Rename __init__ in *all* of Q&amp;A", "1. Rename __init__ in *all* of Q&amp;A"),
        ("- | > #", "- | > #"),
    ],
)
def test_a_title_keeps_the_marks_that_may_be_meant_literally(markdown, expected):
    assert strip_markdown(markdown, as_title=True) == expected
