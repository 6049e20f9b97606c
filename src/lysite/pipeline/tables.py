"""Plans and scores a table of sites or peptides. Every row comes back, with its scores or a note."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from lysite.formats.modifications import ACYLATIONS, OTHER_MODIFICATIONS
from lysite.formats.protein_index import ProteinIndex
from lysite.formats.results import SITE_COLUMNS, Chunk, Report
from lysite.formats.tables.claims import read_claims
from lysite.formats.tables.locating import locate, refuse
from lysite.formats.tables.page import Page, Table, free_names
from lysite.formats.tables.sites import may_be, needs_proteins, refuse_ambiguous, report_problems
from lysite.formats.text import Input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.placement import Placement
from lysite.pipeline.row_tasks import RowTasks
from lysite.pipeline.rows import rows_at
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.work import Work, checked_first

_NO_SITE = "no acylated lysine"
_DECOY = "decoy"
_ONCE_A_ROW = ("protein", "accession", "gene", "species", "model")

_is_sound = pl.col("problem").is_null()
_has_protein = pl.col("sequence").is_not_null()


def plan_table(
    table: Table, proteins: Input | None, model: ModelInfo, options: Options, limits: Limits, report: Report
) -> Iterator[Work]:
    return checked_first(_Planner(table, proteins, model, options, limits, report).plan())


class _Planner:
    def __init__(
        self,
        table: Table,
        proteins: Input | None,
        model: ModelInfo,
        options: Options,
        limits: Limits,
        report: Report,
    ) -> None:
        self._table = table
        self._model = model
        self._options = options
        self._limits = limits
        self._report = report
        self._placement = Placement(model, options)
        self._tasks = RowTasks(self._placement)
        self._index = None if proteins is None else ProteinIndex(proteins, limits.residues)
        self._counts: Counter[str] = Counter()
        self._others: Counter[str] = Counter()  # modifications of lysines that are not acylations

    def plan(self) -> Iterator[Work]:
        for page in self._table.pages:
            yield self._plan_page(page)
        self._placement.finish(self._report)
        self._summarise()

    def _plan_page(self, page: Page) -> Work:
        claims = read_claims(self._table.layout, page)
        self._others.update(
            dict(claims.filter(~self._is_acylation())["modification"].value_counts().iter_rows())
        )
        claims = claims.filter(self._is_acylation())
        is_left_out = pl.col("decoy") & (not self._options.keep_decoys)
        decoys = claims.filter(is_left_out)["row"].unique()
        claims = claims.filter(~is_left_out)
        if not self._options.modifications:
            claims = refuse_ambiguous(claims)
        sites = self._tasks.assign(locate(claims, self._index, self._limits.residues))
        sites = self._require_context(sites, page.file_name)

        problems = report_problems(sites, page, self._report)
        notes = pl.repeat(_NO_SITE, len(page.cells), dtype=pl.String, eager=True).alias("note")
        notes.scatter(sites["row"], None).scatter(decoys, _DECOY).scatter(
            problems["row"], problems["problem"]
        )
        sites = sites.filter(_is_sound)
        reported_otherwise = ~sites["modification"].is_in(self._options.modifications)
        self._counts.update(
            rows=len(notes),
            sites=len(sites),
            bare=int((notes == _NO_SITE).sum()),
            decoys=len(decoys),
            windows=sites["sequence"].null_count(),
            other=int(reported_otherwise.sum()) if self._options.modifications else 0,
        )
        sequences = sites["sequence"].filter(sites["entry"].is_first_distinct()).drop_nulls()
        return Work(len(notes), sequences, partial(self._score, page, sites, notes), large=True)

    def _is_acylation(self) -> pl.Expr:
        """A label on a peptide may be anything, but a strange name in a list of sites needs looking at."""
        modification = pl.col("modification")
        known = [*ACYLATIONS, *(task.modification for task in self._model.tasks)]
        strange = pl.col("peptide").is_null() & pl.col("problem").is_null()
        return (
            modification.is_null()
            | may_be(known)
            | (strange & ~modification.is_in(list(OTHER_MODIFICATIONS)))
        )

    def _require_context(self, sites: pl.DataFrame, file_name: str) -> pl.DataFrame:
        """Padding a short window would claim that the protein ends there."""
        alone = sites.filter(_is_sound & ~_has_protein)
        if alone.is_empty():
            return sites
        if alone["window"].is_null().all() and len(alone) == len(sites) and not self._counts["sites"]:
            raise needs_proteins(file_name)
        widths = {
            choice: max(self._model.predictor(task, False).width for task in self._tasks[choice])
            for choice in alone["tasks"].unique()
        }
        needed = pl.col("tasks").replace_strict(widths, default=None)
        length = pl.col("window").str.len_bytes().fill_null(0)
        reason = pl.format("the model needs a window of {} residues, or --proteins", needed)
        checked = refuse(sites, (~_has_protein & (length < needed), reason))
        if not (self._counts["sites"] or checked["problem"].is_null().any()):
            raise needs_proteins(file_name)
        return checked

    def _summarise(self) -> None:
        counts, note = self._counts, self._report.note
        kind = self._table.layout.name
        if counts["sites"] or self._report.skipped:
            note(
                f"{kind}: rows: {counts['rows']:,}; sites scored: {counts['sites']:,}; "
                f"rows with {_NO_SITE}: {counts['bare']:,}."
            )
        else:
            note(
                f"{kind}: no sites to score. None of its {counts['rows']:,} rows has an acylated lysine"
                f"{', but for decoys' if counts['decoys'] else ''}."
            )
        if self._others:
            commonest = sorted(self._others.items(), key=lambda other: (-other[1], other[0]))[:5]
            listed = ", ".join(f"{name[:40]} ({count:,})" for name, count in commonest)
            note(f"Lysines with other modifications, not scored: {listed}.")
        if counts["decoys"]:
            note(f"Decoy rows not scored: {counts['decoys']:,}. Use --keep-decoys to score them.")
        if counts["windows"]:
            note(
                f"Sites scored from their windows alone: {counts['windows']:,}. --proteins is more accurate."
            )
        if counts["other"]:
            asked = " and ".join(self._options.modifications)
            note(f"Sites scored for {asked}, though the table reports otherwise: {counts['other']:,}.")

    def _score(self, page: Page, sites: pl.DataFrame, notes: pl.Series, aggregator: Aggregator) -> Chunk:
        sites = sites.with_row_index("site").with_columns(whole=_has_protein)
        if sites["tasks"].n_unique() > 1 or sites["whole"].n_unique() > 1:
            groups = [self._score_group(group, aggregator) for group in sites.partition_by("tasks", "whole")]
            scored = pl.concat(groups, rechunk=True).sort("site", maintain_order=True).drop("site")
        else:
            scored = self._score_group(sites, aggregator).drop("site")

        added = _joined(scored.drop("header", "sequence"), len(notes)).with_columns(notes)
        added.columns = free_names(added.columns, page.header.names)
        rows, lines = page.cells.hstack(added), page.verbatim
        if self._options.called_only:
            scored = scored.filter("call")
            kept = scored["row"].unique().sort()
            rows = rows[kept]
            if lines is not None:
                row = pl.col("row")
                lines = lines.filter(row.is_null() | row.is_in(kept.implode())).with_columns(
                    row.rank("ordinal") - 1
                )
        return Chunk(rows, sites=scored.drop("row"), lines=lines)

    def _score_group(self, sites: pl.DataFrame, aggregator: Aggregator) -> pl.DataFrame:
        """Sites with the same tasks, and all with a protein or all without."""
        tasks = self._tasks[sites["tasks"][0]] if len(sites) else ()
        whole = sites["whole"].all()
        if whole:
            places = sites.select("sequence", pl.col("position") - 1, owner="entry")
        else:
            window = pl.col("window")
            places = sites.select(
                sequence=window, position=window.str.len_bytes() // 2, owner=window.rank("dense")
            )
        scores = rows_at(aggregator, self._model, tasks, places, self._options, whole)
        described = sites.select("site", "row", "protein", "accession", "gene", "position")
        each_task = np.repeat(np.arange(len(sites)), len(tasks))
        return described[each_task].with_columns(
            *scores.drop("position"), *sites.select("header", "sequence")[each_task]
        )


def _joined(scored: pl.DataFrame, row_count: int) -> pl.DataFrame:
    """One row of text for each of the table's, in which several sites are joined by `;`."""
    text = scored.with_columns(pl.exclude("row").cast(pl.String))
    names = [*SITE_COLUMNS, *(name for name in scored.columns if name not in (*SITE_COLUMNS, "row"))]
    if len(text) == text["row"].n_unique() == row_count:
        return text.select(names)
    alone = pl.col("row").is_unique()
    several = (
        text.filter(~alone)
        .with_columns(pl.exclude("row", *_ONCE_A_ROW).fill_null(""))
        .group_by("row")
        .agg(pl.col(name).first() if name in _ONCE_A_ROW else pl.col(name).str.join(";") for name in names)
    )
    filled = pl.concat([text.filter(alone).select("row", *names), several], rechunk=True)
    place = pl.Series(dtype=pl.UInt32).clear(row_count).scatter(filled["row"], np.arange(len(filled)))
    return pl.DataFrame([filled[name].gather(place) for name in names])
