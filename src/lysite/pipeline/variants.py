"""Scores the lysines near each substitution, in the protein with and without it."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from lysite.errors import UsageError
from lysite.formats.protein_index import ProteinIndex
from lysite.formats.results import Chunk, Report
from lysite.formats.sniff import unrecognised
from lysite.formats.text import Input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.placement import Placement
from lysite.pipeline.row_tasks import RowTasks
from lysite.pipeline.rows import DECIMALS, pack, rows_at
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.work import RESIDUES_AT_ONCE, Work, bounded, checked_first
from lysite.sequences.digestion import tryptic_peptides
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

COLUMNS = (
    *("line", "protein", "accession", "gene", "variant", "position", "modification", "species", "effect"),
    *("reference_probability", "probability", "change", "reference_call", "call", "cut_moved", "cut_only"),
    *("reference_peptide", "peptide", "model", "note"),
)

_CUT_AFTER = ["K", "R"]
_STAND_IN = "Q"  # long and polar like them, but trypsin does not cut there
_SHARE_FROM_CUT = 0.75

_at, _sequence, _reference, _substitute = map(pl.col, ("at", "sequence", "reference", "substitute"))
_is_sound = pl.col("problem").is_null()


def plan_variants(
    file: Input, proteins: Input | None, model: ModelInfo, options: Options, limits: Limits, report: Report
) -> Iterator[Work]:
    if proteins is None:
        raise UsageError("Variants need the proteins that they are in: give their FASTA with --proteins.")
    return bounded(
        checked_first(_plan(file, proteins, model, options, limits, report)), model, limits.rows, report
    )


def _plan(
    file: Input, proteins: Input, model: ModelInfo, options: Options, limits: Limits, report: Report
) -> Iterator[Work]:
    # Imported here, so that FASTA does not wait for them.
    from lysite.formats.tables.locating import in_pieces
    from lysite.formats.tables.opening import open_table
    from lysite.formats.tables.sites import report_problems
    from lysite.formats.tables.substitutions import SUBSTITUTIONS

    placement = Placement(model, options)
    tasks = RowTasks(placement)
    if not (table := open_table(file, [SUBSTITUTIONS], report)):
        raise unrecognised(
            file, "lines such as 'P12345 K67R', or a table with `protein` and `variant` columns"
        )
    index = ProteinIndex(proteins, limits.residues)
    scored = 0
    for page in table.pages:
        variants = tasks.assign(_locate(SUBSTITUTIONS.read(page), index))
        record = pl.concat_str("protein", "variant", separator=" ", ignore_nulls=True)
        report_problems(variants.with_columns(protein=record), page, report)
        variants = variants.with_columns(line=page.lines.gather(variants["row"]))
        scored += variants["problem"].null_count()
        for part in in_pieces(variants, RESIDUES_AT_ONCE):
            yield _plan_part(part, tasks, model, options)
    placement.finish(report)
    report.note(f"Variants scored: {scored:,}.")


def _locate(variants: pl.DataFrame, index: ProteinIndex) -> pl.DataFrame:
    """Each variant's protein, with the substituted residue `at`, from 0."""
    found = index.look_up(variants["protein"].fill_null(index.only_name or ""))
    position = pl.col("position")
    residue = _sequence.str.slice(position - 1, 1)
    mismatch = (
        pl.when((position < 1) | (residue == ""))
        .then(pl.format("position {} is outside the protein", position))
        .when(residue != _reference)
        .then(
            pl.format(
                "wrong reference residue: the protein has {} at {}, not {}", residue, position, _reference
            )
        )
    )
    located = variants.with_columns(*found.drop("species", "problem")).with_columns(
        at=position - 1,
        modification=pl.lit(None, pl.String),
        species=pl.coalesce("species", found["species"]),
        problem=pl.coalesce("problem", found["problem"], mismatch),
    )
    return located.drop("position")


def _plan_part(variants: pl.DataFrame, tasks: RowTasks, model: ModelInfo, options: Options) -> Work:
    groups = []
    for group in variants.filter(_is_sound).partition_by("tasks"):
        chosen = tasks[group["tasks"][0]]
        reach = max(model.predictor(task, True).width for task in chosen) // 2
        groups.append((chosen, _nearby_lysines(group, reach)))
    rows = len(variants) + sum(len(chosen) * len(sites) - sites["row"].n_unique() for chosen, sites in groups)
    sequences = []
    if model.needs_profiles:
        for _, sites in groups:
            may_move_cut = _reference.is_in(_CUT_AFTER) != _substitute.is_in(_CUT_AFTER)
            control = _mutated(pl.when(may_move_cut).then(pl.lit(_STAND_IN)).otherwise(_substitute))
            each = sites.unique("row").select(pl.concat_list(_sequence, _mutated(_substitute), control))
            sequences += each.to_series().explode().unique().to_list()
    return Work(rows, sequences, partial(_score, variants, groups, model, options), large=True)


