"""Fits the weights for edits and commands without each repository in turn, and prints how they do on it."""

import argparse
from functools import partial
from pathlib import Path

import msgspec

from bench.changes.fitting import Case, Figures, Fitter, cases_of, figures, shown
from bench.changes.replay import replay
from bench.changes.repositories import LABELS, load
from bench.quality.corpora import Embeddings
from bench.quality.tables import show
from hookd.checks.guesses.judge import WEIGHTS_FILE, Fitted, fitted
from hookd.models.embedding import EmbeddingModel
from hookd.settings import load_configuration

_ABLATIONS = {
    "single words": ("words", "words lead"),
    "compound names": ("compound",),
    "the title and the file's name": ("share of title", "file name in title"),
    "sizes, and whether it is a test": ("record length", "decisions", "change size", "test"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench.changes", description=__doc__)
    parser.add_argument("clones", type=Path, help="a folder with the repositories that the labels name")
    parser.add_argument("labels", nargs="*", type=Path, default=sorted(LABELS.glob("*.jsonl")))
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="fit on all, and write the product's weights")
    mode.add_argument("--ablation", action="store_true", help="refit without each kind of feature")
    mode.add_argument("--unseen", action="store_true", help="score the product's weights on labels/unseen")
    parser.add_argument("--cache", type=Path, default=Path(".cache/changes"))
    parser.add_argument("--replay", nargs="+", default=[], metavar="NAME", help="replay these histories")
    parser.add_argument("--commits", type=int, default=300, help="how many to replay (%(default)s)")
    args = parser.parse_args()

    embeddings = Embeddings(EmbeddingModel(load_configuration().settings.model), args.cache / "vectors.bin")
    labels = sorted(LABELS.glob("unseen/*.jsonl")) if args.unseen else args.labels
    repositories = {
        each.name: each for each in (load(f, args.clones, embeddings, args.cache) for f in labels)
    }
    cases = [case for repository in repositories.values() for case in cases_of(repository, embeddings)]
    fitter = Fitter(cases, embeddings.identity)
    if args.write:
        WEIGHTS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fitter.fit())) + b"\n")
    held_out = {name: fitted() if args.unseen else fitter.fit(name) for name in repositories}

    def sources(case: Case, weights: dict[str, Fitted] = held_out, with_meaning: bool = True) -> list[str]:
        return shown(case, weights[case.repository], with_meaning=with_meaning)

    whole = [case for case in cases if not case.is_small]
    rows = [(name, *figures([c for c in whole if c.repository == name], sources)) for name in repositories]
    rows += [
        ("all", *figures(whole, sources)),
        ("all, without the model", *figures(whole, partial(sources, with_meaning=False))),
        ("all, as projects of four decisions", *figures([case for case in cases if case.is_small], sources)),
    ]
    for name, features in _ABLATIONS.items() if args.ablation else ():
        weights = {each: fitter.fit(each, without=features) for each in repositories}
        rows.append((f"all, without {name}", *figures(whole, partial(sources, weights=weights))))
    show(("Held-out repository", *Figures._fields), rows)

    for name in args.replay:
        hunks, spoke, rejections = replay(repositories[name], args.commits, embeddings, held_out[name])
        print(f"\n{name}: {hunks} hunks, {spoke / hunks:.1%} brought a record. These may be ruled out:")
        print(*rejections, sep="\n", flush=True)


if __name__ == "__main__":
    main()
