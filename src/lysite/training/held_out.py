"""Predictions for sites that nothing behind them was fitted on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from lysite.arrays import Flags, Floats
from lysite.tasks import Task
from lysite.training.calibration import fit_calibration
from lysite.training.combining import Combiner
from lysite.training.dataset import Dataset
from lysite.training.evaluation.metrics import auc, average_precision, within_protein_auc


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One task. For each fold, the members, the combiner and the calibration come from the other folds."""

    dataset: Dataset  # this task's rows alone; the arrays below follow them
    windows_only: bool
    member_scores: Floats  # rows by members
    raw: Floats
    probability: Floats
    fpr: Floats

    @property
    def task(self) -> Task:
        return self.dataset.tasks[0]

    @property
    def modified(self) -> Flags:
        return self.dataset.modified

    def metrics(self) -> dict[str, float | None]:
        """On the rows that calibration uses."""
        rows = calibration_rows(self.dataset)
        modified, probability = self.modified[rows], self.probability[rows]
        figures = {
            "auc": auc(modified, probability),
            "within_protein_auc": within_protein_auc(modified, probability, self.dataset.protein[rows]),
            "average_precision": average_precision(modified, probability),
            "sites": modified.sum(),
            "lysines": len(modified),
        }
        return {name: None if np.isnan(value) else round(float(value), 4) for name, value in figures.items()}


def natural_rows(dataset: Dataset) -> Flags:
    """Of one task: every lysine of the whole proteins that have a site, or none if those are too few."""
    rows = dataset.whole & np.isin(dataset.protein, dataset.protein[dataset.modified])
    return rows if folds_with_both_classes(dataset.take(rows), 0) > 1 else np.zeros(len(dataset), bool)


def calibration_rows(dataset: Dataset) -> Flags:
    natural = natural_rows(dataset)
    return natural if natural.any() else dataset.trainable


def folds_with_both_classes(dataset: Dataset, task: int) -> int:
    labels = dataset.labels[:, task]
    return len(np.intersect1d(dataset.fold[labels == 1], dataset.fold[labels == 0]))


def hold_out(
    dataset: Dataset, scores: Floats, combiners: Mapping[int, Combiner], windows_only: bool
) -> HeldOut:
    """From one task's out-of-fold member scores, and the combiner that left out each fold."""
    raw, probability, fpr = np.empty(len(dataset), np.float32), np.empty(len(dataset)), np.empty(len(dataset))
    modified, usable = dataset.modified, calibration_rows(dataset)
    for fold in np.unique(dataset.fold).tolist():
        held, combined = dataset.fold == fold, combiners[fold](scores)
        calibration = fit_calibration(combined[usable & ~held], modified[usable & ~held])
        raw[held] = combined[held]
        probability[held] = calibration.probabilities(raw[held])
        fpr[held] = calibration.false_positive_rates(raw[held])
    return HeldOut(dataset, windows_only, scores, raw, probability, fpr)
