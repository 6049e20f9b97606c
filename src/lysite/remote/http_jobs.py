"""Jobs, by HTTP."""

from contextlib import AbstractContextManager
from typing import Any

import msgspec

from lysite.formats.results import Results
from lysite.remote.http_transport import HttpTransport, form_of
from lysite.remote.job_types import Job, JobDetails, JobList, JobState, Page, RowQuery
from lysite.remote.query import Submission
from lysite.remote.rows import PAGE_MEDIA_TYPE, unpack_chunk
from lysite.v1.jobs_pb2 import ListJobRowsResponse

_JOBS = "/v1/jobs"


class HttpJobs:
    def __init__(self, transport: HttpTransport) -> None:
        self._transport = transport

    def submit(self, submission: Submission, details: JobDetails, idempotency_key: str) -> Job:
        form = form_of(submission, kind=submission.query.analysis, **details.as_text())
        return self._job("POST", _JOBS, headers={"Idempotency-Key": idempotency_key}, **form)

    def get(self, job_id: str, problems: int) -> Job:
        return self._job("GET", f"{_JOBS}/{job_id}", params={"problems": problems})

    def page(self, state: JobState | None, sample_id: str | None, page_token: str) -> JobList:
        wanted = _given({"state": state, "sample_id": sample_id, "page_token": page_token})
        return msgspec.convert(self._transport.json("GET", _JOBS, params=wanted), JobList)

    def cancel(self, job_id: str) -> Job:
        return self._job("POST", f"{_JOBS}/{job_id}/cancel")

    def delete(self, job_id: str) -> None:
        self._transport.call("DELETE", f"{_JOBS}/{job_id}")

    def rows(self, job_id: str, query: RowQuery) -> Page:
        wanted = _given(msgspec.to_builtins(query))
        accept = {"Accept": PAGE_MEDIA_TYPE}
        response = self._transport.call("GET", f"{_JOBS}/{job_id}/results", params=wanted, headers=accept)
        self._transport.expect(response, PAGE_MEDIA_TYPE)
        reply = ListJobRowsResponse.FromString(response.content)
        return Page(reply.total, query.offset, unpack_chunk(reply.rows.chunks[0]).rows)

    def results(self, job_id: str) -> AbstractContextManager[Results]:
        return self._transport.results("GET", f"{_JOBS}/{job_id}/results")

    def _job(self, method: str, path: str, **arguments: Any) -> Job:
        return msgspec.convert(self._transport.json(method, path, **arguments), Job)


def _given(parameters: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in parameters.items() if value is not None}
