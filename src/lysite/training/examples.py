"""What a trainer is given, and the trainer that most members use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lysite.arrays import Arrays, Flags, Indices, Matrix
from lysite.tasks import Task
from lysite.training import learners
from lysite.training.dataset import ABSENT, Labels

if TYPE_CHECKING:
    from lysite.training.recipes.types import Member


@dataclass(frozen=True, eq=False)
class Examples:
    features: Matrix  # rows by columns
    columns: Sequence[str]  # their names
    labels: Labels  # rows by tasks: 1, 0 or ABSENT
    tasks: tuple[Task, ...]
    family: Indices  # of each row, for a trainer that sets rows aside

    def take(self, rows: Indices, columns: Indices | None = None) -> "Examples":
        columns = np.arange(len(self.columns)) if columns is None else columns
        return replace(
            self,
            features=self.features.T[np.ix_(columns, rows)].T,
            columns=[self.columns[column] for column in columns],
            labels=self.labels[rows],
            family=self.family[rows],
        )

    def of_task(self, task: int) -> tuple[Matrix, Flags]:
        present = self.labels[:, task] != ABSENT
        features = self.features if present.all() else self.features.T.compress(present, axis=1).T
        return features, self.labels[present, task] == 1


# From a member, its examples and a seed to one classifier for each task. It runs on one thread.
Trainer = Callable[["Member", Examples, int], list[Arrays]]


def fit_each_task(member: "Member", examples: Examples, seed: int) -> list[Arrays]:
    return [
        learners.fit(member.kind, *examples.of_task(task), member.parameters, seed)
        for task in range(len(examples.tasks))
    ]
