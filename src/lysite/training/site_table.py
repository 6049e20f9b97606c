"""From a user's table of sites, in any layout that lysite reads, to a dataset."""

import logging
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lysite.errors import InputError, UsageError
from lysite.formats.results import Problem, Report
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input
from lysite.pipeline.options import Options
from lysite.tasks import Task
from lysite.training.dataset import Dataset
from lysite.training.folds import Folds, Placement, read_folds
from lysite.training.labelling import LabelledWindow, Site, label_lysines, label_windows

_LABELS = {
    **dict.fromkeys(("1", "+1", "true", "yes", "pos", "positive", "modified"), True),
    **dict.fromkeys(("0", "-1", "false", "no", "neg", "negative", "unmodified"), False),
}
_TASK = ("modification", "species")

# The reader has already checked such a row, and its window, against the protein.
_is_located = pl.col("sequence").is_not_null()

log = logging.getLogger(__name__)


class SiteTable(NamedTuple):
    """A list of sites or, if `modified` is among the columns, of lysines labelled either way."""

    rows: pl.DataFrame
    proteins: dict[str, str]
    report: Report

    def without_small_tasks(self, fewest_sites: int) -> "SiteTable":
        """Unless all are small. Database downloads and contaminants bring a few sites of many species."""
        sizes = self.rows.unique([*_TASK, "protein", "position"]).group_by(_TASK).len().sort(_TASK)
        small = sizes.filter(pl.col("len") < fewest_sites)
        if len(small) == len(sizes):
            return self
        for modification, species, count in small.iter_rows():
            log.warning(
                "Left out %s: it has %d of the %d sites needed.",
                Task(modification, species),
                count,
                fewest_sites,
            )
        return self._replace(rows=self.rows.join(small, _TASK, "anti", maintain_order="left"))

    def without_narrow_windows(self, width: int) -> "SiteTable":
        """Padding a short window would claim that the protein ends there."""
        if "modified" not in self.rows:  # a list of sites needs whole proteins anyway
            return self
        narrow = (~_is_located & (pl.col("window").str.len_bytes() < width)).fill_null(False)
        if self.rows.select(narrow.all()).item():
            raise UsageError(
                f"The table needs windows of at least {width} residues, or the FASTA file with --proteins."
            )
        reason = f"the model needs a window of {width} residues, or --proteins"
        return self._replace(rows=_skip(self.rows, narrow, reason, self.report))

    def in_folds(self, folds: Path | None, seed: int, threads: int | None = None) -> Dataset:
        """Those of a table or, without one, of the families that a search finds."""
        if folds is None:
            return self._label(None, seed, threads)
        with open_input(folds, "the folds") as file:
            return self._label(read_folds(file), seed, threads)

    def unsplit(self) -> Dataset:
        """With each protein as a family of its own, which needs no search."""
        return self._label({name: Placement(name, 0) for name in self.rows["protein"]}, seed=0, threads=1)

    def _label(self, folds: Folds | None, seed: int, threads: int | None) -> Dataset:
        if "modified" in self.rows:
            return self._label_windows(folds, seed, threads)
        if not self.proteins:
            raise UsageError(
                "The table has no whole proteins, whose other lysines are the negatives. Name their FASTA "
                "file with --proteins."
            )
        rows = self.rows.with_columns(window=pl.when(~_is_located).then("window"))
        sites = map(Site._make, rows.select(Site._fields).iter_rows())
        dataset, problems = label_lysines(sites, self.proteins, folds, seed, threads)
        for problem in problems:
            self.report.skip(problem)
        return dataset

    def _label_windows(self, folds: Folds | None, seed: int, threads: int | None) -> Dataset:
        task, *others = (Task(*names) for names in self.rows.select(_TASK).unique().sort(_TASK).iter_rows())
        if others:
            raise InputError(
                f"A table with a label column can hold one task, but this has {task} and {others[0]}. "
                "Choose with --modification and --species."
            )
        rows = self.rows.with_columns(
            pl.col("position").fill_null(0),
            window=pl.when(_is_located).then(pl.lit("K")).otherwise("window"),
        )
        if rows["window"].has_nulls():
            raise UsageError("The table needs a window for each row, or the FASTA file with --proteins.")
        windows = list(map(LabelledWindow._make, rows.select(LabelledWindow._fields).iter_rows()))
        dataset, bare = label_windows(windows, task, self.proteins or None, folds, seed, threads=threads)
        if bare:
            log.warning("Rows that have only their window, and no protein: %d.", len(bare))
        return dataset


def read_site_table(sites: Path, proteins: Path | None, options: Options, report: Report) -> SiteTable:
    """The options name the modification and species, or choose among several."""
    with ExitStack() as stack:
        table = stack.enter_context(open_input(sites, "the sites"))
        fasta = stack.enter_context(open_input(proteins, "the proteins")) if proteins else None
        found = read_sites(table, fasta, report, options.modifications)
    # Proteins go by name, so a row that names none is a bare window even if it has a sequence.
    rows = found.sites.with_columns(
        pl.col("protein").fill_null(pl.format("window {}", "line")),
        sequence=pl.when(pl.col("protein").is_not_null()).then("sequence"),
    )
    rows = _with_species(rows, options.species, report)
    return SiteTable(_with_labels(rows, report), found.proteins, report)


def _with_species(rows: pl.DataFrame, wanted: str | None, report: Report) -> pl.DataFrame:
    species = pl.col("species")
    if wanted is None:
        if rows["species"].is_null().all():
            raise UsageError("Neither the table nor the proteins' headers name the species: give --species.")
        return _skip(rows, species.is_null(), "nothing names its species (--species)", report)
    is_wanted = (species == wanted) | species.str.starts_with(f"{wanted}_")  # or a strain of it
    others = rows.filter(~is_wanted)
    if rows.select(is_wanted.any()).item():
        rows = rows.filter(is_wanted.fill_null(True))
        if len(others):
            log.warning("Rows left out for being of another species than %s: %s.", wanted, f"{len(others):,}")
    elif len(others):
        named = others["species"].value_counts().sort("count", "species", descending=True)["species"]
        if len(named) > 1:
            raise UsageError(f"No row is of {wanted}. The commonest species are: {', '.join(named[:8])}.")
        log.warning("Rows that name %s but count as %s: %s.", named[0], wanted, f"{len(others):,}")
    return rows.with_columns(species=pl.lit(wanted))


def _with_labels(rows: pl.DataFrame, report: Report) -> pl.DataFrame:
    """A `label` column counts only if it marks some lysine as unmodified; it may as well name an isotope."""
    typed = rows["label"].str.to_lowercase().str.replace(r"[.,]0+$", "")
    modified = typed.replace_strict(_LABELS, default=None, return_dtype=pl.Boolean)
    if modified.all():
        if typed.n_unique() > 1:
            log.warning("The label column has no 0 or false, so every row counts as a site.")
        return rows
    rows = rows.with_columns(modified=modified)
    return _skip(rows, pl.col("modified").is_null(), "its label is not 1 or 0", report)


def _skip(rows: pl.DataFrame, unusable: pl.Expr, reason: str, report: Report) -> pl.DataFrame:
    for protein, line in rows.filter(unusable)["protein", "line"].iter_rows():
        report.skip(Problem(protein, line, reason))
    return rows.filter(~unusable)
