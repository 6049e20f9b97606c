"""Jobs, by gRPC."""

from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from lysite.formats.results import Results
from lysite.remote import messages
from lysite.remote.grpc_transport import GrpcTransport
from lysite.remote.job_messages import STATE_NUMBERS, job_of
from lysite.remote.job_types import Job, JobDetails, JobList, JobState, Page, RowQuery
from lysite.remote.query import Submission
from lysite.remote.result_stream import results_of
from lysite.remote.rows import unpack_chunk
from lysite.v1 import jobs_pb2 as pb
from lysite.v1.common_pb2 import ROW_VIEW_ARROW
from lysite.v1.jobs_pb2_grpc import JobServiceStub


class GrpcJobs:
    def __init__(self, transport: GrpcTransport) -> None:
        self._call = transport.call
        self._stream = transport.stream
        self._stub = JobServiceStub(transport.channel)

    def submit(self, submission: Submission, details: JobDetails, idempotency_key: str) -> Job:
        first = pb.SubmitJobRequest(
            analysis=messages.ANALYSES[submission.query.analysis],
            model=submission.query.model,
            options=messages.options_message(submission.query.options),
            request_id=idempotency_key,
            **details.as_text(),
        )

        def requests() -> Iterator[pb.SubmitJobRequest]:
            yield first
            yield from (pb.SubmitJobRequest(upload=upload) for upload in messages.upload_messages(submission))

        return job_of(self._call(self._stub.SubmitJob, requests).job)

    def get(self, job_id: str, problems: int) -> Job:
        return job_of(self._call(self._stub.GetJob, pb.GetJobRequest(id=job_id, problems=problems)).job)

    def page(self, state: JobState | None, sample_id: str | None, page_token: str) -> JobList:
        number = STATE_NUMBERS[state] if state else pb.JOB_STATE_UNSPECIFIED
        request = pb.ListJobsRequest(state=number, sample_id=sample_id or "", page_token=page_token)
        reply = self._call(self._stub.ListJobs, request)
        return JobList(list(map(job_of, reply.jobs)), reply.next_page_token)

    def cancel(self, job_id: str) -> Job:
        return job_of(self._call(self._stub.CancelJob, pb.CancelJobRequest(id=job_id)).job)

    def delete(self, job_id: str) -> None:
        self._call(self._stub.DeleteJob, pb.DeleteJobRequest(id=job_id))

    def rows(self, job_id: str, query: RowQuery) -> Page:
        fields = msgspec.to_builtins(query)
        fields["page_size"] = fields.pop("limit")
        request = pb.ListJobRowsRequest(id=job_id, view=ROW_VIEW_ARROW, **fields)
        reply = self._call(self._stub.ListJobRows, request)
        return Page(reply.total, query.offset, unpack_chunk(reply.rows.chunks[0]).rows)

    @contextmanager
    def results(self, job_id: str) -> Iterator[Results]:
        with self._stream(self._stub.StreamJobResults, pb.StreamJobResultsRequest(id=job_id)) as replies:
            yield results_of(replies)
