"""What the local and the remote Python calls share."""

import logging
import warnings
from collections.abc import Iterable
from typing import TypedDict

import polars as pl

from lysite.errors import SkippedRecordWarning, UsageError
from lysite.formats.results import Report, Results
from lysite.pipeline.options import Options

log = logging.getLogger(__name__)

_WARNINGS_SHOWN = 100


class Choices(TypedDict, total=False):
    """The keyword arguments that mirror the command line's options."""

    modification: str | Iterable[str] | None
    specificity: float | None
    cutoff: float | None
    windows: bool | None
    keep_decoys: bool
    called_only: bool


def to_options(species: str | int | None, choices: Choices) -> Options:
    if unknown := set(choices) - set(Choices.__annotations__):
        raise UsageError(
            f"There is no option {min(unknown)!r}. Choose from: {', '.join(Choices.__annotations__)}."
        )
    named = choices.get("modification") or ()
    return Options(
        species=None if species is None else str(species),
        modifications=(named,) if isinstance(named, str) else tuple(named),
        specificity=choices.get("specificity"),
        cutoff=choices.get("cutoff"),
        windows=choices.get("windows"),
        keep_decoys=choices.get("keep_decoys", False),
        called_only=choices.get("called_only", False),
    )


def to_frame(results: Results) -> pl.DataFrame:
    frame = results.frame()
    announce(results.report, stacklevel=4)
    return frame


def announce(report: Report, stacklevel: int = 3) -> None:
    """Skipped records become warnings, and notes go to the log."""
    for note in report.notes:
        log.info("%s", note)
    for problem in report.problems[:_WARNINGS_SHOWN]:
        warnings.warn(f"Skipped {problem}", SkippedRecordWarning, stacklevel=stacklevel)
    if report.skipped > _WARNINGS_SHOWN:
        rest = ", ".join(problem.record for problem in report.problems[_WARNINGS_SHOWN:])
        warnings.warn(
            f"Skipped {report.skipped - _WARNINGS_SHOWN:,} more: {rest}",
            SkippedRecordWarning,
            stacklevel=stacklevel,
        )
