"""The labelled prompts, and variations that a project in daily use would meet."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from msgspec.structs import replace

from bench.quality.conversations import Exchange
from bench.quality.corpora import Embeddings, Labelled, unrelated_prompts
from hookd.index.corpus import Corpus
from hookd.protocol.recall import LabelledPrompt

_SAMPLE = 30  # Each variation takes this many prompts from each corpus.
_SMALL_SIZES = (1, 3, 5, 10)
_OFFERED_KINDS = ("task", "nearmiss", "offtopic")
_ONE_SUBJECT = {"speckit", "subcog"}  # Both are about agent memory, so each answers the other's prompts.


class Setting(StrEnum):
    TYPED = "real conversations"
    AS_LABELLED = "as labelled"
    NEW_TOPIC = "after a turn on another topic"
    OFFERED = "offered by Claude, and answered with a yes"
    FOREIGN = "another project's tasks and questions"
    SMALL = "cut to 1-10 documents"
    SMALL_FOREIGN = "the same, with another project's prompts"
    UNRELATED = "wordy prompts on nothing of the project's"
    MERGED = "all corpora merged"
    SHORT = "short decisions or memories"
    FEW_SHORT = "1-10 short decisions or memories"
    AMONG = "a few memories among documents"


@dataclass(frozen=True, eq=False)
class Case:
    group: str  # The corpus that this case is held out with.
    setting: Setting
    corpus: Corpus
    label: LabelledPrompt
    reply: str = ""  # What Claude said before the prompt.


class Cases:
    def __init__(self, real: Sequence[Labelled], embeddings: Embeddings) -> None:
        self._real, self._embeddings = real, embeddings
        self._segments = {each.name: embeddings.segment(each.entries) for each in real}
        self._random = random.Random(0)

    def of_real(self, own: Labelled) -> Iterator[Case]:
        corpus = Corpus([self._segments[own.name]])
        yield from (Case(own.name, Setting.AS_LABELLED, corpus, label) for label in own.prompts)

        alone = [label for label in own.prompts if not label.history]
        for label in self._sample(alone):
            topic = self._random.choice(
                [p for p in alone if p.relevant and not {*p.relevant} & {*label.relevant}]
            )
            followed = replace(label, history=[topic.prompt])
            yield Case(own.name, Setting.NEW_TOPIC, corpus, followed, self._reply_to(topic, own))

        for label in self._sample([each for each in alone if each.kind in _OFFERED_KINDS], _SAMPLE // 2):
            offer = f"Would you like me to {label.prompt.rstrip('.?!')}?"
            yield Case(own.name, Setting.OFFERED, corpus, replace(label, prompt="yes please"), offer)

        for label in self._sample(own.prompts, 2 * _SAMPLE):
            yield Case(own.name, Setting.SMALL, self._cut(own, label), label)

        others = [each for each in self._real if each is not own and {each.name, own.name} != _ONE_SUBJECT]
        for label in self._sample([label for each in others for label in each.prompts if label.relevant]):
            foreign = replace(label, relevant=[], also_ok=[])
            yield Case(own.name, Setting.FOREIGN, corpus, foreign)
            yield Case(own.name, Setting.SMALL_FOREIGN, self._cut(own, foreign), foreign)
        yield from self._unrelated(own, corpus)
        merged = Corpus([self._segments[each.name] for each in (own, *others)])
        yield from (Case(own.name, Setting.MERGED, merged, label) for label in self._sample(own.prompts))

    def of_typed(self, own: Labelled) -> Iterator[Case]:
        corpus = Corpus([self._embeddings.segment(own.entries)])
        for label in own.prompts:
            assert isinstance(label, Exchange)
            yield Case(own.name, Setting.TYPED, corpus, label, label.last_reply)

    def of_written(self, own: Labelled) -> Iterator[Case]:
        corpus = Corpus([self._embeddings.segment(own.entries)])
        yield from self._unrelated(own, corpus)
        idle = [p for each in self._real for p in each.prompts if p.kind in ("chatter", "offtopic")]
        for label in own.prompts + self._sample(idle):
            few = self._cut(own, label)
            yield Case(own.name, Setting.SHORT, corpus, label)
            yield Case(own.name, Setting.FEW_SHORT, few, label)
            if label.relevant and few.records[0].is_captured:
                host = self._random.choice(self._real)
                mixed = Corpus([self._segments[host.name], *few.segments])
                yield Case(own.name, Setting.AMONG, mixed, label)
                quiet = self._random.choice([each for each in host.prompts if not each.relevant])
                yield Case(host.name, Setting.AMONG, mixed, quiet)

    def _unrelated(self, own: Labelled, corpus: Corpus) -> Iterator[Case]:
        """Yield wordy prompts that need no record.

        The labelled prompts that need none are mostly terse, and the gate must not learn to rely on that.
        """
        for label in self._sample(unrelated_prompts(), _SAMPLE // 3):
            yield Case(own.name, Setting.UNRELATED, corpus, label)
            yield Case(own.name, Setting.UNRELATED, self._cut(own, label), label)

    def _reply_to(self, label: LabelledPrompt, own: Labelled) -> str:
        """Stand in for Claude's reply to a prompt with a passage of the record that answers it."""
        answers = [entry.record for entry in own.entries if entry.record.source in label.relevant]
        return self._random.choice([p.text for record in answers for p in record.passages] or [""])

    def _cut(self, own: Labelled, label: LabelledPrompt) -> Corpus:
        """Return a corpus of a few records that includes the prompt's answer."""
        shuffled = self._random.sample(own.entries, len(own.entries))
        answers = [entry for entry in shuffled if entry.record.source in label.relevant][:1]
        kept = answers + [entry for entry in shuffled if entry not in answers]
        return Corpus([self._embeddings.segment(kept[: self._random.choice(_SMALL_SIZES)])])

    def _sample(self, labels: list[LabelledPrompt], size: int = _SAMPLE) -> list[LabelledPrompt]:
        return self._random.sample(labels, min(size, len(labels)))
