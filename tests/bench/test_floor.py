"""A floor on hit and silence over the corpus in bench/quality/written, through `hookd eval`.

The weights were fitted partly on this corpus, so the figures catch a regression and prove no more than that.
"""

import json
import re
from pathlib import Path

import pytest

from hookd.protocol.memories import Remember
from tests.support.documents import adr
from tests.support.home import write_files

WRITTEN = Path(__file__).parents[2] / "bench/quality/written"


def add_record(home, root, number, line):
    """Store a line's text as a decision if it has a title, or else as a memory. Return its source."""
    if "title" not in line:
        return home.call(Remember(folder=bytes(root), text=line["text"])).source
    words = re.findall(r"\w+", line["title"].lower())
    source = f"docs/adr/{number:04}-{'-'.join(words)}.md"
    write_files(root, {source: adr(f"{number}. {line['title']}", line["text"])})
    return source


def labelled_prompts(home, root, corpus):
    """Fill the project from a corpus, and return its prompts with those that no project has an answer to."""
    labels = []
    for number, line in enumerate(map(json.loads, lines_of(f"{corpus}.jsonl")), 1):
        relevant = [add_record(home, root, number, line)] if "text" in line else []
        labels += [{"prompt": prompt, "relevant": relevant} for prompt in line["prompts"]]
    return labels + [{"prompt": prompt, "relevant": []} for prompt in lines_of("unrelated.txt")]


def lines_of(name):
    return (WRITTEN / name).read_text("utf-8").splitlines()


# Each floor is two prompts below what hookd scores, as the model's output varies by processor.
@pytest.mark.parametrize(("corpus", "hit", "silence"), [("decisions", 0.79, 0.89), ("memories", 0.86, 0.90)])
def test_hit_and_silence_stay_above_the_floor(hookd, tmp_path, corpus, hit, silence):
    root = hookd.project()
    labels = labelled_prompts(hookd, root, corpus)
    (tmp_path / "prompts.jsonl").write_text("".join(f"{json.dumps(label)}\n" for label in labels))
    assert hookd.json("sync", cwd=root)["warnings"] == []
    scores = hookd.json("eval", tmp_path / "prompts.jsonl", cwd=root)
    misses = "\n".join(f"{miss['prompt']!r} showed {miss['shown']}" for miss in scores["misses"])
    assert (scores["prompts"], scores["unknown_sources"]) == (len(labels), [])
    assert scores["hit"] >= hit, misses
    assert scores["silence"] >= silence, misses
