"""The one way from a dataset and a recipe to a bundle, and to an honest account of how good it is.

Features, parameters and members are chosen and fitted once without each fold, which gives out-of-fold scores,
and once on everything, which gives the model. The combiner and the calibration are fitted on those scores.
"""

import logging
from collections.abc import Iterator
from typing import NamedTuple

from lysite.errors import InputError
from lysite.evolution.source import ProfileSource
from lysite.features.feature_set import FeatureSet
from lysite.models.bundle import Bundle
from lysite.models.manifest import Provenance
from lysite.tasks import Task
from lysite.training.bundling import build_bundle
from lysite.training.dataset import Dataset
from lysite.training.ensemble import Ensemble, fit_ensemble, hold_out_ensemble
from lysite.training.held_out import HeldOut, folds_with_both_classes
from lysite.training.profiles import with_profiles
from lysite.training.recipes.types import Recipe
from lysite.training.run import Run, library_versions

FEWEST_SITES = 20
FEWEST_FOLDS = 3  # one to score, one to choose by, one to fit on

log = logging.getLogger(__name__)


class Trained(NamedTuple):
    bundle: Bundle
    held_out: list[HeldOut]  # one for each of the bundle's predictors


def train(
    dataset: Dataset, recipe: Recipe, run: Run | None = None, profiles: ProfileSource | None = None
) -> Trained:
    """To train on part of a dataset, pass `dataset.take(rows)` or `dataset.of_tasks(tasks)`."""
    run = run or Run()
    ensembles = fit_ensembles(dataset, recipe, run, profiles)
    provenance = describe_training(dataset.checksums(), recipe, run, profiles)
    held_out = [task for ensemble in ensembles for task in ensemble.held_out]
    return Trained(build_bundle(ensembles, provenance), held_out)


def cross_validate(
    dataset: Dataset, recipe: Recipe, run: Run | None = None, profiles: ProfileSource | None = None
) -> list[HeldOut]:
    """The held-out predictions of `train`, without the final fit."""
    return [
        task
        for part, variant, windows_only in _plan(dataset, recipe, profiles)
        for task in hold_out_ensemble(part, variant, run or Run(), windows_only)
    ]


def fit_ensembles(
    dataset: Dataset, recipe: Recipe, run: Run, profiles: ProfileSource | None
) -> list[Ensemble]:
    return [
        fit_ensemble(part, variant, run, windows_only)
        for part, variant, windows_only in _plan(dataset, recipe, profiles)
    ]


def describe_training(
    checksums: dict[str, str], recipe: Recipe, run: Run, profiles: ProfileSource | None
) -> Provenance:
    needs_profiles = FeatureSet.of(recipe.encodings, recipe.width).needs_profiles
    setup = profiles.setup if profiles and needs_profiles else None
    return Provenance(
        recipe.name, run.seed, recipe.effort, checksums, library_versions(), setup, [*recipe.notes]
    )


def _plan(
    dataset: Dataset, recipe: Recipe, profiles: ProfileSource | None
) -> Iterator[tuple[Dataset, Recipe, bool]]:
    """Each ensemble's data and recipe, and whether it stands in for another where there is no protein."""
    _check_tasks(dataset)
    features = FeatureSet.of(recipe.encodings, recipe.width)
    variants = []
    if dataset.sites.whole_proteins or not features.needs_proteins:
        variants.append((with_profiles(_with_proteins(dataset, features), features, profiles), recipe, False))
    if recipe.windows:
        variants.append((dataset.as_windows(recipe.windows.width), recipe.windows, True))
    if not variants:
        raise InputError(f"The recipe {recipe.name} needs whole proteins: name their FASTA with --proteins.")
    for data, variant, windows_only in variants:
        for tasks in [list(data.tasks)] if variant.pooled else [[task] for task in data.tasks]:
            yield data.of_tasks(tasks), variant, windows_only


def _with_proteins(dataset: Dataset, features: FeatureSet) -> Dataset:
    if dataset.whole.all() or all(block.encoding.needs != "protein" for block in features.blocks):
        return dataset
    log.warning(
        "%d windows have no protein, so only a model of windows is trained on them.", sum(~dataset.whole)
    )
    dataset = dataset.take(dataset.whole)
    _check_tasks(dataset)
    return dataset


def without_thin_tasks(dataset: Dataset) -> Dataset:
    """Unless all are too thin to train on, which training then reports."""
    thin = _thin_tasks(dataset)
    if len(thin) in (0, len(dataset.tasks)):
        return dataset
    for task, shortfall in thin.items():
        log.warning("Left out %s: it has %s.", task, shortfall)
    return dataset.of_tasks([task for task in dataset.tasks if task not in thin])


def _check_tasks(dataset: Dataset) -> None:
    for task, shortfall in _thin_tasks(dataset).items():
        raise InputError(
            f"There is too little data for {task}: {shortfall}. Add sites, or leave this task's rows out."
        )


def _thin_tasks(dataset: Dataset) -> dict[Task, str]:
    """Those with too few lysines or folds, each with what it has and what it takes."""
    rows, thin = dataset.take(dataset.trainable), {}
    for index, task in enumerate(rows.tasks):
        modified, unmodified = ((rows.labels[:, index] == label).sum() for label in (1, 0))
        folds = folds_with_both_classes(rows, index)
        if min(modified, unmodified) < FEWEST_SITES or folds < FEWEST_FOLDS:
            thin[task] = (
                f"{modified} modified and {unmodified} other lysines, with both in {folds} folds. "
                f"It takes {FEWEST_SITES} of each, in {FEWEST_FOLDS} folds of unrelated proteins"
            )
    return thin
