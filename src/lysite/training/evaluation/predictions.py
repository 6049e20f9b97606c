"""Scores beside the truth: from cross-validation, or from a model on proteins that it has not seen."""

import logging
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from lysite.arrays import Flags, Floats, Indices
from lysite.concurrency import ordered_map
from lysite.errors import InputError, UsageError
from lysite.models.model import Model
from lysite.pipeline.options import Options
from lysite.pipeline.rows import calls, score_sites
from lysite.pipeline.stages import BATCH_SITES, Aggregator, Scores
from lysite.sequences.digestion import tryptic_peptides
from lysite.tasks import Task
from lysite.training.dataset import Dataset
from lysite.training.run import Progress

if TYPE_CHECKING:  # importing it needs the `train` extra, and judging a finished model does not
    from lysite.training.held_out import HeldOut

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Predictions:
    """One predictor's, with an entry for each lysine."""

    task: Task
    windows_only: bool
    modified: Flags
    probability: Floats
    called: Flags
    detectable: Flags  # false also where it is unknown, for want of the protein
    protein: Indices
    family: Indices

    @classmethod
    def of(cls, dataset: Dataset, windows_only: bool, probability: Floats, called: Flags) -> "Predictions":
        """For a dataset with one task."""
        sites, modified = dataset.sites, dataset.modified
        detectable = tryptic_peptides(sites).detectable & dataset.whole & sites.whole_proteins
        (task,) = dataset.tasks
        return cls(
            task, windows_only, modified, probability, called, detectable, dataset.protein, dataset.family
        )


def from_held_out(held_out: "HeldOut", options: Options) -> Predictions:
    """On the rows that the bundle's own figures describe."""
    from lysite.training.held_out import calibration_rows

    rows = calibration_rows(held_out.dataset)
    unflagged = np.zeros(rows.sum(), bool)
    scores = Scores(held_out.raw[rows], held_out.probability[rows], held_out.fpr[rows], unflagged, unflagged)
    return Predictions.of(
        held_out.dataset.take(rows), held_out.windows_only, scores.probability, calls(scores, options)
    )


def from_model(
    model: Model, aggregator: Aggregator, dataset: Dataset, options: Options, threads: int, progress: Progress
) -> list[Predictions]:
    """For the tasks that the model has, on the proteins that it was not trained on."""
    dataset = _without_training_proteins(model, _with_known_tasks(model, dataset))
    dataset = dataset.take(dataset.trainable)
    found = []
    for task in dataset.tasks:
        rows = dataset.of_tasks([task])
        predictor = model.info.predictor(task, rows.sites.whole_proteins)
        if predictor.needs_proteins and (bare := np.count_nonzero(~rows.whole)):
            log.warning("Windows left out, as the main predictor needs whole proteins: %s.", f"{bare:,}")
            rows = rows.take(rows.whole)
        if not len(rows):
            log.warning("No protein is left to judge %s by.", task)
            continue
        scores = _score(model, aggregator, rows, threads, progress)
        found.append(
            Predictions.of(
                rows, predictor.windows_only, scores.probability[:, 0], calls(scores, options)[:, 0]
            )
        )
    return found


def _score(model: Model, aggregator: Aggregator, rows: Dataset, threads: int, progress: Progress) -> Scores:
    batches, step = list(rows.sites.split(BATCH_SITES)), f"Scoring {rows.tasks[0]}"
    progress(step, 0, len(batches))
    parts = []
    for part in ordered_map(
        lambda sites: score_sites(aggregator, model.info, rows.tasks, sites), batches, threads
    ):
        parts.append(part)
        progress(step, len(parts), len(batches))
    return Scores(*map(np.concatenate, zip(*parts, strict=True)))


def _with_known_tasks(model: Model, dataset: Dataset) -> Dataset:
    known = [task for task in dataset.tasks if task in model.info.tasks]
    if lacking := ", ".join(str(task) for task in dataset.tasks if task not in known):
        if not known:
            raise UsageError(
                f"The model {model.info.name} has no task for {lacking}. {_way_on(model, dataset)}"
            )
        log.warning("Left out, as the model %s has no such task: %s.", model.info.name, lacking)
    return dataset.of_tasks(known)


def _way_on(model: Model, dataset: Dataset) -> str:
    wanted = {task.modification for task in dataset.tasks}
    if species := sorted({task.species for task in model.info.tasks if task.modification in wanted}):
        return f"To judge that of another species, name it with --species: {', '.join(species)}."
    known = dict.fromkeys(task.modification for task in model.info.tasks)
    return f"It knows only {', '.join(known)}. To judge a new model of these sites, use --recipe."


def _without_training_proteins(model: Model, dataset: Dataset) -> Dataset:
    """Whatever task they served, since tasks may share members and their sites overlap."""
    seen, windows = np.zeros(len(dataset), bool), replace(dataset.sites, whole_proteins=False)
    for index in range(len(model.info.predictors)):
        seen |= np.where(
            dataset.whole, model.in_training(index, dataset.sites), model.in_training(index, windows)
        )
    left_out = np.isin(dataset.protein, dataset.protein[seen])
    if left_out.all():
        raise InputError(
            f"The model {model.info.name} was trained on every one of these proteins. Its held-out figures "
            "are in `lysite models show`; to cross-validate anew, use --recipe."
        )
    log.info(
        "Proteins left out because the model was trained on them: %s of %s. Their relatives stay in.",
        f"{len(np.unique(dataset.protein[left_out])):,}",
        f"{len(np.unique(dataset.protein)):,}",
    )
    return dataset.take(~left_out)
