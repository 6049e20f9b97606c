"""Turns sites into scored rows."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from lysite.arrays import Bytes, Flags, Indices
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Options
from lysite.pipeline.stages import Aggregator, Scores, largest_batch
from lysite.pipeline.work import map_batches
from lysite.sequences.digestion import tryptic_peptides
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

DECIMALS = 6

_BATCH_RESIDUES = 1 << 21
_WORTH_A_QUERY = 1000  # sites; polars takes as long to plan one as Python does to slice so many


def score_sites(aggregator: Aggregator, model: ModelInfo, tasks: Sequence[Task], sites: SiteBatch) -> Scores:
    """Any number of sites, in bounded batches, rounded as they are shown."""
    batches = [aggregator.score(model.hash, tasks, batch) for batch in sites.split(largest_batch(model))]
    if not batches:
        none = np.empty((0, len(tasks)))
        return Scores(none, none, none, none.astype(bool), np.empty(0, bool))
    scores = Scores.join(batches)
    return scores._replace(probability=scores.probability.round(DECIMALS), fpr=scores.fpr.round(DECIMALS))


def calls(scores: Scores, options: Options) -> Flags:
    if options.cutoff is not None:
        return scores.probability >= options.cutoff
    return scores.fpr <= options.highest_fpr


def site_rows(
    aggregator: Aggregator, model: ModelInfo, tasks: Sequence[Task], sites: SiteBatch, options: Options
) -> pl.DataFrame:
    """A row for each site and task, site by site: the output columns from `position` on."""
    scores = score_sites(aggregator, model, tasks, sites)
    predictors = [model.predictor(task, sites.whole_proteins) for task in tasks]
    site = np.repeat(np.arange(len(sites), dtype=np.uint32), len(tasks))
    # Indexed by a Series, not by `gather`, whose query plan costs more than a short protein's rows.
    of_site = pl.Series(site)
    of_task = pl.Series(np.tile(np.arange(len(tasks), dtype=np.uint32), len(sites)))
    letters = pl.Series(sites.with_width(model.window_width).window_letters)
    windows = letters.cast(pl.List(pl.UInt8)).cast(pl.Binary).cast(pl.String)
    peptides = tryptic_peptides(sites)
    peptide = _strings(sites.proteins.letters, peptides.start, peptides.stop)
    detectable = pl.Series(peptides.detectable)
    if len(unknown := np.flatnonzero(~peptides.complete)):
        peptide.scatter(unknown, None)
        detectable.scatter(unknown, None)

    def by_task(values: list[str]) -> pl.Series:
        return pl.Series(values, dtype=pl.String)[of_task]

    columns = {
        "position": sites.position[site] + 1,
        "modification": by_task([each.modification for each in tasks]),
        "species": by_task([each.species for each in tasks]),
        "window": windows[of_site],
        "probability": scores.probability.ravel(),
        "fpr": scores.fpr.ravel(),
        "call": calls(scores, options).ravel(),
        "peptide": peptide[of_site],
        "detectable": detectable[of_site],
        "in_training": scores.in_training.ravel(),
        "model": by_task([model.label(predictor) for predictor in predictors]),
    }
    if model.needs_profiles:
        columns["no_homologue"] = scores.no_homologue[site]
    return pl.DataFrame(columns)


def rows_at(
    aggregator: Aggregator,
    model: ModelInfo,
    tasks: Sequence[Task],
    places: pl.DataFrame,
    options: Options,
    whole_proteins: bool = True,
) -> pl.DataFrame:
    """`site_rows` for a `position` (from 0) in each `sequence`, in any order and with repeats.

    Equal numbers in `owner` mark the same sequence, which is then handled once, as is each distinct site.
    If there is a `substitute`, it first takes the place of the residue `at`.
    """
    _, first, protein = np.unique(places["owner"].to_numpy(), return_index=True, return_inverse=True)
    position = places["position"].cast(pl.Int64).to_numpy()
    distinct, site = np.unique(protein << 32 | position, return_inverse=True)
    protein, position, proteins = distinct >> 32, distinct & 0xFFFFFFFF, places[first]

    def score(batch: Indices) -> pl.DataFrame:
        needed, owners = np.unique(protein[batch], return_inverse=True)
        part = proteins[needed]
        packed = pack(part["sequence"])
        if "substitute" in part:
            packed.letters[packed.offsets[:-1] + part["at"].to_numpy()] = _letters(part["substitute"])
        sites = SiteBatch(packed, owners, position[batch], whole_proteins=whole_proteins)
        return site_rows(aggregator, model, tasks, sites, options)

    batches = _batches(protein, proteins["sequence"].str.len_bytes().to_numpy(), largest_batch(model))
    rows = pl.concat(map_batches(score, batches), rechunk=True)
    return rows[(site[:, None] * len(tasks) + np.arange(len(tasks))).ravel()]


def pack(sequences: pl.Series) -> Proteins:
    """As `Proteins.pack`, with one copy in place of three."""
    return Proteins(
        _letters(sequences), np.append(0, sequences.str.len_bytes().to_numpy().cumsum(dtype=np.int64))
    )


def _letters(text: pl.Series) -> Bytes:
    return text.cast(pl.Binary).cast(pl.List(pl.UInt8)).explode().to_numpy(writable=True)


def _batches(protein: Indices, lengths: Indices, most_sites: int) -> list[Indices]:
    """Runs of sites, which are fewer where their proteins have many residues."""
    site = np.arange(len(protein))
    load = site * (_BATCH_RESIDUES // most_sites) + (lengths.cumsum(dtype=np.int64) - lengths)[protein]
    return np.split(site, np.flatnonzero(np.diff(load // _BATCH_RESIDUES)) + 1)


def _strings(letters: Bytes, start: Indices, stop: Indices) -> pl.Series:
    if len(start) < _WORTH_A_QUERY:
        text = str(letters.data, "ascii")
        return pl.Series(
            [text[a:b] for a, b in zip(start.tolist(), stop.tolist(), strict=True)], dtype=pl.String
        )
    # As a plain literal, the letters would be copied many times.
    whole = pl.lit(pl.Series([letters.tobytes()])).first()
    return pl.select(whole.bin.slice(pl.Series(start), pl.Series(stop - start)).cast(pl.String)).to_series()
