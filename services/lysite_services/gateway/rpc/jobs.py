"""JobService."""

from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain

from grpc import ServicerContext
from msgspec.json import encode

from lysite.formats.results import PROBLEMS_KEPT, Chunk
from lysite.formats.writers import choose_format
from lysite.remote import job_messages
from lysite.remote.job_types import PROBLEMS_SHOWN, Job, JobDetails, RowQuery, parse_metadata
from lysite.remote.messages import report_message
from lysite.remote.query import PIECE_BYTES
from lysite.remote.rows import pack_chunk, rows_message
from lysite.v1 import jobs_pb2 as pb
from lysite.v1.jobs_pb2_grpc import JobServiceServicer
from lysite_services.gateway.access import Caller
from lysite_services.gateway.jobs.handler import Jobs
from lysite_services.gateway.jobs.intake import Intake
from lysite_services.gateway.rpc.calls import caller_of, patiently, receive_submission


class JobServicer(JobServiceServicer):
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._gateway = jobs.gateway

    def SubmitJob(
        self, request_iterator: Iterator[pb.SubmitJobRequest], context: ServicerContext
    ) -> pb.SubmitJobResponse:
        caller = self._caller(context)
        with ExitStack() as stack:
            intake = self._jobs.intake(caller, stack)
            requests = _admitted(request_iterator, intake)
            first, submission = stack.enter_context(receive_submission(requests, context, self._gateway))
            metadata = parse_metadata(first.metadata or "{}")
            details = JobDetails(
                first.sample_id or None, metadata, first.webhook or None, first.email or None
            )
            job_id = intake.submit(submission, details, first.request_id or None)
        return pb.SubmitJobResponse(job=job_messages.job_message(self._jobs.get(caller, job_id)))

    def GetJob(self, request: pb.GetJobRequest, context: ServicerContext) -> pb.GetJobResponse:
        problems = request.problems if request.HasField("problems") else PROBLEMS_SHOWN
        job = self._jobs.get(self._caller(context), request.id, problems)
        return pb.GetJobResponse(job=job_messages.job_message(job))

    def ListJobs(self, request: pb.ListJobsRequest, context: ServicerContext) -> pb.ListJobsResponse:
        caller = self._caller(context)
        state = job_messages.state_of(request.state) if request.state else None
        page = self._jobs.page(caller, state, request.sample_id, request.page_size, request.page_token)
        found = map(job_messages.job_message, page.jobs)
        return pb.ListJobsResponse(jobs=found, next_page_token=page.next_page_token)

    def CancelJob(self, request: pb.CancelJobRequest, context: ServicerContext) -> pb.CancelJobResponse:
        job = self._jobs.cancel(self._caller(context), request.id)
        return pb.CancelJobResponse(job=job_messages.job_message(job))

    def DeleteJob(self, request: pb.DeleteJobRequest, context: ServicerContext) -> pb.DeleteJobResponse:
        self._jobs.delete(self._caller(context), request.id)
        return pb.DeleteJobResponse()

    def ListJobRows(self, request: pb.ListJobRowsRequest, context: ServicerContext) -> pb.ListJobRowsResponse:
        job = self._jobs.succeeded(self._caller(context), request.id)
        query = RowQuery(
            offset=request.offset,
            limit=request.page_size or RowQuery().limit,
            sort=request.sort or None,
            descending=request.descending,
            filter=request.filter,
            called_only=request.called_only,
        )
        page = self._jobs.rows(job, query)
        return pb.ListJobRowsResponse(
            rows=rows_message([Chunk(page.items)], request.view),
            total=page.total,
            next_offset=page.next_offset,
            sample_id=job.sample_id,
            metadata=encode(job.metadata).decode(),
        )

    def StreamJobResults(
        self, request: pb.StreamJobResultsRequest, context: ServicerContext
    ) -> Iterator[pb.StreamJobResultsResponse]:
        with self._jobs.results(self._succeeded(request.id, context)) as results:
            replies = (pb.StreamJobResultsResponse(chunk=pack_chunk(chunk)) for chunk in results.chunks)
            last = pb.StreamJobResultsResponse(report=report_message(results.report))
            yield from patiently(chain(replies, [last]), context, self._gateway)

    def DownloadJobResults(
        self, request: pb.DownloadJobResultsRequest, context: ServicerContext
    ) -> Iterator[pb.DownloadJobResultsResponse]:
        with self._jobs.results(self._succeeded(request.id, context)) as results:
            replies = (
                pb.DownloadJobResultsResponse(data=data[start : start + PIECE_BYTES])
                for data in choose_format(request.format or None).render(results)
                for start in range(0, len(data), PIECE_BYTES)
            )
            yield from patiently(replies, context, self._gateway)

    def _caller(self, context: ServicerContext) -> Caller:
        return caller_of(self._gateway, context)

    def _succeeded(self, job_id: str, context: ServicerContext) -> Job:
        return self._jobs.succeeded(self._caller(context), job_id, PROBLEMS_KEPT)


def _admitted(requests: Iterator[pb.SubmitJobRequest], intake: Intake) -> Iterator[pb.SubmitJobRequest]:
    size = 0
    for number, request in enumerate(requests):
        if not number:
            intake.admit(request.request_id or None, declared_bytes=0)
        intake.expect(size := size + request.ByteSize())
        yield request
