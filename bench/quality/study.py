"""One run: the cases, their evidence, and weights fitted without each corpus in turn."""

from collections.abc import Collection, Sequence

import numpy as np

from bench.quality import common_terms
from bench.quality.cases import Cases, Setting
from bench.quality.corpora import Embeddings, Labelled, written_corpora
from bench.quality.examples import TYPED, WRITTEN, Examples
from bench.quality.fitting import fit, write_weights
from bench.quality.observing import Observation, Read, observe
from bench.quality.scoring import Choose, Figures, figures, trials_of
from hookd.recall.evaluation import Trial
from hookd.recall.ranking.calibration import EVERYDAY_VECTORS_FILE, Mode, Weights
from hookd.recall.ranking.query import read_prompt
from hookd.recall.ranking.vocabulary import COMMON_TERMS_FILE, everyday_prompts
from hookd.settings import RecallSettings


class Study:
    def __init__(
        self,
        real: Sequence[Labelled],
        typed: Sequence[Labelled],
        embeddings: Embeddings,
        settings: RecallSettings,
    ) -> None:
        self.embeddings = embeddings
        self._settings = settings
        self._rates = {corpus.name: common_terms.rates_in(corpus) for corpus in real}
        maker = Cases(real, embeddings)
        self._cases = [case for corpus in real for case in maker.of_real(corpus)]
        self._cases += [case for corpus in written_corpora() for case in maker.of_written(corpus)]
        self._cases += [case for corpus in typed for case in maker.of_typed(corpus)]
        self._groups = list(dict.fromkeys(case.group for case in self._cases))
        self._has_conversations = bool(typed)
        self.observations = self.observed()

    def observed(self, read: Read = read_prompt) -> list[Observation]:
        """Compute every case's features, each with a list of common terms made without its own corpus."""
        rates = {
            group: common_terms.common_to([own for name, own in self._rates.items() if name != group])
            for group in self._groups
        }
        return [observe(case, self.embeddings, rates[case.group], read) for case in self._cases]

    def held_out(
        self, mode: Mode, without: Collection[str] = (), observations: Sequence[Observation] = ()
    ) -> dict[str, Weights]:
        examples = Examples.of(observations or self.observations, mode)
        if not self._has_conversations:
            examples += Examples.load(TYPED, mode)
        return {group: fit(examples.without(group), mode, without) for group in self._groups}

    def trials(
        self, choose: Choose, setting: Setting = Setting.AS_LABELLED, observations: Sequence[Observation] = ()
    ) -> list[tuple[str, Trial]]:
        """Return the trials of one setting, each with the name of its corpus."""
        wanted = [each for each in observations or self.observations if each.case.setting is setting]
        groups = [each.case.group for each in wanted]
        return list(zip(groups, trials_of(wanted, choose, self._settings), strict=True))

    def pooled(
        self, choose: Choose, setting: Setting = Setting.AS_LABELLED, observations: Sequence[Observation] = ()
    ) -> Figures:
        return figures([each for _, each in self.trials(choose, setting, observations)])

    def write_calibration(self) -> None:
        """Write the list of common terms and the tables of examples, and fit the product's weights."""
        COMMON_TERMS_FILE.write_text(
            common_terms.as_text(common_terms.common_to(list(self._rates.values()))), "utf-8"
        )
        typed = [each for each in self.observations if each.case.setting is Setting.TYPED]
        written = [each for each in self.observations if each.case.setting is not Setting.TYPED]
        for mode in Mode:
            Examples.of(written, mode).save(WRITTEN, mode)
            if self._has_conversations:
                Examples.of(typed, mode).save(TYPED, mode)
        write_weights(self.embeddings.identity)


def write_everyday_vectors(embeddings: Embeddings) -> None:
    matrix = np.array([embeddings.of(prompt) for prompt in everyday_prompts()])
    scaled = matrix / np.abs(matrix).max(axis=1, keepdims=True) * np.iinfo(np.int8).max
    np.save(EVERYDAY_VECTORS_FILE, scaled.round().astype(np.int8))
