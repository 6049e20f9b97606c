"""The routes under /v1/jobs."""

import re
from contextlib import ExitStack
from functools import partial
from typing import Annotated, Any

import msgspec
from anyio import to_thread
from fastapi import APIRouter, Header, Query, Request, Response

from lysite.formats.results import PROBLEMS_KEPT, Chunk
from lysite.formats.writers import FORMATS
from lysite.remote.job_types import PROBLEMS_SHOWN, Job, JobDetails, JobList, Page, RowQuery
from lysite.remote.query import Submission
from lysite.remote.rows import PAGE_MEDIA_TYPE, rows_message
from lysite.v1.common_pb2 import ROW_VIEW_ARROW
from lysite.v1.jobs_pb2 import ListJobRowsResponse
from lysite_services.gateway.http.bodies import read_body
from lysite_services.gateway.http.callers import CallerOf
from lysite_services.gateway.http.job_schemas import (
    JobFields,
    ListParameters,
    ProteinPage,
    ProteinParameters,
    RowPage,
    RowParameters,
)
from lysite_services.gateway.http.openapi import body_docs, result_docs, struct_docs
from lysite_services.gateway.http.responses import ResultResponse, json_response, work_for_client
from lysite_services.gateway.http.schemas import Result
from lysite_services.gateway.jobs.handler import JobFeatures, Jobs
from lysite_services.gateway.limits import check_size

_KEY = "Sent again with the same request, it returns the same job; with another, 409."


def routes(jobs: Jobs) -> APIRouter:
    router = APIRouter(prefix="/v1/jobs", tags=["jobs"])
    limits = jobs.gateway.bulk_limits

    @router.post(
        "",
        status_code=202,
        openapi_extra=body_docs(JobFields),
        responses={202: struct_docs(Job, "The job, once it is safely stored.")[200]},
    )
    async def submit_job(
        request: Request,
        caller: CallerOf,
        idempotency_key: Annotated[str | None, Header(description=_KEY)] = None,
    ) -> Response:
        """Check the whole input, store it, and score it in the background."""
        declared = int(length) if (length := request.headers.get("content-length")) else None
        with ExitStack() as stack:
            with limits.advising():
                check_size(declared or 0, limits.bytes)
            intake = await to_thread.run_sync(jobs.intake, caller, stack)
            intake.expect(None if "content-encoding" in request.headers else declared)
            await to_thread.run_sync(intake.admit, idempotency_key, declared or 0)
            with limits.advising():
                fields, input, proteins = await read_body(request, JobFields, limits.bytes, stack)
            submission = Submission(fields.query(fields.kind), input, proteins)
            details = JobDetails(fields.sample_id, fields.metadata, fields.webhook, fields.email)
            job = await work_for_client(
                request.receive, lambda: jobs.get(caller, intake.submit(submission, details, idempotency_key))
            )
        return _reply(job, 202, Location=f"/v1/jobs/{job.id}")

    @router.get("", responses=struct_docs(JobList, "The newest first."))
    def list_jobs(caller: CallerOf, given: Annotated[ListParameters, Query()]) -> Response:
        """The jobs of this key."""
        return _reply(jobs.page(caller, given.state, given.sample_id, given.page_size, given.page_token))

    @router.get("/features", responses=struct_docs(JobFeatures, "As they apply to this caller."))
    def get_job_features(caller: CallerOf) -> Response:
        """Whether this server sends mail and webhooks, and how long it keeps results."""
        return _reply(jobs.features(caller))

    @router.get("/{id}", responses=struct_docs(Job, "The job as it stands."))
    def get_job(
        caller: CallerOf,
        id: str,
        problems: Annotated[
            int, Query(ge=0, le=PROBLEMS_KEPT, description="How many skipped records to name.")
        ] = PROBLEMS_SHOWN,
    ) -> Response:
        """A job's state and progress."""
        return _reply(jobs.get(caller, id, problems))

    @router.post("/{id}/cancel", responses=struct_docs(Job, "The job, now cancelled."))
    def cancel_job(caller: CallerOf, id: str) -> Response:
        """Stop a job. One that has succeeded or failed gives 409."""
        return _reply(jobs.cancel(caller, id))

    @router.delete("/{id}", status_code=204)
    def delete_job(caller: CallerOf, id: str) -> None:
        """Remove a job in any state, with its input and results."""
        jobs.delete(caller, id)

    @router.get("/{id}/results", responses={200: result_docs()[200] | {"model": RowPage | Result}})
    def get_job_results(
        request: Request, caller: CallerOf, id: str, given: Annotated[RowParameters, Query()]
    ) -> Response:
        """With `format`, all the rows as a file; without, one page. 409 until the job has succeeded."""
        if given.format:
            job = jobs.succeeded(caller, id, PROBLEMS_KEPT)
            return ResultResponse(partial(jobs.results, job), given.format, _filename(job, given.format))
        job = jobs.succeeded(caller, id)
        page = jobs.rows(job, RowQuery(**given.model_dump(exclude={"format"})))
        if request.headers.get("accept") == PAGE_MEDIA_TYPE:
            return _packed_page(page)
        return _page(
            page, "sites", columns=page.items.columns, sample_id=job.sample_id, metadata=job.metadata
        )

    @router.get("/{id}/proteins", responses={200: {"model": ProteinPage}})
    def get_job_proteins(caller: CallerOf, id: str, given: Annotated[ProteinParameters, Query()]) -> Response:
        """A page of the proteins, each with its sequence and scored sites."""
        return _page(jobs.proteins(jobs.succeeded(caller, id), RowQuery(**given.model_dump())), "proteins")

    return router


def _reply(value: object, status: int = 200, **headers: str) -> Response:
    return json_response(value, status, {"Cache-Control": "no-store", **headers})


def _page(page: Page, name: str, **more: Any) -> Response:
    place = {"total": page.total, "offset": page.offset, "next_offset": page.next_offset}
    return _reply({**place, **more, name: msgspec.Raw(page.items.write_json())})


def _packed_page(page: Page) -> Response:
    reply = ListJobRowsResponse(total=page.total, rows=rows_message([Chunk(page.items)], ROW_VIEW_ARROW))
    return Response(reply.SerializeToString(), 200, {"Cache-Control": "no-store"}, PAGE_MEDIA_TYPE)


def _filename(job: Job, format: str) -> str | None:
    if format not in FORMATS:
        return None
    stem = re.sub(r"[^\w.-]+", "_", job.sample_id or job.id[:8], flags=re.ASCII)[:100]
    return f"lysite-{stem}{FORMATS[format].suffixes[0]}"
