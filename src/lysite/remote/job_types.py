"""A job as callers see it. Some of these are stored as JSON, so fields may be added but not renamed."""

from datetime import datetime
from typing import Any, Literal, get_args

from msgspec import Struct, field

from lysite.evolution.source import SearchSetup
from lysite.formats.results import ModelUsed, Problem
from lysite.pipeline.options import Options

JobKind = Literal["predict", "variants"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Channel = Literal["webhook", "email"]

STATES: tuple[JobState, ...] = get_args(JobState)
UNFINISHED: tuple[JobState, ...] = ("queued", "running")
PROBLEMS_SHOWN = 100


class JobDetails(Struct, frozen=True):
    """What a job's request has beyond that of a prediction."""

    sample_id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    webhook: str | None = None
    email: str | None = None


class FileUsed(Struct, frozen=True):
    name: str
    bytes: int
    sha256: str  # of the bytes as they were sent


class JobProvenance(Struct, frozen=True):
    version: str  # of the lysite that made the rows
    model: ModelUsed
    blast: SearchSetup | None
    max_residues: int
    input: FileUsed
    proteins: FileUsed | None


class JobCounts(Struct, frozen=True):
    planned: int  # rows to score
    scored: int
    rows: int  # in the results; fewer than `scored` with `called_only`
    calls: int
    proteins: int
    skipped: int  # records


class Delivery(Struct, frozen=True):
    channel: Channel
    state: Literal["pending", "delivered", "failed"]
    attempts: int
    error: str | None  # of the last attempt


class Job(Struct, frozen=True):
    id: str
    state: JobState
    progress: float  # from 0 to 1
    kind: JobKind
    sample_id: str | None
    metadata: dict[str, Any]
    options: Options
    counts: JobCounts
    problems: list[Problem]  # the first PROBLEMS_SHOWN, unless more were asked for
    notes: list[str]
    error: str | None  # why it failed
    waiting: str | None  # why it is held up; it goes on by itself
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    provenance: JobProvenance
    deliveries: list[Delivery]

    @property
    def finished(self) -> bool:
        return self.state not in UNFINISHED


class JobList(Struct, frozen=True):
    jobs: list[Job]  # the newest first
    next_page_token: str | None


class RowQuery(Struct, frozen=True):
    """One page of a job's rows or proteins."""

    offset: int = 0
    limit: int = 100
    sort: str | None = None
    descending: bool = False
    filter: str = ""
    called_only: bool = False
