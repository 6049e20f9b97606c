"""Scores a claimed job from where its stored results end."""

import hashlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial, reduce
from itertools import islice

from msgspec.structs import replace

from lysite import __version__
from lysite.formats.results import Report
from lysite.formats.text import Input, open_input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits
from lysite.pipeline.stages import Aggregator
from lysite.pipeline.work import Work, map_work
from lysite.remote.job_types import FileUsed
from lysite.remote.query import planner_of
from lysite_services.jobs import metrics
from lysite_services.jobs.columns import called
from lysite_services.jobs.store.checkpoints import Claim, Piece
from lysite_services.jobs.store.inputs import open_file
from lysite_services.jobs.store.results import pack_frames


def score_job(claim: Claim, aggregator: Aggregator, threads: int) -> Report:
    """Rows from two releases never meet: if this one cuts the input differently, the job starts over."""
    pinned = claim.request.provenance.model
    # The same bundle may be installed under another name by now, and the rows show the name.
    model = replace(aggregator.describe(pinned.hash), name=pinned.name)
    report = Report()
    with _open_plan(claim, model, report) as plan:
        if reduce(_extend_hash, islice(plan, claim.pieces), "") == claim.plan_hash:
            for work, piece in map_work(partial(_score, aggregator), plan, threads):
                claim.add(piece, _extend_hash(claim.plan_hash, work))
                metrics.ROWS.inc(work.rows)
            return report
    claim.start_over()
    return score_job(claim, aggregator, threads)


@contextmanager
def _open_plan(claim: Claim, model: ModelInfo, report: Report) -> Iterator[Iterator[Work]]:
    """The other limits were checked when the job was accepted, and lowering them does not undo that."""
    request, provenance = claim.request, claim.request.provenance
    with ExitStack() as stack:

        def opened(file: str, used: FileUsed) -> Input:
            stream = open_file(claim.engine, claim.job_id, file, used.bytes)
            return stack.enter_context(open_input(stream, used.name))

        yield planner_of(request.kind)(
            opened("input", provenance.input),
            opened("proteins", provenance.proteins) if provenance.proteins else None,
            model,
            request.options,
            Limits(residues=provenance.max_residues),
            report,
        )


def _extend_hash(plan_hash: str, work: Work) -> str:
    shape = (__version__, plan_hash, work.rows, len(work.sequences), sum(map(len, work.sequences)))
    return hashlib.sha256(" ".join(map(str, shape)).encode()).hexdigest()


def _score(aggregator: Aggregator, work: Work) -> tuple[Work, Piece]:
    chunk = work.run(aggregator)
    counts = {
        "scored": work.rows,
        "rows": len(chunk.rows),
        "calls": chunk.rows.select(called(chunk.rows.schema).sum()).item(),
        "proteins": 0 if chunk.proteins is None else len(chunk.proteins),
    }
    return work, Piece(pack_frames(chunk), counts)
