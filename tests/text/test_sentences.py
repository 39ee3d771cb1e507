"""Where sentences end, and what counts as a fenced block of code."""

import pytest

from hookd.text.markdown import FENCED_CODE
from hookd.text.sentences import sentences_of, split_sentences


def test_a_document_is_split_at_capitals_and_items_but_not_at_wrapped_lines():
    text = "Use a queue, e.g. RQ\nor Huey. It is *small*.\n- RQ vs. Celery\n\n```\nrun. Now\n```\n速い。安い"
    expected = ["Use a queue, e.g. RQ or Huey.", "It is small.", "RQ vs. Celery", "速い。", "安い"]
    assert sentences_of(text) == expected


def test_a_chat_is_split_at_every_stop_and_line_but_not_after_the_number_of_an_item():
    expected = ["ok.", "use 3.11.", "why?", "1. fix a.py", "then test"]
    assert split_sentences("ok. use 3.11. why?\n1. fix a.py\nthen test", is_chat=True) == expected


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a\n  ```py\n  x\n  ```\nb", "a\n\nb"),
        ("a\n~~~\n```\n~~~\nb", "a\n\nb"),
        ("a\n```\nnever closed", "a\n"),
        ("x = f(1)\n    ~~~~\nwhy?", "x = f(1)\n    ~~~~\nwhy?"),
    ],
)
def test_fenced_code(text, left):
    assert FENCED_CODE.sub("", text) == left
