"""Feature selection and tuning. Each round chooses for itself, without a look at its own fold."""

import itertools
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lysite.arrays import Arrays, Flags, Floats, Indices
from lysite.models.classifiers import load_classifier
from lysite.training.evaluation.metrics import auc, mcc
from lysite.training.recipes.types import Criterion, Member, Ranking, Search, Selection
from lysite.training.run import digest
from lysite.training.splits import Split
from lysite.training.table import Table, View

CRITERIA: tuple[Criterion, ...] = ("auc", "mcc")
PAPERS_CUTOFF = 0.5  # on the raw score of a model that was fitted on a balanced sample


@dataclass(frozen=True, eq=False)
class Candidate:
    """A member with its columns: the top of a ranking, some fixed ones, or all."""

    member: Member
    ranking: Ranking | None = None
    size: int | None = None
    fixed_columns: Indices | None = None

    def columns(self, view: View) -> Indices | None:
        if self.ranking is None:
            return self.fixed_columns
        return np.sort(view.ranked(self.ranking)[: self.size])


class Trial(NamedTuple):
    """How a candidate did in one round."""

    candidate: Candidate
    merits: Floats  # splits by CRITERIA
    repeats: Indices  # of each split

    def mean(self, criterion: Criterion, repeat: int | None = None) -> float:
        rows = slice(None) if repeat is None else self.repeats == repeat
        return float(self.merits[rows, CRITERIA.index(criterion)].mean())


class Choice(NamedTuple):
    candidate: Candidate
    selection: Sequence[Trial] = ()


def merit(criterion: Criterion, modified: Flags, scores: Floats) -> float:
    """With one class only, every candidate is as good as chance."""
    if modified.all() or not modified.any():
        return 0.5 if criterion == "auc" else 0.0
    return auc(modified, scores) if criterion == "auc" else mcc(modified, scores >= PAPERS_CUTOFF)


def compare(
    table: Table, candidates: Mapping[int, Sequence[Candidate]], search: Search, step: str
) -> dict[int, list[Trial]]:
    """Try each round's candidates on its splits. Rounds that share a split and a candidate share the fit."""
    splits = table.splits(search.splitter, list(candidates))
    keys = {id(candidate): digest(candidate) for group in candidates.values() for candidate in group}
    jobs = {
        (keys[id(candidate)], place): (candidate, split)
        for place, split in enumerate(splits)
        for round_ in split.scored
        for candidate in candidates[round_]
    }
    # By candidate, so that threads start on different splits and do not wait for one another's rankings.
    order = sorted(jobs)
    merits = dict(
        zip(order, table.run.map(step, lambda job: _try(table, *jobs[job], search), order), strict=True)
    )

    def trial(round_: int, candidate: Candidate) -> Trial:
        places = [place for place, split in enumerate(splits) if round_ in split.scored]
        return Trial(
            candidate,
            np.array([merits[keys[id(candidate)], place][str(round_)] for place in places]),
            np.array([splits[place].repeat for place in places]),
        )

    return {round_: [trial(round_, candidate) for candidate in group] for round_, group in candidates.items()}


def _try(table: Table, candidate: Candidate, split: Split, search: Search) -> Arrays:
    view = table.view(split.training)
    columns = candidate.columns(view)
    member = candidate.member.with_parameters(candidate.member.while_searching)
    member = replace(member, most_rows=min(filter(None, (member.most_rows, search.most_rows)), default=None))

    def compute() -> Arrays:
        rows = np.unique(np.concatenate(list(split.scored.values())))
        examples = view.examples(rows, columns)
        merits = np.zeros((len(split.scored), len(CRITERIA)))
        for task, arrays in enumerate(view.fit(member, columns)):
            scores = load_classifier(member.kind, arrays, len(examples.columns))(examples.features)
            labels = examples.labels[:, task]
            for place, scored in enumerate(split.scored.values()):
                used = np.isin(rows, scored) & (labels >= 0)
                merits[place] += [merit(criterion, labels[used] == 1, scores[used]) for criterion in CRITERIA]
        return dict(zip(map(str, split.scored), merits / len(examples.tasks), strict=True))

    return table.run.remember((view.inputs(member, columns), split.scored), compute)


def select_features(
    table: Table, member: Member, selection: Selection, search: Search, rounds: Sequence[int], step: str
) -> dict[int, Choice]:
    """Forward search: grow the feature set down each ranking, and keep the best size of the best ranking."""
    candidates = [
        Candidate(member, ranking, size) for ranking in selection.rankings for size in ranking.sizes
    ]
    if len(candidates) == 1:
        return dict.fromkeys(rounds, Choice(candidates[0]))
    return {
        round_: Choice(max(trials, key=lambda trial: trial.mean(search.criterion)).candidate, trials)
        for round_, trials in compare(table, dict.fromkeys(rounds, candidates), search, step).items()
    }


def grid_points(candidate: Candidate) -> list[Candidate]:
    grid = candidate.member.grid
    return [
        replace(candidate, member=candidate.member.with_parameters(dict(zip(grid, values, strict=True))))
        for values in itertools.product(*grid.values())
    ]


def best_point(trials: Sequence[Trial], search: Search) -> tuple[Candidate, float]:
    """The winner of one member's grid, and its merit."""
    if not search.median_parameters:
        best = max(trials, key=lambda trial: trial.mean(search.criterion))
        return best.candidate, best.mean(search.criterion)
    winners = [
        max(((trial.mean(search.criterion, repeat), trial.candidate) for trial in trials), key=lambda p: p[0])
        for repeat in np.unique(trials[0].repeats).tolist()
    ]
    first = winners[0][1]
    median = {
        name: values[statistics.median_low(values.index(won.member.parameters[name]) for _, won in winners)]
        for name, values in first.member.grid.items()
    }
    median_point = replace(first, member=first.member.with_parameters(median))
    return median_point, statistics.fmean(score for score, _ in winners)


def tune(table: Table, choices: Mapping[int, Choice], search: Search, step: str) -> dict[int, Choice]:
    """Grid search, on the features that each round chose."""
    points = {round_: grid_points(choice.candidate) for round_, choice in choices.items()}
    if all(len(group) == 1 for group in points.values()):
        return {round_: choice._replace(candidate=points[round_][0]) for round_, choice in choices.items()}
    return {
        round_: choices[round_]._replace(candidate=best_point(trials, search)[0])
        for round_, trials in compare(table, points, search, step).items()
    }
