import pytest
from hypothesis import given
from hypothesis import strategies as st

from hookd.text.clean import clean


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("cafe\u0301", "café"),
        ("a\u200b\u202e\x1b\U000e0041\xadb\tc", "ab\tc"),
        ("\x1b[32mok\x1b[0m", "ok"),
        ("a <!-- b --> c", "a  c"),
        ("a\n<!-- b\n\n```\nc -->\nd", "a\n\n\n\n\nd"),
        ("a <!\u200b-- b --> c", "a  c"),
        ("<!<!-- a -->-- b -->", "<! -- b -->"),
        ("a\n<!-- never closed\nb", "a\n\n"),
        ("é ` <!-- a -->\n\n`b`", "é ` \n\n`b`"),
    ],
)
def test_what_a_reader_would_not_see_goes(text, expected):
    assert clean(text) == expected


@pytest.mark.parametrize(
    "text",
    ["é `<!-- a -->`", "```html\n<!-- a -->\n```", "- a\n\n  ~~~\n  <!-- a -->\n  ~~~", "a <!-- b", "a < b"],
)
def test_code_and_ordinary_text_stay(text):
    assert clean(text) == text


@given(st.lists(st.sampled_from(["<!--", "-->", "<!", "--", "<", "\n", "\u200b", "a"])).map("".join))
def test_no_comment_survives_outside_code_and_lines_keep_their_numbers(text):
    result = clean(text)
    assert "-->" not in result.partition("<!--")[2]
    assert result.count("\n") == text.count("\n")
