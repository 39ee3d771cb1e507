"""Fits the relevance weights without each corpus in turn, and prints how they do on that corpus."""

import argparse
from pathlib import Path

from bench.quality import tables
from bench.quality.conversations import typed_corpora
from bench.quality.corpora import Embeddings, real_corpora
from bench.quality.scoring import by_weights
from bench.quality.study import Study, write_everyday_vectors
from hookd.models.embedding import EmbeddingModel
from hookd.recall.ranking.calibration import Mode
from hookd.settings import load_configuration

_LEAST_CORPORA = 5  # A common term must occur in four corpora, and one more is held out.


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.quality", description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="where the documents are, as NAME/project")
    parser.add_argument(
        "--conversations", nargs="+", type=Path, default=[], help="folders of labelled real conversations"
    )
    parser.add_argument("--vectors", type=Path, default=Path(".cache/vectors.bin"), help="one file a model")
    parser.add_argument("--write", action="store_true", help="fit on all, and write the product's numbers")
    parser.add_argument("--ablation", action="store_true", help="refit without each kind of evidence")
    parser.add_argument(
        "--thresholds", action="store_true", help="vary the eagerness, and try plain baselines"
    )
    args = parser.parse_args()

    settings = load_configuration().settings
    real = list(real_corpora(args.folders, settings))
    if len(real) < _LEAST_CORPORA:
        parser.error(
            f"found {len(real)} corpora, and {_LEAST_CORPORA} are needed; see bench/quality/sources.json"
        )
    embeddings = Embeddings(EmbeddingModel(settings.model), args.vectors)
    if args.write:
        write_everyday_vectors(embeddings)
    study = Study(
        real, list(typed_corpora(args.conversations, args.folders, settings)), embeddings, settings.recall
    )
    if args.write:
        study.write_calibration()

    weights = {mode: study.held_out(mode) for mode in Mode}
    modes = {mode: by_weights(weights[mode], mode) for mode in Mode}
    tables.show_corpora(study, modes[Mode.MEANING])
    tables.show_modes(study, modes)
    if args.thresholds:
        tables.show_thresholds(study, weights[Mode.MEANING])
    if args.ablation:
        tables.show_ablation(study)


if __name__ == "__main__":
    main()
