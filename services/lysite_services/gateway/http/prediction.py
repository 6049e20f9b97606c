"""The routes that score, search and describe models."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from lysite.errors import UsageError
from lysite.models.info import ModelInfo
from lysite.remote.query import Analysis, Document, Submission
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite_services.gateway.handler import DEFAULT_PAGE_SIZE, Gateway
from lysite_services.gateway.http.bodies import read_body
from lysite_services.gateway.http.openapi import ModelList, body_docs, result_docs, struct_docs
from lysite_services.gateway.http.responses import ResultResponse, json_response, work_for_client
from lysite_services.gateway.http.schemas import (
    ExplainFields,
    Fields,
    PredictFields,
    Profiles,
    ResultParameters,
)

_SUMMARIES: dict[Analysis, str] = {
    "predict": "Score the lysines of proteins, or the sites of a table",
    "variants": "Score the lysines near substitutions, before and after",
    "explain": "Find the residues that drive a site's score",
}
_STREAMING = (
    "With the limits of a job. Rows are sent as they are scored. If scoring fails half-way, the body ends "
    "with a line that starts `ERROR:` and the connection is broken."
)


def routes(gateway: Gateway) -> APIRouter:
    router = APIRouter()
    for analysis in _SUMMARIES:
        for streamed in (False, True):
            _add_analysis(router, gateway, analysis, streamed)

    @router.post(
        "/v1/profiles",
        tags=["profiles"],
        openapi_extra=body_docs(Fields),
        responses={200: {"model": Profiles}},
    )
    async def compute_profiles(request: Request) -> Response:
        """Each protein's PSI-BLAST profile, from the server's database."""
        with gateway.requests.slot(), ExitStack() as files:
            _, input, proteins = await read_body(request, Fields, gateway.request_limits.bytes, files)
            if proteins:
                raise UsageError("proteins: there is no such option. Send the sequences as `fasta`.")
            return await work_for_client(request.receive, partial(_profiles, gateway, input))

    @router.get("/v1/models", tags=["models"], responses=struct_docs(ModelList, "In order of name."))
    def list_models(
        page_size: Annotated[int, Query(ge=0)] = DEFAULT_PAGE_SIZE,
        page_token: Annotated[str, Query(description="`next_page_token` of the page before.")] = "",
    ) -> Response:
        """The installed models, with their tasks and held-out figures."""
        return json_response(ModelList(*gateway.models(page_size, page_token)))

    @router.get("/v1/models/{name}", tags=["models"], responses=struct_docs(ModelInfo, "The model."))
    def get_model(name: str) -> Response:
        """One model, by its name or full hash."""
        return json_response(gateway.describe(name))

    return router


def _add_analysis(router: APIRouter, gateway: Gateway, analysis: Analysis, streamed: bool) -> None:
    fields = ExplainFields if analysis == "explain" else PredictFields
    slots, allowance = (
        (gateway.streams, gateway.bulk_limits) if streamed else (gateway.requests, gateway.request_limits)
    )

    async def hold_slot() -> AsyncIterator[ExitStack]:
        """As a dependency, it lasts until the response has been sent."""
        with slots.slot(), ExitStack() as files:
            yield files

    @router.post(
        f"/v1/{analysis}" + "/stream" * streamed,
        operation_id="stream_" * streamed + analysis,
        summary=_SUMMARIES[analysis] + ", on a large input" * streamed,
        description=_STREAMING * streamed,
        tags=["streams" if streamed else "scores"],
        openapi_extra=body_docs(fields),
        responses=result_docs(),
    )
    async def analyse(
        request: Request,
        parameters: Annotated[ResultParameters, Query()],
        files: Annotated[ExitStack, Depends(hold_slot)],
    ) -> Response:
        with allowance.advising():
            given, input, proteins = await read_body(request, fields, allowance.bytes, files)
        submission = Submission(given.query(analysis), input, proteins)
        open_results = partial(gateway.stream if streamed else gateway.answer, submission)
        return ResultResponse(open_results, parameters.format, whole=not streamed)


def _profiles(gateway: Gateway, input: Document) -> Response:
    found, report = gateway.profiles(input)
    profiles = [
        {"protein": name, "sequence": sequence, "scores": scores.tolist(), "has_homologue": has_homologue}
        for name, sequence, (scores, has_homologue) in found
    ]
    reported = {"problems": report.problems, "skipped": report.skipped, "notes": report.notes}
    return json_response({"profiles": profiles, "alphabet": AMINO_ACIDS, **reported})
