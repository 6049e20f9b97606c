"""`python -m benchmarks.stallion_tests`: the default recipe on STALLION's independent tests.

It trains without the families of the test proteins. Each cut-off is the one with the best MCC out of fold.
"""

import argparse
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lysite.formats.results import Report
from lysite.models.store import ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.options import Options
from lysite.pipeline.rows import score_sites
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite.training.dataset import Dataset
from lysite.training.engine import FEWEST_FOLDS, Trained, train
from lysite.training.evaluation.bootstrap import Estimate, interval
from lysite.training.evaluation.metrics import auc, best_mcc_cutoff, mcc
from lysite.training.recipes import find_recipe
from lysite.training.reproduce.papers import ENSEMBLE, STALLION, TEST
from lysite.training.run import Run
from lysite.training.site_table import read_site_table

LARGER_TESTS = 4  # the others have 17 and 10 sites
TARGET = 0.45


def read_corpus(folder: Path) -> Dataset:
    table = read_site_table(folder / "sites.tsv", folder / "proteins.fasta", Options(), Report())
    return table.in_folds(folder / "folds.tsv", seed=0)


def locate(test: pl.DataFrame, corpus: Dataset) -> SiteBatch:
    protein = test["protein"].replace_strict({name: index for index, name in enumerate(corpus.names)})
    sites = SiteBatch(corpus.sites.proteins, protein.to_numpy(), test["position"].to_numpy() - 1)
    if sites.window_letters.tobytes().decode() != "".join(test["window"]).replace("O", "_"):
        raise ValueError("the test's windows are not those of the corpus's proteins")
    return sites


def train_without(tests: list[SiteBatch], corpus: Dataset, run: Run) -> Trained:
    tested = np.isin(corpus.sites.protein, np.concatenate([sites.protein for sites in tests]))
    rest = corpus.take(~np.isin(corpus.family, corpus.family[tested]))
    print(f"Training on {len(np.unique(rest.protein)):,} of {len(np.unique(corpus.protein)):,} proteins\n")
    # The folds serve only to fit the stacker and the cut-off, and fewer take half the time.
    merged = replace(rest, fold=rest.family % FEWEST_FOLDS)
    return train(merged, replace(find_recipe("default"), windows=None), run)


def judge(trained: Trained, task: Task, sites: SiteBatch, modified: np.ndarray) -> Iterator[Estimate]:
    store = ModelStore()
    model = store.add(trained.bundle)
    scores = score_sites(LocalAggregator.in_process(store), model.info, [task], sites)
    if scores.in_training.any():
        raise ValueError("a test protein was trained on")
    (held_out,) = (found for found in trained.held_out if found.task == task)
    probability = scores.probability[:, 0]
    called = probability >= best_mcc_cutoff(held_out.modified, held_out.probability)
    yield interval(mcc, modified, called, sites.protein)
    yield interval(auc, modified, probability, sites.protein)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("LYSITE_DATA"), required="LYSITE_DATA" not in os.environ
    )
    parser.add_argument("--threads", type=int)
    parser.add_argument("--checkpoints", type=Path, help="a folder in which to keep finished steps")
    arguments = parser.parse_args()

    corpus, folder = read_corpus(arguments.data / "corpus"), arguments.data / "benchmarks" / "stallion"
    tests = [pl.read_csv(folder / f"{species}.test.tsv", separator="\t") for species in STALLION.species]
    located = [locate(test, corpus) for test in tests]
    trained = train_without(located, corpus, Run(0, arguments.threads, arguments.checkpoints))

    print("| test | sites | published MCC | MCC | AUC |\n|---|---|---|---|---|")
    published, found = STALLION.figures[ENSEMBLE, TEST, "mcc"], []
    for species, test, sites, theirs in zip(STALLION.species, tests, located, published, strict=True):
        modified = test["label"].to_numpy() == 1
        estimates = list(judge(trained, Task(STALLION.modification, species), sites, modified))
        cells = " | ".join(f"{value:.3f} ({low:.3f} to {high:.3f})" for value, low, high in estimates)
        print(f"| {species} | {modified.sum()} | {theirs:.3f} | {cells} |")
        found.append(estimates[0].value)
    ours, theirs = (np.mean(figures[:LARGER_TESTS]) for figures in (found, published))
    print(f"| mean of the first {LARGER_TESTS} | | {theirs:.3f} | {ours:.3f} | |")
    return 0 if ours >= TARGET else 1


if __name__ == "__main__":
    raise SystemExit(main())
