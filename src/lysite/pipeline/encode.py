"""Turns FASTA into rows of features, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain
from typing import NamedTuple

import numpy as np
import polars as pl

from lysite.concurrency import Cancellation, ordered_map
from lysite.errors import UsageError
from lysite.evolution.opening import open_profiles
from lysite.evolution.source import ProfileSource, attach_profiles
from lysite.features.encoder import Encoder
from lysite.formats.fasta import Record, read_fasta, usable_records
from lysite.formats.results import Chunk, Problem, Report, Results
from lysite.formats.text import Source, open_input
from lysite.pipeline.session import Resources
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import DEFAULT_WIDTH, SiteBatch

_BATCH_CELLS = 1 << 22
_BATCH_SITES = 1 << 15
_BATCH_RESIDUES = 1 << 20


class EncodeOptions(NamedTuple):
    encodings: str | Iterable[str]
    width: int | None = None  # None: that of the input's windows, or 21 in proteins
    windows: bool | None = None  # None: proteins, unless they look like windows
    positives: Source | None = None  # windows to learn from
    negatives: Source | None = None


class _Batch(NamedTuple):
    names: list[str]  # of its proteins
    sites: SiteBatch


@contextmanager
def encode_locally(
    source: Source, options: EncodeOptions, resources: Resources, report: Report
) -> Iterator[Results]:
    """The results stream while the block runs."""
    threads = resources.thread_count()
    with ExitStack() as stack:
        file = stack.enter_context(open_input(source))
        records = read_fasta(file, options.windows, resources.limits.residues)
        width = options.width
        if width is None:
            first = next(usable_records(records, report))
            width, records = (
                len(first.sequence) if options.windows else DEFAULT_WIDTH,
                chain([first], records),
            )
        encoder = Encoder(options.encodings, width)
        if options.windows and encoder.features.needs_proteins:
            raise UsageError("Some of these encodings need whole proteins, not windows.")
        _fit(encoder, options, report)
        profiles = None
        if encoder.features.needs_profiles:
            profiles = open_profiles(resources.database, resources.profiles, threads)
        stack.callback(stack.enter_context(Cancellation().active()).cancel)
        usable = usable_records(_wide_enough(records, width) if options.windows else records, report)
        batches = _batches(usable, encoder, bool(options.windows), profiles, report)
        yield Results(
            ordered_map(lambda batch: _rows(encoder, batch), batches, threads), report, file.fraction_read
        )


def _wide_enough(windows: Iterable[Record | Problem], width: int) -> Iterator[Record | Problem]:
    """Padding a short window would claim that the protein ends there."""
    for window in windows:
        if isinstance(window, Record) and len(window.sequence) < width:
            yield Problem(
                window.name, window.line, f"its {len(window.sequence)} residues are too few for {width}"
            )
        else:
            yield window


def _fit(encoder: Encoder, options: EncodeOptions, report: Report) -> None:
    if not encoder.learners:
        return
    if options.positives is None or options.negatives is None:
        raise UsageError(
            f"{encoder.learners[0]} learns from labels: give windows of modified lysines with --positives, "
            "and of unmodified ones with --negatives."
        )
    classes = []
    for source in (options.positives, options.negatives):
        with open_input(source) as file:
            windows = _wide_enough(read_fasta(file, windows=True), encoder.features.width)
            classes.append([window.sequence for window in usable_records(windows, report)])
    positives, negatives = classes
    labels = np.repeat([True, False], [len(positives), len(negatives)])
    encoder.fit(SiteBatch.centres(positives + negatives), labels)


def _batches(
    records: Iterable[Record], encoder: Encoder, windows: bool, profiles: ProfileSource | None, report: Report
) -> Iterator[_Batch]:
    size, width = min(_BATCH_SITES, max(1, _BATCH_CELLS // len(encoder.columns))), encoder.features.width
    total = alone = 0
    for group in _groups(records, size, windows):
        sequences = [record.sequence for record in group]
        sites = (
            SiteBatch.centres(sequences, width)
            if windows
            else SiteBatch.lysines(Proteins.pack(sequences), width)
        )
        if profiles:
            sites, no_homologue = attach_profiles(sites, profiles)
            alone += len(np.unique(sites.protein[no_homologue]))
        total += len(sites)
        names = [record.name for record in group]
        for start in range(0, max(1, len(sites)), size):  # even no sites have their columns
            yield _Batch(names, sites.take(slice(start, start + size)))
    report.note(f"Lysines encoded: {total:,}; columns: {len(encoder.columns):,}.")
    if alone:
        report.note(f"Proteins with no homologue, so given BLOSUM62 rows: {alone:,}.")


def _groups(records: Iterable[Record], most_sites: int, windows: bool) -> Iterator[Sequence[Record]]:
    group: list[Record] = []
    sites = residues = 0
    for record in records:
        own = 1 if windows else record.sequence.count("K")
        if group and (sites + own > most_sites or residues > _BATCH_RESIDUES):
            yield group
            group, sites, residues = [], 0, 0
        group.append(record)
        sites += own
        residues += len(record.sequence) + len(record.header)
    yield group


def _rows(encoder: Encoder, batch: _Batch) -> Chunk:
    sites = batch.sites
    identity = [
        pl.Series("protein", batch.names, pl.String).gather(sites.protein),
        pl.Series("position", sites.position + 1),
        pl.Series("window", sites.window_letters.view(f"S{sites.width}").ravel()).cast(pl.String),
    ]
    features = pl.from_numpy(encoder.compute(sites), encoder.columns, orient="row")
    return Chunk(pl.DataFrame(identity).hstack(features))
