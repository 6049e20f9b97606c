"""The figures for a set of predictions, and the files that hold them."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
import polars as pl

from lysite.errors import UsageError
from lysite.pipeline.options import Options
from lysite.training.evaluation import metrics
from lysite.training.evaluation.bootstrap import RESAMPLES, Estimate, calibration_interval, interval
from lysite.training.evaluation.predictions import Predictions

COLUMNS = ("modification", "species", "predictor", "metric", "value", "low", "high")


@dataclass(frozen=True, eq=False)
class TaskReport:
    predictions: Predictions
    counts: dict[str, int]
    estimates: dict[str, Estimate]

    @property
    def names(self) -> dict[str, str]:
        predictor = "windows" if self.predictions.windows_only else "main"
        return {**self.predictions.task._asdict(), "predictor": predictor}


@dataclass(frozen=True, eq=False)
class Evaluation:
    subject: str  # what was judged, and how
    call: str  # the rule behind MCC, sensitivity and specificity
    resampled: Literal["families", "proteins"]
    tasks: list[TaskReport]

    @classmethod
    def of(
        cls,
        subject: str,
        predictions: Sequence[Predictions],
        options: Options,
        resampled: Literal["families", "proteins"],
        seed: int,
    ) -> "Evaluation":
        call = (
            f"fpr <= {options.highest_fpr:g}"
            if options.cutoff is None
            else f"probability >= {options.cutoff:g}"
        )
        return cls(subject, call, resampled, [_judge(each, seed) for each in predictions])

    @property
    def caption(self) -> str:
        return f"{self.subject}. A call is {self.call}. Intervals are 95%, from resampling {self.resampled}."

    def rows(self) -> Iterator[tuple[object, ...]]:
        """Under COLUMNS, with None for what is undefined."""
        for task in self.tasks:
            for name, count in task.counts.items():
                yield *task.names.values(), name, count, None, None
            for name, estimate in task.estimates.items():
                yield *task.names.values(), name, *map(_rounded, estimate)

    def as_json(self) -> dict[str, Any]:
        tasks = [
            {
                **task.names,
                **task.counts,
                "metrics": {
                    name: dict(zip(Estimate._fields, map(_rounded, estimate), strict=True))
                    for name, estimate in task.estimates.items()
                },
                "calibration": [
                    {"predicted": _rounded(predicted), "observed": _rounded(observed)}
                    for predicted, observed in zip(
                        *metrics.calibration_curve(task.predictions.modified, task.predictions.probability),
                        strict=True,
                    )
                ],
            }
            for task in self.tasks
        ]
        intervals = {"level": 0.95, "resampled": self.resampled, "resamples": RESAMPLES}
        return {"subject": self.subject, "call": self.call, "intervals": intervals, "tasks": tasks}


def _judge(rows: Predictions, seed: int) -> TaskReport:
    modified, probability, detectable = rows.modified, rows.probability, rows.detectable
    estimate = partial(interval, labels=modified, groups=rows.family, seed=seed)
    estimates = {
        "auc": estimate(metrics.auc, values=probability),
        "within_protein_auc": estimate(metrics.within_protein_auc, values=(probability, rows.protein)),
        "detectable_auc": interval(
            metrics.auc, modified[detectable], probability[detectable], rows.family[detectable], seed=seed
        ),
        "average_precision": estimate(metrics.average_precision, values=probability),
        "mcc": estimate(metrics.mcc, values=rows.called),
        "sensitivity": estimate(metrics.sensitivity, values=rows.called),
        "specificity": estimate(metrics.specificity, values=rows.called),
        "brier": estimate(metrics.brier, values=probability),
        "calibration_error": calibration_interval(modified, probability, rows.family, seed),
    }
    counts = {
        "proteins": len(np.unique(rows.protein)),
        "lysines": len(modified),
        "sites": int(modified.sum()),
    }
    return TaskReport(rows, counts, estimates)


def _rounded(value: float) -> float | None:
    return None if math.isnan(value) else round(float(value), 6)


def _json(evaluation: Evaluation) -> bytes:
    return msgspec.json.format(msgspec.json.encode(evaluation.as_json())) + b"\n"


def _tsv(evaluation: Evaluation) -> bytes:
    rows = [[None if cell is None else str(cell) for cell in row] for row in evaluation.rows()]
    table = pl.DataFrame(rows, dict.fromkeys(COLUMNS, pl.String), orient="row")
    return table.write_csv(separator="\t").encode()


def _image(format: str, evaluation: Evaluation) -> bytes:
    from lysite.training.evaluation.plots import draw  # matplotlib is slow to import

    return draw(evaluation, format)


_RENDERERS: dict[str, Callable[[Evaluation], bytes]] = {
    ".json": _json,
    ".tsv": _tsv,
    **{f".{format}": partial(_image, format) for format in ("png", "svg", "pdf")},
}


def renderer(path: Path) -> Callable[[Evaluation], bytes]:
    """The one that the file's suffix asks for."""
    if path.suffix.lower() not in _RENDERERS:
        raise UsageError(f"A report's name must end in one of {', '.join(_RENDERERS)}; {path.name} does not.")
    return _RENDERERS[path.suffix.lower()]
