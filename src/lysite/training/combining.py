"""Fitting the combiner on the members' out-of-fold scores, once for each round."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lysite.arrays import Arrays, Flags, Floats
from lysite.models.classifiers import load_classifier
from lysite.models.combiners import mean_score, stack_features
from lysite.models.manifest import StackInputs
from lysite.training.dataset import ABSENT, Dataset
from lysite.training.examples import Examples
from lysite.training.recipes.types import BestSubsetMean, Member, Stacking
from lysite.training.run import Run
from lysite.training.search import Candidate, Trial, best_point, compare, grid_points, merit
from lysite.training.table import Table


@dataclass(frozen=True, eq=False)
class FittedStacker:
    inputs: StackInputs
    member: Member
    arrays: Arrays
    trials: Sequence[Trial]  # of every stacker that was tried


@dataclass(frozen=True, eq=False)
class Combiner:
    """One task's way from the members' scores to a raw score."""

    members: tuple[int, ...]
    stacker: FittedStacker | None = None  # None for the plain mean

    def __call__(self, scores: Floats) -> Floats:
        scores = scores[:, self.members]
        if self.stacker is None:
            return mean_score(scores)
        features = stack_features(scores, self.stacker.inputs)
        return load_classifier(self.stacker.member.kind, self.stacker.arrays, features.shape[1])(features)


def fit_combiners(
    plan: BestSubsetMean | Stacking,
    dataset: Dataset,
    scores: Sequence[Floats],
    rounds: Sequence[int],
    run: Run,
    subject: str,
) -> dict[int, list[Combiner]]:
    """By round and task. `scores` has a matrix for each task, of its rows by the members."""
    if isinstance(plan, Stacking):
        stackers = _fit_stackers(plan, _score_table(dataset, scores, plan.inputs, run), rounds, subject)
        everyone = tuple(range(scores[0].shape[1]))
        return {round_: [Combiner(everyone, stacker) for stacker in stackers[round_]] for round_ in rounds}
    combiners: dict[int, list[Combiner]] = {round_: [] for round_ in rounds}
    for (task, task_scores), round_ in itertools.product(enumerate(scores), rounds):
        rows = dataset.rows(task)
        used = dataset.trainable[rows] & (dataset.fold[rows] != round_)
        combiners[round_].append(_best_subset(plan, task_scores[used], dataset.labels[rows[used], task] == 1))
    return combiners


def subsets(count: int) -> list[tuple[int, ...]]:
    """Smaller ones first.

    >>> subsets(2)
    [(0,), (1,), (0, 1)]
    """
    return [subset for size in range(1, count + 1) for subset in itertools.combinations(range(count), size)]


def _best_subset(plan: BestSubsetMean, scores: Floats, modified: Flags) -> Combiner:
    combiners = map(Combiner, subsets(scores.shape[1]))
    return max(combiners, key=lambda combiner: merit(plan.criterion, modified, combiner(scores)))


def _score_table(dataset: Dataset, scores: Sequence[Floats], inputs: StackInputs, run: Run) -> Table:
    """A row for each trainable site of each task, since the members score a site once for each."""
    by_task = [dataset.rows(task) for task in range(len(dataset.tasks))]
    site = np.concatenate(by_task)
    task = np.repeat(np.arange(len(by_task)), [len(rows) for rows in by_task])
    used = dataset.trainable[site]
    site, task = site[used], task[used]
    labels = np.full((len(site), len(by_task)), ABSENT, np.int8)
    labels[np.arange(len(site)), task] = dataset.labels[site, task]
    features = stack_features(np.concatenate(scores)[used], inputs)
    names = [f"{inputs}.{column}" for column in range(features.shape[1])]
    examples = Examples(features, names, labels, dataset.tasks, dataset.family[site])
    return Table(examples, dataset.fold[site], run)


def _fit_stackers(
    plan: Stacking, table: Table, rounds: Sequence[int], subject: str
) -> dict[int, list[FittedStacker]]:
    grids = [grid_points(Candidate(stacker)) for stacker in plan.stackers]
    points = list(itertools.chain(*grids))
    trials = {}
    if len(points) > 1:
        trials = compare(table, dict.fromkeys(rounds, points), plan.search, f"{subject}: choosing a stacker")

    def fit(round_: int) -> list[FittedStacker]:
        best, tried = points[0], trials.get(round_, [])
        if tried:
            winners = [best_point([t for t in tried if t.candidate in grid], plan.search) for grid in grids]
            best, _ = max(winners, key=lambda winner: winner[1])
        fitted = table.view(np.flatnonzero(table.fold != round_)).fit_and_keep(best.member, None)
        return [FittedStacker(plan.inputs, best.member, arrays, tried) for arrays in fitted]

    return dict(zip(rounds, table.run.map(f"{subject}: stacking", fit, rounds), strict=True))
