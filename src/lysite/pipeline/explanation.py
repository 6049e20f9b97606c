"""Explains a site's score by substituting each residue around it in turn."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import polars as pl

from lysite.errors import UsageError
from lysite.formats import headers
from lysite.formats.fasta import Record, read_fasta
from lysite.formats.results import Chunk, Problem, Report
from lysite.formats.text import Input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.records import Placed, place_records
from lysite.pipeline.rows import DECIMALS, calls, score_sites
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.work import RESIDUES_AT_ONCE, Work, bounded
from lysite.sequences.alphabet import AMINO_ACIDS, PADDING
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

COLUMNS: dict[str, type[pl.DataType]] = {
    "protein": pl.String,
    "accession": pl.String,
    "gene": pl.String,
    "position": pl.Int64,
    "modification": pl.String,
    "species": pl.String,
    "probability": pl.Float64,
    "offset": pl.Int64,
    "residue": pl.String,
    "substitute": pl.String,
    "substituted_probability": pl.Float64,
    "change": pl.Float64,
    "model": pl.String,
}


def plan_explanation(
    file: Input, proteins: Input | None, model: ModelInfo, options: Options, limits: Limits, report: Report
) -> Iterator[Work]:
    if proteins is not None:
        raise UsageError("An explanation needs only one FASTA file, as its input.")
    records = _with_the_lysine(read_fasta(file, options.windows, limits.residues), options)
    plan = _plan(place_records(records, model, options, report), model, options, report)
    return bounded(plan, model, limits.rows, report)


def _lysines(sequence: str, options: Options) -> list[int]:
    """Those to explain, from 0."""
    every = [len(sequence) // 2] if options.windows else [at for at, r in enumerate(sequence) if r == "K"]
    return [at for at in every if options.position in (None, at + 1)]


def _with_the_lysine(records: Iterable[Record | Problem], options: Options) -> Iterator[Record | Problem]:
    for record in records:
        if options.position is None or isinstance(record, Problem) or _lysines(record.sequence, options):
            yield record
        else:
            found = record.sequence[options.position - 1 : options.position] if options.position > 0 else ""
            detail = (
                "it is not the window's middle" if found == "K" else f"it has {found or 'no residue'} there"
            )
            yield Problem(
                record.name, record.line, f"position {options.position} is no lysine site: {detail}"
            )


def _plan(records: Iterable[Placed], model: ModelInfo, options: Options, report: Report) -> Iterator[Work]:
    explained = 0
    for placed in records:
        sequence = placed.record.sequence
        reach = max(model.predictor(task, not options.windows).width for task in placed.tasks) // 2
        at_once = max(1, RESIDUES_AT_ONCE // len(sequence))
        for site in _lysines(sequence, options):
            explained += 1
            around = range(max(0, site - reach), min(len(sequence), site + reach + 1))
            changes = [
                (at, substitute)
                for at in around
                if at != site and sequence[at] != PADDING
                for substitute in AMINO_ACIDS.replace(sequence[at], "")
            ]
            for start in range(0, len(changes), at_once):
                part = changes[start : start + at_once]
                sequences = _mutants(sequence, part) if model.needs_profiles else []
                yield Work(
                    len(part) * len(placed.tasks),
                    sequences,
                    partial(_score, placed, site, part, model, options),
                )
    report.note(f"Lysines explained: {explained:,}.")
    yield Work(0, [], lambda aggregator: Chunk(pl.DataFrame(schema=COLUMNS)))


def _mutants(sequence: str, changes: list[tuple[int, str]]) -> list[str]:
    """The sequence itself comes first."""
    return [sequence, *(sequence[:at] + substitute + sequence[at + 1 :] for at, substitute in changes)]


def _score(
    placed: Placed,
    site: int,
    changes: list[tuple[int, str]],
    model: ModelInfo,
    options: Options,
    aggregator: Aggregator,
) -> Chunk:
    record, whole = placed.record, not options.windows
    mutants = Proteins.pack(_mutants(record.sequence, changes))
    sites = SiteBatch(mutants, np.arange(len(mutants)), np.full(len(mutants), site), whole_proteins=whole)
    scores = score_sites(aggregator, model, placed.tasks, sites)
    substitutions = pl.DataFrame(
        [(at - site, record.sequence[at], substitute) for at, substitute in changes],
        ["offset", "residue", "substitute"],
        orient="row",
    )
    frames = [pl.DataFrame(schema=COLUMNS)]
    for task, probability, is_called in zip(
        placed.tasks, scores.probability.T, calls(scores, options)[0], strict=True
    ):
        if is_called or not options.called_only:
            rows = substitutions.with_columns(
                protein=pl.lit(record.name),
                accession=pl.lit(headers.accession(record.name)),
                gene=pl.lit(headers.gene(record.header)),
                position=site + 1,
                modification=pl.lit(task.modification),
                species=pl.lit(task.species),
                probability=probability[0],
                substituted_probability=probability[1:],
                change=(probability[1:] - probability[0]).round(DECIMALS) + 0.0,  # no negative zero
                model=pl.lit(model.label(model.predictor(task, whole))),
            )
            frames.append(rows.select(pl.col(name).cast(kind) for name, kind in COLUMNS.items()))
    return Chunk(pl.concat(frames))
