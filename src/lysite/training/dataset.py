"""Labelled lysines, for any number of tasks."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Flags, Indices
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

Labels = NDArray[np.int8]
ABSENT = -1  # the label of a lysine that is no part of a task


@dataclass(frozen=True, eq=False)
class Dataset:
    """Each lysine appears once, in the order of its protein, however many tasks it belongs to."""

    sites: SiteBatch
    names: tuple[str, ...]  # of `sites.proteins`
    tasks: tuple[Task, ...]
    labels: Labels  # sites by tasks: 1, 0 or ABSENT
    family: Indices  # of each site
    fold: Indices  # of each site; a fold holds whole families
    trainable: Flags  # the other sites are only scored, to calibrate on
    whole: Flags  # the site's protein is here with every lysine; if not, a window stands in for it

    def __len__(self) -> int:
        return len(self.sites)

    @cached_property
    def protein(self) -> Indices:
        """A number for each site's protein. It goes by name, since a bare window is a sequence of its own."""
        return np.unique(self.names, return_inverse=True)[1][self.sites.protein]

    @property
    def modified(self) -> Flags:
        """For a dataset with one task."""
        return self.labels[:, 0] == 1

    def rows(self, task: int) -> Indices:
        return np.flatnonzero(self.labels[:, task] != ABSENT)

    def take(self, rows: Indices | Flags) -> "Dataset":
        return replace(
            self,
            sites=self.sites.take(rows),
            labels=self.labels[rows],
            family=self.family[rows],
            fold=self.fold[rows],
            trainable=self.trainable[rows],
            whole=self.whole[rows],
        )

    def of_tasks(self, tasks: list[Task]) -> "Dataset":
        labels = self.labels[:, [self.tasks.index(task) for task in tasks]]
        return replace(self, tasks=tuple(tasks), labels=labels).take((labels != ABSENT).any(axis=1))

    def as_windows(self, width: int) -> "Dataset":
        """The same sites as they would be if they came without their proteins."""
        windows = [row.tobytes().decode("ascii") for row in self.sites.with_width(width).window_letters]
        names = tuple(self.names[protein] for protein in self.sites.protein)
        return replace(self, sites=SiteBatch.centres(windows, width), names=names)

    def checksums(self) -> dict[str, str]:
        """Of the content, so that neither a file's layout nor the order of its rows matters."""
        sequences = self.sites.proteins.fingerprints[self.sites.protein]
        tasks = np.frombuffer(repr([tuple(task) for task in self.tasks]).encode(), np.uint8)
        contents: dict[str, list[NDArray[np.generic]]] = {
            "proteins": [np.unique(sequences)],
            "sites": [tasks, sequences, self.sites.position, self.labels, self.trainable],
            "folds": [sequences, self.fold],
        }
        return {
            role: hashlib.sha256(b"".join(array.tobytes() for array in arrays)).hexdigest()
            for role, arrays in contents.items()
        }
