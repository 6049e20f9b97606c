"""Trains a paper's recipe on the paper's data, runs its analyses, and saves the bundle and the tables."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lysite.features.feature_set import FeatureSet
from lysite.models.bundle import SUFFIX
from lysite.tasks import Task
from lysite.training.bundling import build_bundle
from lysite.training.dataset import Dataset
from lysite.training.engine import describe_training, fit_ensembles
from lysite.training.labelling import LabelledWindow, label_windows, locate_windows
from lysite.training.profiles import with_profiles
from lysite.training.recipes.types import Recipe
from lysite.training.reproduce.analyses import ANALYSES
from lysite.training.reproduce.context import Context
from lysite.training.reproduce.papers import Paper
from lysite.training.reproduce.published import Files
from lysite.training.reproduce.results import Results
from lysite.training.reproduce.study import Study
from lysite.training.run import Run

log = logging.getLogger(__name__)


def run_experiment(
    paper: Paper,
    recipe: Recipe,
    species: Sequence[str],
    files: Files,
    context: Context,
    run: Run,
    folder: Path,
) -> None:
    features = FeatureSet.of(recipe.encodings, recipe.width)
    ensembles = []
    checksums: dict[str, str] = {}
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for name in species:
        task, benchmark = Task(paper.modification, name), paper.read(files, name)
        log.info("Training %s for %s on %s windows.", recipe.name, name, f"{len(benchmark.training):,}")
        dataset, problems = label_windows(
            benchmark.training,
            task,
            context.sequences(benchmark.training),
            context.folds,
            run.seed,
            context.known_sites,
            run.threads,
        )
        if problems:
            log.warning("%d of them are used without their protein, such as %s.", len(problems), problems[0])
        (ensemble,) = fit_ensembles(dataset, recipe, run, context.profiles)
        test = with_profiles(_test_set(benchmark.test, task, context), features, context.profiles)
        study = Study(paper, ensemble, test, run, context.profiles)
        for analysis in ANALYSES:
            rows[analysis.__name__] += [{"species": name, **row} for row in analysis(study)]
        if problems:
            rows["unmatched"] += [
                {"species": name, "protein": problem.record, "line": problem.line, "reason": problem.reason}
                for problem in problems
            ]
        ensembles.append(ensemble)
        checksums |= {f"{role} ({name})": value for role, value in dataset.checksums().items()}

    provenance = describe_training(checksums, recipe, run, context.profiles)
    provenance.notes.append(f"Trained on {paper.data_credit}. Their terms of use have not been checked.")
    bundle = build_bundle(ensembles, provenance)
    bundle.save(folder / f"{recipe.name}{SUFFIX}")
    tables = {name: pl.DataFrame(found, infer_schema_length=None) for name, found in rows.items() if found}
    Results(provenance, bundle.hash, tables).save(folder)


def _test_set(rows: Sequence[LabelledWindow], task: Task, context: Context) -> Dataset:
    """Just the published rows, repeats included."""
    sites, names, whole, _ = locate_windows(rows, context.sequences(rows))
    labels = np.array([[row.modified] for row in rows], np.int8)
    no_fold, untrainable = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    dataset = Dataset(sites, tuple(names), (task,), labels, sites.protein, no_fold, untrainable, whole)
    return dataset.take(np.argsort(sites.protein, kind="stable"))
