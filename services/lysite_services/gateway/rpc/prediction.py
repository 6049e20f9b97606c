"""PredictionService."""

from collections.abc import Iterator
from typing import Any

from grpc import ServicerContext

from lysite.remote import messages
from lysite.remote.query import PROTEINS_NAME, Analysis, Submission
from lysite.remote.result_stream import result_messages
from lysite.remote.rows import rows_message
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.v1 import prediction_pb2 as pb
from lysite.v1.prediction_pb2_grpc import PredictionServiceServicer
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.rpc.calls import caller_of, patiently, receive_submission


class PredictionServicer(PredictionServiceServicer):
    def __init__(self, gateway: Gateway) -> None:
        self._gateway = gateway

    def Predict(self, request: pb.PredictRequest, context: ServicerContext) -> pb.PredictResponse:
        return pb.PredictResponse(**self._answer("predict", request, context))

    def ScoreVariants(
        self, request: pb.ScoreVariantsRequest, context: ServicerContext
    ) -> pb.ScoreVariantsResponse:
        return pb.ScoreVariantsResponse(**self._answer("variants", request, context))

    def Explain(self, request: pb.ExplainRequest, context: ServicerContext) -> pb.ExplainResponse:
        return pb.ExplainResponse(**self._answer("explain", request, context))

    def StreamPredict(
        self, request_iterator: Iterator[pb.StreamPredictRequest], context: ServicerContext
    ) -> Iterator[pb.StreamPredictResponse]:
        gateway = self._gateway
        caller_of(gateway, context)
        with (
            gateway.streams.slot(),
            receive_submission(request_iterator, context, gateway) as (_, sent),
            gateway.stream(sent) as results,
        ):
            yield from patiently(result_messages(results), context, gateway)

    def ComputeProfiles(
        self, request: pb.ComputeProfilesRequest, context: ServicerContext
    ) -> pb.ComputeProfilesResponse:
        caller_of(self._gateway, context)
        with self._gateway.requests.slot():
            found, report = self._gateway.profiles(messages.document_of(request.input))
        profiles = [
            pb.Profile(
                protein=protein,
                sequence=sequence,
                scores=profile.scores.ravel().tolist(),
                has_homologue=profile.has_homologue,
            )
            for protein, sequence, profile in found
        ]
        return pb.ComputeProfilesResponse(
            profiles=profiles, alphabet=AMINO_ACIDS, report=messages.report_message(report)
        )

    def ListModels(self, request: pb.ListModelsRequest, context: ServicerContext) -> pb.ListModelsResponse:
        caller_of(self._gateway, context)
        models, token = self._gateway.models(request.page_size, request.page_token)
        return pb.ListModelsResponse(models=map(messages.model_message, models), next_page_token=token)

    def GetModel(self, request: pb.GetModelRequest, context: ServicerContext) -> pb.GetModelResponse:
        caller_of(self._gateway, context)
        return pb.GetModelResponse(model=messages.model_message(self._gateway.describe(request.name)))

    def _answer(self, analysis: Analysis, request: Any, context: ServicerContext) -> dict[str, Any]:
        caller_of(self._gateway, context)
        has_proteins = analysis != "explain" and request.HasField("proteins")
        submission = Submission(
            messages.query_of(request, analysis),
            messages.document_of(request.input),
            messages.document_of(request.proteins, PROTEINS_NAME) if has_proteins else None,
        )
        with self._gateway.requests.slot(), self._gateway.answer(submission) as results:
            rows = rows_message(results.chunks, request.view)
            return {"rows": rows, "report": messages.report_message(results.report)}
