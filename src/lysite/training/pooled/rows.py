"""All tasks' labels as one list, and what the tasks have in common."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lysite.arrays import Bytes, Flags, Floats, Indices
from lysite.tasks import Task
from lysite.training.dataset import ABSENT
from lysite.training.examples import Examples
from lysite.training.learners import Parameters


@dataclass(frozen=True, eq=False)
class PooledRows:
    """A row for each lysine in each of its tasks. The arrays from `kept` on go by task."""

    site: Indices
    task: Indices
    modified: Flags
    kept: Floats  # the share of unmodified lysines that a sample holds
    log_odds: Floats  # of a site, among all lysines
    weight: Floats
    traits: Bytes

    @classmethod
    def of(cls, examples: Examples, parameters: Parameters) -> "PooledRows":
        """A sample holds `negative_share` of a task's unmodified lysines, but at least `fewest_negatives`.

        A task's weight is its number of sites to the power of minus `evening`, so small ones are heard.
        """
        site, task = np.nonzero(examples.labels != ABSENT)
        sites, others = (np.maximum((examples.labels == label).sum(axis=0), 1) for label in (1, 0))
        kept = np.clip(parameters["fewest_negatives"] / others, parameters["negative_share"], 1)
        weight = sites ** -float(parameters["evening"])
        return cls(
            site,
            task,
            modified=examples.labels[site, task] == 1,
            kept=kept,
            log_odds=np.log(sites / others),
            weight=weight / np.average(weight, weights=sites),
            traits=task_traits(examples.tasks, parameters["related_species"]),
        )

    @property
    def sampled_log_odds(self) -> Floats:
        """Learners start from these. Swapping them for `log_odds` afterwards undoes the sampling."""
        return self.log_odds - np.log(self.kept)

    def sample(self, random: np.random.Generator) -> Indices:
        return np.flatnonzero(self.modified | (random.random(len(self.task)) < self.kept[self.task]))


def task_traits(tasks: Sequence[Task], related_species: Sequence[Sequence[str]]) -> Bytes:
    """Tasks by flags: for each task, modification, species, and group of related species.

    >>> tasks = [Task("acetylation", "ecoli"), Task("acetylation", "mouse")]
    >>> task_traits(tasks, [["human", "mouse"]]).tolist()
    [[1, 0, 1, 1, 0, 0], [0, 1, 1, 0, 1, 1]]
    """
    modifications, species = (np.array(names) for names in zip(*tasks, strict=True))
    flags = [
        *np.eye(len(tasks)),
        *(modifications == name for name in np.unique(modifications)),
        *(species == name for name in np.unique(species)),
        *(np.isin(species, group) for group in related_species),
    ]
    return np.column_stack(flags).astype(np.uint8)
