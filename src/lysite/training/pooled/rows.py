"""All tasks' labels as one list, and what the tasks have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np

from lysite.arrays import Bytes, Flags, Floats, Indices
from lysite.models.combiners import logit
from lysite.tasks import Task
from lysite.training.dataset import ABSENT
from lysite.training.examples import Examples
from lysite.training.learners import Parameters

_USUAL_LYSINES = 2


@dataclass(frozen=True, eq=False)
class PooledRows:
    """A row for each lysine in each of its tasks. The arrays from `kept` on go by task."""

    site: Indices
    task: Indices
    modified: Flags
    start: Floats  # the log-odds that a learner adds to; swapping them for `log_odds` undoes the sampling
    kept: Floats  # the share of unmodified lysines that a sample holds
    log_odds: Floats  # of a site, among all lysines
    weight: Floats
    traits: Bytes

    @classmethod
    def of(cls, examples: Examples, parameters: Parameters) -> "PooledRows":
        """A sample holds `negative_share` of a task's unmodified lysines, but at least `fewest_negatives`.

        A task's weight is its number of sites to the power of minus `evening`, so small ones are heard.

        With `within_families`, a learner is told how rich in sites each training family is. It then learns
        only what sets a site apart from its protein's other lysines, undisturbed by the proteins' abundance.
        """
        site, task = np.nonzero(examples.labels != ABSENT)
        sites, others = (np.maximum((examples.labels == label).sum(axis=0), 1) for label in (1, 0))
        kept = np.clip(parameters["fewest_negatives"] / others, parameters["negative_share"], 1)
        weight = sites ** -float(parameters["evening"])
        modified, base = examples.labels[site, task] == 1, np.log(sites / others)[task]
        if parameters.get("within_families"):
            group = examples.family[site] * len(sites) + task
            base = _log_odds_of_group(group, modified, (sites / (sites + others))[task])
        return cls(
            site,
            task,
            modified,
            start=base - np.log(kept)[task],
            kept=kept,
            log_odds=np.log(sites / others),
            weight=weight / np.average(weight, weights=sites),
            traits=task_traits(examples.tasks, parameters["related_species"]),
        )

    def sample(self, random: np.random.Generator) -> Indices:
        return np.flatnonzero(self.modified | (random.random(len(self.task)) < self.kept[self.task]))


def _log_odds_of_group(group: Indices, modified: Flags, usual_share: Floats) -> Floats:
    """Of a site in each row's group, to which a few lysines of the usual kind are added."""
    group = np.unique(group, return_inverse=True)[1]
    sites, lysines = np.bincount(group, modified)[group], np.bincount(group)[group]
    return logit((sites + _USUAL_LYSINES * usual_share) / (lysines + _USUAL_LYSINES))


def matching(columns: Sequence[str], patterns: Sequence[str]) -> Flags:
    return np.array([any(fnmatchcase(name, pattern) for pattern in patterns) for name in columns])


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
