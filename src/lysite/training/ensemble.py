"""Fits one recipe to the tasks that share a feature matrix."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from lysite.arrays import Floats
from lysite.training.combining import Combiner, fit_combiners
from lysite.training.dataset import ABSENT, Dataset
from lysite.training.encoded_table import EncodedTable
from lysite.training.held_out import HeldOut, hold_out
from lysite.training.members import FittedMembers, fit_members
from lysite.training.recipes.types import Recipe
from lysite.training.run import Run
from lysite.training.splits import FINAL, balanced_sample


@dataclass(frozen=True, eq=False)
class Ensemble:
    """What the final round fitted, and how the other rounds did. The lists go by task."""

    recipe: Recipe
    dataset: Dataset
    members: FittedMembers
    combiners: list[Combiner]
    held_out: list[HeldOut]


def training_sample(dataset: Dataset, recipe: Recipe, seed: int) -> Dataset:
    if not recipe.balanced:
        return dataset
    return replace(dataset, trainable=balanced_sample(dataset.modified, dataset.trainable, seed))


def fit_ensemble(dataset: Dataset, recipe: Recipe, run: Run, windows_only: bool) -> Ensemble:
    members, combiners, held_out = _fit_rounds(dataset, recipe, run, windows_only, final=True)
    return Ensemble(recipe, dataset, members[FINAL], combiners[FINAL], held_out)


def hold_out_ensemble(dataset: Dataset, recipe: Recipe, run: Run, windows_only: bool) -> list[HeldOut]:
    return _fit_rounds(dataset, recipe, run, windows_only, final=False)[2]


def _fit_rounds(
    dataset: Dataset, recipe: Recipe, run: Run, windows_only: bool, final: bool
) -> tuple[dict[int, FittedMembers], dict[int, list[Combiner]], list[HeldOut]]:
    dataset = training_sample(dataset, recipe, run.seed)
    subject = str(dataset.tasks[0]) if len(dataset.tasks) == 1 else f"{len(dataset.tasks)} tasks"
    subject += ", from windows" * windows_only
    rounds = [FINAL] * final + np.unique(dataset.fold).tolist()
    members = fit_members(EncodedTable(dataset, recipe, run), recipe, rounds, subject)
    scores = _out_of_fold_scores(dataset, members, run, subject)
    combiners = fit_combiners(recipe.combiner, dataset, scores, rounds, run, subject)

    def hold_out_task(task: int) -> HeldOut:
        by_round = {round_: by_task[task] for round_, by_task in combiners.items()}
        return hold_out(dataset.of_tasks([dataset.tasks[task]]), scores[task], by_round, windows_only)

    return members, combiners, run.map(f"{subject}: calibrating", hold_out_task, range(len(dataset.tasks)))


def _out_of_fold_scores(
    dataset: Dataset, members: Mapping[int, FittedMembers], run: Run, subject: str
) -> list[Floats]:
    """For each task, its rows by the members."""

    def score(job: tuple[int, int]) -> Floats:
        task, fold = job
        rows = (dataset.labels[:, task] != ABSENT) & (dataset.fold == fold)
        return members[fold].score(dataset.sites.take(rows), task)

    tasks, folds = range(len(dataset.tasks)), np.unique(dataset.fold).tolist()
    jobs = list(itertools.product(tasks, folds))
    parts = dict(zip(jobs, run.map(f"{subject}: scoring held-out folds", score, jobs), strict=True))
    scores = []
    for task in tasks:
        by_fold = np.concatenate([parts[task, fold] for fold in folds])
        scores.append(np.empty_like(by_fold))
        scores[-1][np.argsort(dataset.fold[dataset.rows(task)], kind="stable")] = by_fold
    return scores
