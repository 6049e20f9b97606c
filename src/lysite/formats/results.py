"""What a run produces: chunks of rows, and a report on the input."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import polars as pl
from msgspec import Struct, field

from lysite.errors import UsageError

PROBLEMS_KEPT = 20_000

SITE_COLUMNS: dict[str, type[pl.DataType]] = {
    "protein": pl.String,
    "accession": pl.String,
    "gene": pl.String,
    "position": pl.Int64,
    "modification": pl.String,
    "species": pl.String,
    "window": pl.String,
    "probability": pl.Float64,
    "fpr": pl.Float64,
    "call": pl.Boolean,
    "peptide": pl.String,
    "detectable": pl.Boolean,
    "in_training": pl.Boolean,
    "model": pl.String,
}


class Problem(Struct, frozen=True):
    """Why a record was not scored."""

    record: str
    line: int
    reason: str

    def __str__(self) -> str:
        return f"{self.record} (line {self.line}): {self.reason}"


class ModelUsed(Struct, frozen=True):
    name: str
    hash: str
    recipe: str


class Report(Struct):
    """Complete only once every chunk has been read."""

    problems: list[Problem] = field(default_factory=list)  # the first PROBLEMS_KEPT
    skipped: int = 0
    notes: list[str] = field(default_factory=list)
    models: list[ModelUsed] = field(default_factory=list)

    def skip(self, problem: Problem) -> None:
        self.skipped += 1
        if len(self.problems) < PROBLEMS_KEPT:
            self.problems.append(problem)

    def note(self, message: str) -> None:
        if message not in self.notes:
            self.notes.append(message)


@dataclass(frozen=True, eq=False)
class Chunk:
    """Consecutive rows of a result.

    From FASTA, `proteins` has each record's `protein`, `header`, `sequence` and the number of `rows` that are
    its own, for the formats that show whole proteins; windows also have `is_window`. From a table, `sites`
    has a row for each scored site, with its protein's `header` and `sequence` where known. From mzTab,
    `lines` has the `text` of every line and, for a PSM, its `row` in `rows`.
    """

    rows: pl.DataFrame
    proteins: pl.DataFrame | None = None
    sites: pl.DataFrame | None = None
    lines: pl.DataFrame | None = None


def nameless(column: pl.Series) -> pl.Series:
    """Safe to work on: polars would take a user's name such as `^a$` for a pattern."""
    return column.alias("")


def scored_sites(chunk: Chunk, format_name: str) -> pl.DataFrame:
    """A row for each site and modification, whether the input was FASTA or a table."""
    sites = chunk.rows if chunk.sites is None else chunk.sites
    if not set(SITE_COLUMNS) <= set(sites.columns):
        raise UsageError(f"{format_name} holds only the sites of `lysite predict`. Choose another format.")
    return sites


@dataclass(frozen=True, eq=False)
class Results:
    """There is always at least one chunk, so that even an empty result has its columns."""

    chunks: Iterable[Chunk]
    report: Report
    fraction_done: Callable[[], float | None] = lambda: None

    def frame(self) -> pl.DataFrame:
        return pl.concat([chunk.rows for chunk in self.chunks], rechunk=True)
