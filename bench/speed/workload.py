"""Generated documents and prompts, with English's word frequencies. The same number gives the same text."""

import itertools
import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import wordfreq

PASSAGES_PER_DOCUMENT = 10

_VOCABULARY = [word for word in wordfreq.top_n_list("en", 30_000) if word.isascii() and word.isalpha()]
_ZIPF = list(itertools.accumulate(1 / (rank + 2) for rank in range(len(_VOCABULARY))))
_RARE = [word for word in _VOCABULARY[4000:] if len(word) > 4]
_HEADINGS = (
    "Context",
    "Decision",
    "Consequences",
    "Design",
    "Storage",
    "Errors",
    "Rollout",
    "Costs",
    "Security",
    "Testing",
)
_ON_SUBJECT = (
    "why do we use {0} for the {1} {2}? I think {noise} would be simpler",
    "change the {0} {1} so that it no longer needs {2}, and keep {noise} working",
    "what did we decide about {0} and {1} in the {2} service, the one with {noise}",
    "the {1} {2} keeps failing after the {0} change, it says {noise}, can you fix it",
)
_OFF_SUBJECT = (
    "rename the {noise} variable in this file and run the tests again",
    "write a shell one liner that counts the lines which mention {noise}",
    "the build fails on my laptop with a warning about {noise}, what does that mean",
    "add a short comment above the {noise} function and fix the indentation",
)


def path_of(number: int) -> str:
    return f"docs/adr/area-{number // 100}/{number:05}-{'-'.join(subject_of(number))}.md"


@cache
def subject_of(number: int) -> list[str]:
    return random.Random(number).sample(_RARE, 3)


def document(number: int, revision: int = 0) -> str:
    """A revision rewrites one passage, as an edit would."""
    subject = subject_of(number)
    lines = [f"# Use {subject[0]} for {subject[1]} {subject[2]}", "## Status", "Accepted"]
    for index, heading in enumerate(_HEADINGS):
        chance = random.Random(f"{number} {index} {revision if index == 3 else 0}")
        lines += [f"## {heading}", " ".join(_sentence(chance, subject) for _ in range(6))]
    lines[-1] += f" See `src/{subject[0]}/{subject[1]}.py`."
    return "\n\n".join(lines) + "\n"


def write_documents(root: Path, numbers: range, revision: int = 0) -> None:
    for number in numbers:
        file = root / path_of(number)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(document(number, revision))


def question_about(number: int) -> str:
    return "why do we use {} for {} {}?".format(*subject_of(number))


def typed_prompts(documents: int, seed: object) -> Iterator[str]:
    """Every other one is about a document. None repeats, so no cache helps, and none is mere chatter."""
    chance = random.Random(str(seed))
    while True:
        for templates in (_ON_SUBJECT, _OFF_SUBJECT):
            noise = " ".join(chance.sample(_VOCABULARY[300:3000], 2))
            yield chance.choice(templates).format(*subject_of(chance.randrange(documents)), noise=noise)


def pastes(documents: int) -> Iterator[str]:
    """A request above a log of 1,000 lines."""
    chance = random.Random(0)
    for request in typed_prompts(documents, "paste"):
        log = (
            f"2026-03-04T10:{line // 60:02}:{line % 60:02}Z INFO worker_{chance.randrange(9)} "
            f"{_sentence(chance, [])[:60]} id={chance.getrandbits(32):x}"
            for line in range(1000)
        )
        yield f'{request}\n\n<pasted_content id="a1">\n' + "\n".join(log) + '\n</pasted_content id="a1">'


def _sentence(chance: random.Random, subject: list[str]) -> str:
    words = chance.choices(_VOCABULARY, cum_weights=_ZIPF, k=chance.randint(10, 18))
    if subject and chance.random() < 0.5:
        words.insert(chance.randrange(len(words)), chance.choice(subject))
    return " ".join(words).capitalize() + "."
