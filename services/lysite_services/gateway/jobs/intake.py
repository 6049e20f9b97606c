"""Accepts a job: everything that can be refused is refused here, while the caller is still listening."""

import hashlib
from collections.abc import Generator, Iterable
from contextlib import ExitStack, closing, suppress
from typing import NamedTuple

import msgspec
import sqlalchemy as sa

from lysite import __version__
from lysite.errors import LimitError, NotFoundError, OverloadedError, UnavailableError, UsageError
from lysite.formats.results import ModelUsed, Report
from lysite.models.info import ModelInfo
from lysite.pipeline.work import Work
from lysite.remote.job_types import FileUsed, JobDetails, JobProvenance, check_idempotency_key
from lysite.remote.query import Document, Submission
from lysite_services.gateway.access import Caller
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.jobs.details import check_details
from lysite_services.jobs.queues import queue_for
from lysite_services.jobs.settings import JobSettings
from lysite_services.jobs.store import admission
from lysite_services.jobs.store.bundles import pin_bundle
from lysite_services.jobs.store.documents import StoredRequest

# What the quota sets aside for each row until the real size is known.
_BYTES_A_ROW = 64


class _Size(NamedTuple):
    rows: int
    bytes: int
    report: Report


class Intake:
    """One submission. It holds a request's slot on `slots`, and a stream's too once it proves large."""

    def __init__(
        self, gateway: Gateway, engine: sa.Engine, settings: JobSettings, caller: Caller, slots: ExitStack
    ) -> None:
        self._gateway = gateway
        self._engine = engine
        self._settings = settings
        self._caller = caller
        self._slots = slots
        self._is_large = False
        slots.enter_context(gateway.requests.slot())

    def admit(self, idempotency_key: str | None, declared_bytes: int) -> None:
        """Before the upload is read. A repeat needs no room, since it stores nothing."""
        check_idempotency_key(idempotency_key)
        try:
            self._check_room(declared_bytes)
        except (LimitError, OverloadedError):
            if admission.job_of_key(self._engine, self._caller.name, idempotency_key) is None:
                raise

    def expect(self, size: int | None) -> None:
        """Tell it how large the upload is so far, or that this is unknown."""
        if not self._is_large and (size is None or size > self._gateway.request_limits.bytes):
            self._slots.enter_context(self._gateway.streams.slot())
            self._is_large = True

    def submit(self, submission: Submission, details: JobDetails, idempotency_key: str | None) -> str:
        """The id of the new job, or of the one that this repeats."""
        check_details(details, self._caller, self._settings)
        files = _used(submission.input), _used(submission.proteins) if submission.proteins else None
        request = [submission.query, details, [file and file.sha256 for file in files]]
        identity = admission.Identity(self._caller.name, idempotency_key, _hash_of(request))
        if job_id := admission.find_repeat(self._engine, identity):
            return job_id
        try:
            job = self._prepare(submission, details, *files)
            return admission.insert_job(self._engine, self._settings, identity, job)
        except (sa.exc.IntegrityError, LimitError, OverloadedError):
            # A twin may have got in meanwhile, taking the key and perhaps the last of the quota.
            if job_id := admission.find_repeat(self._engine, identity):
                return job_id
            raise

    def _prepare(
        self, submission: Submission, details: JobDetails, input: FileUsed, proteins: FileUsed | None
    ) -> admission.NewJob:
        query, aggregator = submission.query, self._gateway.aggregator
        if query.analysis == "explain":
            raise UsageError("A job predicts or scores variants. Ask for explanations directly.")
        model = self._gateway.describe(query.model)
        try:
            pin_bundle(self._engine, model.hash, aggregator.bundle)
        except NotFoundError as error:
            raise UnavailableError("The model is being replaced; try again shortly.") from error
        if model.needs_profiles:
            aggregator.count_new_searches([])  # refuses if the server has no profiles
        size = self._measure(submission, model)
        provenance = JobProvenance(
            version=__version__,
            model=ModelUsed(model.name, model.hash, model.provenance.recipe),
            blast=model.provenance.profiles,  # the evolution stage searches no other database for it
            max_residues=self._gateway.settings.max_residues,
            input=input,
            proteins=proteins,
        )
        documents = {"input": submission.input, "proteins": submission.proteins}
        return admission.NewJob(
            request=StoredRequest(query.analysis, query.options, details.metadata, provenance),
            details=details,
            files={name: document.pieces() for name, document in documents.items() if document},
            report=size.report,
            rows=size.rows,
            expected_bytes=size.bytes,
            queue=queue_for(size.rows, model.needs_profiles),
        )

    def _measure(self, submission: Submission, model: ModelInfo) -> _Size:
        """Plans the whole job without scoring it. Even a small upload may unpack to a large one."""
        gateway = self._gateway
        quick, bulk = gateway.request_limits, gateway.bulk_limits
        if not self._is_large:
            report = Report()
            quick = quick._replace(bytes=min(quick.bytes, bulk.bytes), rows=min(quick.rows, bulk.rows))
            with (
                suppress(LimitError),
                gateway.plan(submission, model, quick, report) as plan,
            ):
                return self._add_up(plan, submission.size, report)
            self.expect(None)
        report = Report()
        with closing(self._bulk_plan(submission, model, report)) as plan:
            return self._add_up(plan, submission.size, report)

    def _bulk_plan(self, submission: Submission, model: ModelInfo, report: Report) -> Generator[Work]:
        """As a generator, so that the advice goes on the plan's limits and not on the quota's."""
        bulk = self._gateway.bulk_limits
        with bulk.advising(), self._gateway.plan(submission, model, bulk, report) as plan:
            yield from plan

    def _add_up(self, plan: Iterable[Work], size: int, report: Report) -> _Size:
        rows, room = 0, self._check_room(size)
        for work in plan:
            rows += work.rows
            size += work.rows * _BYTES_A_ROW + sum(map(len, work.sequences))
            if size > room:
                room = self._check_room(size)
        return _Size(rows, size, report)

    def _check_room(self, size: int) -> int:
        return admission.check_room(self._engine, self._settings, self._caller.name, size)


def _used(document: Document) -> FileUsed:
    checksum = hashlib.sha256()
    for piece in document.pieces():
        checksum.update(piece)
    return FileUsed(document.name, document.size, checksum.hexdigest())


def _hash_of(request: object) -> str:
    """Blind to the order of members, and to options that a later release adds and the caller leaves unset."""
    query, details, checksums = msgspec.to_builtins(request)
    query["options"] = {name: value for name, value in query["options"].items() if value is not None}
    return hashlib.sha256(msgspec.json.encode([query, details, checksums], order="sorted")).hexdigest()
