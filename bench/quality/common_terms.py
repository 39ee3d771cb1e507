"""How common each term is in software documents at large."""

import math
import textwrap
from collections import Counter
from collections.abc import Sequence

from bench.quality.corpora import Labelled
from hookd.index.segment import row_terms
from hookd.recall.ranking.vocabulary import Rates
from hookd.text.items import ID_MARK

_LEAST_CORPORA = 4  # A term must occur in this many, so that no single project's words get on the list.
_LEAST_RATE = 0.001


def rates_in(corpus: Labelled) -> Rates:
    rows = [
        {term for term in row if term[0] != ID_MARK}
        for entry in corpus.entries
        for row in row_terms(entry.record)[1:]
    ]
    return {term: count / len(rows) for term, count in Counter(t for row in rows for t in row).items()}


def common_to(corpora: Sequence[Rates]) -> Rates:
    """Average the rates of the terms that several corpora share, and round each to a power of two.

    The square roots are averaged, so that a word which only one project uses heavily stays rare.
    """
    spread = Counter(term for rates in corpora for term in rates)
    common = {}
    for term in (term for term, count in spread.items() if count >= _LEAST_CORPORA):
        root = sum(math.sqrt(rates.get(term, 0)) for rates in corpora) / len(corpora)
        common[term] = max(round(2.0 ** round(2 * math.log2(root)), 3), _LEAST_RATE)
    return common


def as_text(rates: Rates) -> str:
    lines = []
    for rate in sorted(set(rates.values()), reverse=True):
        listed = " ".join(sorted(term for term in rates if rates[term] == rate))
        lines += [f"{rate} {line}\n" for line in textwrap.wrap(listed, 100, break_long_words=False)]
    return "".join(lines)
