"""One species' trained ensemble and test set, which every analysis starts from."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lysite.arrays import Flags, Floats
from lysite.evolution.source import ProfileSource
from lysite.models.combiners import mean_score
from lysite.training.dataset import Dataset
from lysite.training.ensemble import Ensemble
from lysite.training.reproduce.papers import ENSEMBLE, TEST, VALIDATION, Paper
from lysite.training.run import Run

Rows = Iterator[dict[str, Any]]  # of one of the report's tables


@dataclass(frozen=True, eq=False)
class Scored:
    """Every model's raw scores for some sites."""

    modified: Flags
    proteins: list[str]
    scores: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Study:
    paper: Paper
    ensemble: Ensemble
    test: Dataset
    run: Run
    profiles: ProfileSource | None

    @property
    def species(self) -> str:
        return self.test.tasks[0].species

    @cached_property
    def sample(self) -> Dataset:
        """The paper's training rows."""
        dataset = self.ensemble.held_out[0].dataset
        return dataset.take(dataset.trainable)

    @cached_property
    def evaluations(self) -> dict[str, Scored]:
        held_out = self.ensemble.held_out[0]
        rows = held_out.dataset.trainable
        members = self.ensemble.members.score(self.test.sites, 0)
        return {
            TEST: self._scored(self.test, members, self.ensemble.combiners[0](members)),
            VALIDATION: self._scored(self.sample, held_out.member_scores[rows], held_out.raw[rows]),
        }

    def _scored(self, dataset: Dataset, members: Floats, raw: Floats) -> Scored:
        scores = {member.kind: members[:, place] for place, member in enumerate(self.ensemble.recipe.members)}
        place = self.paper.species.index(self.species)
        for subset in (*self.paper.subsets, *self.paper.chosen_subsets[place : place + 1]):
            scores[name_of_mean(subset)] = mean_score(members[:, subset])
        proteins = [dataset.names[protein] for protein in dataset.sites.protein]
        return Scored(dataset.modified, proteins, {**scores, ENSEMBLE: raw})


def name_of_mean(members: tuple[int, ...]) -> str:
    """Numbered from 1, as kmal-sp's tables are."""
    return "mean of " + ", ".join(str(member + 1) for member in members)