def _nearby_lysines(variants: pl.DataFrame, reach: int) -> pl.DataFrame:
    """A row for each `site` that has the variant in its window, in its peptide or at its peptide's cut."""
    # Searches are quicker in order.
    variants = variants.select("row", "entry", _sequence, _at, _reference, _substitute).sort("entry", "row")
    _, first, protein = np.unique(variants["entry"].to_numpy(), return_index=True, return_inverse=True)
    proteins = pack(variants["sequence"][first])
    changed = SiteBatch(proteins, protein, variants["at"].to_numpy())
    peptides, start = tryptic_peptides(changed), proteins.offsets[protein]
    lowest = np.minimum(changed.index - reach, peptides.start - 1).clip(start)
    beyond = np.maximum(changed.index + reach + 1, peptides.stop).clip(None, proteins.offsets[protein + 1])
    ranges = pl.int_ranges(*(pl.Series(proteins.lysines.searchsorted(end)) for end in (lowest, beyond)))
    old = variants.select(owner=pl.row_index(), lysine=ranges).explode("lysine").drop_nulls()
    owner = old["owner"].to_numpy()
    old = old.select("owner", site=proteins.lysines[old["lysine"].to_numpy()] - start[owner])
    is_gained = (_substitute == "K") & (_reference != "K")
    gained = variants.select(owner=pl.row_index().filter(is_gained), site=_at.filter(is_gained))
    near = pl.concat([old, gained]).sort("owner", "site")
    return variants[near["owner"]].with_columns(near["site"])


def _mutated(residue: pl.Expr) -> pl.Expr:
    return pl.concat_str(_sequence.str.slice(0, _at), residue, _sequence.str.slice(_at + 1))


def _score(
    variants: pl.DataFrame,
    groups: list[tuple[tuple[Task, ...], pl.DataFrame]],
    model: ModelInfo,
    options: Options,
    aggregator: Aggregator,
) -> Chunk:
    no_sites = variants.clear().with_columns(site=pl.lit(None, pl.Int64))
    scored = pl.concat(
        [_compare(sites, tasks, model, options, aggregator) for tasks, sites in groups or [((), no_sites)]]
    )
    note = pl.when(pl.col("position").is_null()).then(pl.col("problem").fill_null("no lysine nearby"))
    rows = (
        variants.select("row", "line", "protein", "accession", "gene", "variant", "problem")
        .join(scored, "row", "left", maintain_order="left_right")
        .with_columns(note=note)
        .select(COLUMNS)
    )
    return Chunk(rows.filter(pl.col("reference_call") | pl.col("call")) if options.called_only else rows)


def _compare(
    sites: pl.DataFrame, tasks: tuple[Task, ...], model: ModelInfo, options: Options, aggregator: Aggregator
) -> pl.DataFrame:
    def score(chosen: pl.Series, **protein: str | pl.Expr) -> pl.DataFrame:
        """A row for every site and task, which is null unless the site is chosen."""
        places = sites.select("sequence", "at", position="site", **protein).filter(chosen)
        rows = rows_at(aggregator, model, tasks, places, options)
        wanted = np.repeat(chosen.to_numpy(), len(tasks))
        place = pl.Series(np.cumsum(wanted) - 1).set(pl.Series(~wanted), None)
        return rows.select(pl.all().gather(place))

    elsewhere = sites["site"] != sites["at"]
    before = score(elsewhere | (sites["reference"] == "K"), owner="entry")
    after = score(elsewhere | (sites["substitute"] == "K"), owner="row", substitute=_substitute)
    change = (after["probability"] - before["probability"]).round(DECIMALS)
    cut_moved = before["peptide"].str.len_bytes() != after["peptide"].str.len_bytes()

    # The same substitution with no cut to move: a stand-in takes the place of the K or R.
    each_task = np.repeat(np.arange(len(sites)), len(tasks))
    was_cut = _reference.is_in(_CUT_AFTER)
    moved = cut_moved.gather_every(max(len(tasks), 1)).fill_null(False)
    control = score(moved, owner="row", substitute=pl.lit(_STAND_IN))["probability"]
    uncut = pl.when(was_cut).then(after["probability"]).otherwise(before["probability"])

    reference_call, call = pl.col("reference_call"), pl.col("call")
    shared = ("position", "modification", "species", "model")
    compared = sites.select("row", "reference")[each_task].with_columns(
        *(before[name].fill_null(after[name]) for name in shared),
        *(before[name].alias(f"reference_{name}") for name in ("probability", "call", "peptide")),
        *after.select("probability", "call", "peptide"),
        change=change,
        cut_moved=cut_moved,
        cut_only=cut_moved & ((uncut - control).abs() < (1 - _SHARE_FROM_CUT) * change.abs()),
    )
    effect = (
        pl.when(reference_call.is_null())
        .then(pl.lit("gained"))
        .when(call.is_null())
        .then(pl.lit("lost"))
        .when(call & ~reference_call)
        .then(pl.lit("call_gained"))
        .when(reference_call & ~call)
        .then(pl.lit("call_lost"))
        .otherwise(pl.lit("same_call"))
    )
    return compared.with_columns(effect=effect)
