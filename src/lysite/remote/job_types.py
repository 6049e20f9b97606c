"""A job as callers see it. Some of these are stored as JSON, so fields may be added but not renamed."""

import re
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeVar, get_args

import msgspec
import polars as pl
from msgspec import Struct, field

from lysite.errors import StateError, UsageError
from lysite.evolution.source import SearchSetup
from lysite.formats.results import ModelUsed, Problem, Report
from lysite.pipeline.options import Options

Choice = TypeVar("Choice")

JobKind = Literal["predict", "variants"]
JobState = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Channel = Literal["webhook", "email"]

STATES: tuple[JobState, ...] = get_args(JobState)
UNFINISHED: tuple[JobState, ...] = ("queued", "running")
PROBLEMS_SHOWN = 100
LONGEST_LABEL = 255
JOB_ID = re.compile(r"[0-9a-f]{32}")

_IDEMPOTENCY_KEY = re.compile(rf"(?! )[ -~]{{1,{LONGEST_LABEL}}}(?<! )")


def one_of(choices: Any, given: Choice, name: str) -> Choice:
    if given not in get_args(choices):
        raise UsageError(f"There is no {name} {given!r}. Choose from: {', '.join(get_args(choices))}.")
    return given


def check_idempotency_key(key: str | None) -> None:
    if key is not None and not _IDEMPOTENCY_KEY.fullmatch(key):
        raise UsageError(
            f"The idempotency key must be 1 to {LONGEST_LABEL} ASCII characters, such as a UUID."
        )


def parse_metadata(text: str) -> dict[str, Any]:
    try:
        return msgspec.json.decode(text, type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UsageError('The metadata must be a JSON object, such as {"plate": 7}.') from error


class JobDetails(Struct, frozen=True):
    """What a job's request has beyond that of a prediction."""

    sample_id: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
    webhook: str | None = None
    email: str | None = None

    def as_text(self) -> dict[str, Any]:
        """The fields as a form or a message carries them."""
        try:
            fields = msgspec.structs.asdict(self) | {"metadata": msgspec.json.encode(self.metadata).decode()}
            msgspec.json.encode(fields)  # fails here, and not inside either protocol's library
            return fields
        except UnicodeError as error:
            raise UsageError("The sample id, metadata and addresses must be text in UTF-8.") from error
        except TypeError as error:
            raise UsageError(f"The metadata cannot be sent as JSON: {error}.") from error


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

    def check_succeeded(self) -> None:
        if self.state == "failed":
            raise StateError(f"The job failed. {self.error}")
        if self.state == "cancelled":
            raise StateError("The job was cancelled, so it has no results.")
        if not self.finished:
            raise StateError(f"The job is still {self.state}. Ask again once it has succeeded.")


class JobReport(Report, kw_only=True):
    """The report that goes with a job's rows. In JSON, it ties them to their sample."""

    id: str
    sample_id: str | None
    metadata: dict[str, Any]
    provenance: JobProvenance

    @classmethod
    def of(cls, job: Job) -> "JobReport":
        return cls(
            job.problems,
            job.counts.skipped,
            job.notes,
            [job.provenance.model],
            id=job.id,
            sample_id=job.sample_id,
            metadata=job.metadata,
            provenance=job.provenance,
        )


class JobList(Struct, frozen=True):
    jobs: list[Job]  # the newest first
    next_page_token: str  # empty after the last page


class RowQuery(Struct, frozen=True):
    """One page of a job's rows or proteins."""

    offset: int = 0
    limit: int = 100
    sort: str | None = None
    descending: bool = False
    filter: str = ""
    called_only: bool = False


class Page(NamedTuple):
    total: int  # that pass the filters
    offset: int
    items: pl.DataFrame

    @property
    def next_offset(self) -> int | None:
        end = self.offset + len(self.items)
        return end if end < self.total else None
