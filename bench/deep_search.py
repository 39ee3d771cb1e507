"""What each stage of `hookd search --deep` gains, on the labelled prompts that deserve a record.

    python -m bench.deep_search FOLDER...   # each holds NAME/project, as for bench.quality

Where the reranker cannot be downloaded, convert_weights.py makes a folder for --reranker.
"""

import argparse
import functools
import os
import random
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from bench.quality.corpora import Embeddings, Labelled, real_corpora
from hookd.index.corpus import Corpus
from hookd.models.embedding import EmbeddingModel
from hookd.models.reranker import Reranker
from hookd.protocol.recall import DEFAULT_LIMIT, LabelledPrompt
from hookd.recall.catalog import Catalog
from hookd.recall.ranking.features import QueryVectors
from hookd.recall.search import Rerank, Searcher, SearchMatch, expanded, reranked
from hookd.settings import Settings, load_configuration
from hookd.store.index_rows import StoredFile
from hookd.store.index_tables import DocumentTable

NOT_SEARCHES = ("long", "followup")  # nobody pastes a log into a search, and it has no history


def searcher_for(corpus: Labelled, embeddings: Embeddings, settings: Settings, scratch: Path) -> Searcher:
    files: dict[str, StoredFile] = {}
    for entry in corpus.entries:
        path = entry.record.source
        files.setdefault(path, StoredFile(path=path, stamp="", sha256="", reader="")).entries.append(entry)
    table = DocumentTable(scratch / corpus.name)
    table.save(list(files.values()), removed=())
    return Searcher(
        Catalog(scratch, Corpus([embeddings.segment(corpus.entries)]), settings.recall),
        lambda text: lambda: QueryVectors(embeddings.identity, [embeddings.of(text)]),
        table.search,
    )


def sample(corpus: Labelled, size: int) -> list[LabelledPrompt]:
    searches = [label for label in corpus.prompts if label.relevant and label.kind not in NOT_SEARCHES]
    return random.Random(0).sample(searches, min(size, len(searches)))


def stages(searcher: Searcher, query: str, rerank: Rerank) -> Iterator[tuple[str, list[SearchMatch]]]:
    yield "search", searcher.matches(query, DEFAULT_LIMIT)
    yield "expanded", (matches := expanded(searcher, query, DEFAULT_LIMIT))
    yield "reranked (--deep)", reranked(matches, query, rerank)


def reciprocal_rank(results: list[SearchMatch], label: LabelledPrompt) -> float:
    places = (place for place, each in enumerate(results, 1) if each.record.source in label.relevant)
    return 1 / next(places, float("inf"))


def report(ranks: dict[str, list[float]]) -> None:
    print(f"{len(ranks['search'])} queries\n{'':20}first  top 3  MRR@10  gain in MRR, ± standard error")
    for stage, values in ranks.items():
        gains = [value - before for value, before in zip(values, ranks["search"], strict=True)]
        first, top = (statistics.fmean(value >= 1 / place for value in values) for place in (1, 3))
        error = statistics.stdev(gains) / len(gains) ** 0.5
        mean, gain = statistics.fmean(values), statistics.fmean(gains)
        print(f"{stage:20}{first:5.2f}  {top:5.2f}  {mean:6.3f}  {gain:+.3f} ± {error:.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--reranker", help="by default, model.reranker")
    parser.add_argument("--sample", type=int, default=15, help="queries for each corpus")
    parser.add_argument("--vectors", type=Path, default=Path(".cache/vectors.bin"), help="a cache")
    arguments = parser.parse_args()
    ranks: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["HOOKD_HOME"] = scratch  # default settings, and tables that leave nothing behind
        settings = load_configuration().settings
        embeddings = Embeddings(EmbeddingModel(settings.model), arguments.vectors)
        rerank = functools.partial(Reranker().scores, arguments.reranker or settings.model.reranker)
        for corpus in real_corpora(arguments.folders, settings):
            searcher = searcher_for(corpus, embeddings, settings, Path(scratch))
            for label in sample(corpus, arguments.sample):
                for stage, matches in stages(searcher, label.prompt, rerank):
                    results = searcher.apply_precedence(matches)[:DEFAULT_LIMIT]
                    ranks[stage].append(reciprocal_rank(results, label))
    report(ranks)


if __name__ == "__main__":
    main()
