"""Plans and scores FASTA records."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np
import polars as pl
from msgspec import Struct

from lysite.errors import InputError
from lysite.formats import headers
from lysite.formats.fasta import Record
from lysite.formats.results import Chunk, Problem, Report
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Options
from lysite.pipeline.placement import Placement
from lysite.pipeline.rows import site_rows
from lysite.pipeline.stages import BATCH_SITES, Aggregator, largest_batch
from lysite.pipeline.work import Work
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

_CHUNK_CHARACTERS = 1 << 20
_SMALL_PIECES = 4  # before they grow, so that a short input is shared out too
_NAMES_REMEMBERED = 100_000  # keeps memory flat on huge files


class Placed(Struct, frozen=True, gc=False):
    record: Record
    tasks: tuple[Task, ...]
    sites: int


def plan_records(
    records: Iterable[Record | Problem], model: ModelInfo, options: Options, report: Report
) -> Iterator[Work]:
    def as_work(chunk: list[Placed]) -> Work:
        rows = sum(placed.sites * len(placed.tasks) for placed in chunk)
        sequences = [placed.record.sequence for placed in chunk if placed.sites and not options.windows]
        return Work(rows, sequences, partial(_score_chunk, chunk, model, options))

    chunk: list[Placed] = []
    sites = characters = planned = 0
    room, most_room = BATCH_SITES, largest_batch(model)
    for placed in place_records(records, model, options, report):
        if chunk and (sites + placed.sites > room or characters > _CHUNK_CHARACTERS or len(chunk) >= room):
            yield as_work(chunk)
            planned += sites
            room = min(max(room, planned // _SMALL_PIECES), most_room)
            chunk, sites, characters = [], 0, 0
        chunk.append(placed)
        sites += placed.sites
        characters += len(placed.record.sequence) + len(placed.record.header)
    yield as_work(chunk)


def place_records(
    records: Iterable[Record | Problem], model: ModelInfo, options: Options, report: Report
) -> Iterator[Placed]:
    """The records that can be scored, with their tasks. The report hears of the rest."""
    placement = Placement(model, options)
    width = model.window_width
    counts: Counter[str] = Counter()
    names: set[int] = set()
    first_repeat = ""
    for record in records:
        if isinstance(record, Problem):
            report.skip(record)
            continue
        if headers.is_decoy(record.name) and not options.keep_decoys:
            counts["decoys"] += 1
            continue
        tasks = placement.tasks(headers.species(record.header))
        if isinstance(tasks, str):
            report.skip(Problem(record.name, record.line, tasks))
            continue
        if options.windows and (reason := too_narrow(record.sequence, model, tasks)):
            report.skip(Problem(record.name, record.line, reason))
            continue
        if hash(record.name) in names:
            counts["repeats"] += 1
            first_repeat = first_repeat or f"{record.name}, line {record.line}"
        elif len(names) < _NAMES_REMEMBERED:
            names.add(hash(record.name))
        sites = 1 if options.windows else record.sequence.count("K")
        counts["records"] += 1
        counts["sites"] += sites
        counts["bare"] += not sites
        counts["short"] += len(record.sequence) < width
        yield Placed(record, tasks, sites)

    placement.finish(report)
    if report.problems and not counts["records"]:
        raise InputError(f"No record can be scored. The first is {report.problems[0]}.")
    _summarise(counts, first_repeat, report)


def too_narrow(window: str, model: ModelInfo, tasks: Iterable[Task]) -> str | None:
    """Padding a short window would claim that the protein ends there."""
    width = max(model.predictor(task, whole_proteins=False).width for task in tasks)
    return f"its {len(window)} residues are too few: the model reads {width}" if len(window) < width else None


def _summarise(counts: Counter[str], first_repeat: str, report: Report) -> None:
    labels = {"bare": "with no lysine", "short": "shorter than the window"}
    details = "".join(f"; {label}: {counts[key]:,}" for key, label in labels.items() if counts[key])
    report.note(f"Records scored: {counts['records']:,}; lysines: {counts['sites']:,}{details}.")
    if counts["decoys"]:
        report.note(f"Decoys left out: {counts['decoys']:,}. Use --keep-decoys to score them.")
    if counts["repeats"]:
        report.note(f"Duplicate names, each still scored: {counts['repeats']:,} (first: {first_repeat}).")


def _score_chunk(chunk: list[Placed], model: ModelInfo, options: Options, aggregator: Aggregator) -> Chunk:
    records = [placed.record for placed in chunk]
    by_tasks = defaultdict(list)
    for index, placed in enumerate(chunk):
        by_tasks[placed.tasks].append(index)

    frames, owners = [], []
    for tasks, indices in by_tasks.items() or [((), [])]:
        sequences = [records[index].sequence for index in indices]
        sites = (
            SiteBatch.centres(sequences) if options.windows else SiteBatch.lysines(Proteins.pack(sequences))
        )
        frames.append(site_rows(aggregator, model, tasks, sites, options))
        owners.append(np.repeat(np.array(indices, np.uint32)[sites.protein], len(tasks)))
    rows, owner = pl.concat(frames), np.concatenate(owners)
    if len(frames) > 1 or options.called_only:
        kept = np.argsort(owner, kind="stable")
        if options.called_only:
            kept = kept[rows["call"].to_numpy()[kept]]
        rows, owner = rows[kept], owner[kept]

    names = pl.Series("protein", [record.name for record in records], pl.String)
    identity = [
        names,
        pl.Series("accession", [headers.accession(record.name) for record in records], pl.String),
        pl.Series("gene", [headers.gene(record.header) for record in records], pl.String),
    ]
    proteins = [
        names,
        pl.Series("header", [record.header for record in records], pl.String),
        pl.Series("sequence", [record.sequence for record in records], pl.String),
        pl.Series("rows", np.bincount(owner, minlength=len(records))),
    ]
    if options.windows:
        proteins.append(pl.Series("is_window", np.ones(len(records), bool)))
    of_row = pl.Series(owner)
    return Chunk(pl.DataFrame([*(column[of_row] for column in identity), *rows]), pl.DataFrame(proteins))
