"""Loads models and compiles their kernels ahead of use.

`python -m lysite.pipeline.warmup` fills numba's cache for the installed models.
"""

import logging
from collections.abc import Collection, Sequence

import numpy as np

from lysite.arrays import Floats, Matrix
from lysite.errors import BundleError
from lysite.evolution.source import Profile
from lysite.models.classifiers import KINDS
from lysite.models.info import ModelInfo
from lysite.models.store import ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.local import LocalClassifier, LocalEvolution, LocalWindowing
from lysite.pipeline.stages import Classifier, MemberId
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.digestion import tryptic_peptides
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

log = logging.getLogger(__name__)

_FLANK = AMINO_ACIDS * 7
# Several sites, because numba takes a matrix of one row for another type than a taller one.
_SEQUENCES = [f"{_FLANK}K{_FLANK}", f"{_FLANK[::-1]}K{_FLANK}"]


class _BlankProfiles:
    setup = None

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        return [Profile(np.zeros((len(each), len(AMINO_ACIDS)), np.int8), False) for each in sequences]

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        return 0


class _Undecided:
    """Takes the place of the members that this process has no use for."""

    def score(self, model: str, members: Sequence[MemberId], features: Matrix) -> Floats:
        return np.full((len(features), len(members)), 0.5, np.float32)


def warm_up(store: ModelStore, kinds: Collection[str] = KINDS) -> None:
    """Score a few sites with every installed model, loading only the members of these kinds."""
    classifiers: dict[str, Classifier] = dict.fromkeys(KINDS, _Undecided())
    classifiers |= dict.fromkeys(kinds, LocalClassifier(store))
    evolution = LocalEvolution(store, _BlankProfiles())
    aggregator = LocalAggregator(store, LocalWindowing(store), evolution, classifiers)
    for model in aggregator.models():
        try:
            _score_samples(aggregator, model)
        except BundleError as error:  # one damaged model must not keep the others from serving
            log.warning("%s", error)


def warm_up_windows() -> None:
    """The kernels that turning scores into rows needs."""
    sites = SiteBatch.centres(_SEQUENCES)
    _ = sites.window_letters, tryptic_peptides(sites)


def _score_samples(aggregator: LocalAggregator, model: ModelInfo) -> None:
    aggregator.score(model.hash, model.tasks, SiteBatch.lysines(Proteins.pack(_SEQUENCES)))
    if for_windows := sorted({each.task for each in model.predictors if not each.needs_proteins}):
        aggregator.score(model.hash, for_windows, SiteBatch.centres(_SEQUENCES))


if __name__ == "__main__":
    warm_up(ModelStore())
