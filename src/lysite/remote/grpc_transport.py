"""Reaches a server by gRPC."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, islice
from typing import Any
from urllib.parse import urlsplit

import grpc
import numpy as np

from lysite.evolution.source import Profile
from lysite.formats.results import Report, Results
from lysite.models.info import ModelInfo
from lysite.remote import messages
from lysite.remote.grpc_errors import from_rpc_error
from lysite.remote.query import Document, Submission
from lysite.remote.result_stream import results_of
from lysite.remote.rows import unpack_chunk
from lysite.remote.transport import Connection, NamedProfile
from lysite.v1 import prediction_pb2 as prediction
from lysite.v1.common_pb2 import ROW_VIEW_ARROW
from lysite.v1.prediction_pb2_grpc import PredictionServiceStub

_OPTIONS = [
    ("grpc.max_receive_message_length", -1),
    ("grpc.keepalive_time_ms", 60_000),  # ends the wait for a server that vanished without a word
    # gRPC would otherwise wait up to two minutes before trying a restarted server again.
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
]


class GrpcTransport:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        url = urlsplit(connection.url)
        target = f"dns:///{url.netloc}"
        if url.scheme == "grpcs":
            roots = connection.ca_file.read_bytes() if connection.ca_file else None
            self.channel = grpc.secure_channel(target, grpc.ssl_channel_credentials(roots), _OPTIONS)
        else:
            self.channel = grpc.insecure_channel(target, _OPTIONS)
        self._stub = PredictionServiceStub(self.channel)

    def call(self, method: Callable[..., Any], request: Any) -> Any:
        """For a call that uploads, `request` is a function that returns the messages afresh."""
        return self._connection.retrying(lambda: self._start(method, request))

    @contextmanager
    def stream(self, method: Callable[..., Any], request: Any) -> Iterator[Iterator[Any]]:
        """As `call`, for many replies. It is retried only until the first."""

        def attempt() -> tuple[Any, Iterator[Any]]:
            call = self._start(method, request)
            replies = self._replies(call)
            return call, chain(list(islice(replies, 1)), replies)

        call, replies = self._connection.retrying(attempt)
        try:
            yield replies
        finally:
            call.cancel()

    def answer(self, submission: Submission) -> nullcontext[Results]:
        query, input, proteins = submission
        methods: dict[str, tuple[Any, Any]] = {
            "predict": (self._stub.Predict, prediction.PredictRequest),
            "variants": (self._stub.ScoreVariants, prediction.ScoreVariantsRequest),
            "explain": (self._stub.Explain, prediction.ExplainRequest),
        }
        method, request_type = methods[query.analysis]
        request = request_type(
            input=messages.document_message(input),
            model=query.model,
            options=messages.options_message(query.options),
            view=ROW_VIEW_ARROW,
            **({"proteins": messages.document_message(proteins)} if proteins else {}),
        )
        reply = self.call(method, request)
        return nullcontext(Results(map(unpack_chunk, reply.rows.chunks), messages.report_of(reply.report)))

    @contextmanager
    def stream_answer(self, submission: Submission) -> Iterator[Results]:
        def requests() -> Iterator[prediction.StreamPredictRequest]:
            query = submission.query
            yield prediction.StreamPredictRequest(
                analysis=messages.ANALYSES[query.analysis],
                model=query.model,
                options=messages.options_message(query.options),
            )
            for upload in messages.upload_messages(submission):
                yield prediction.StreamPredictRequest(upload=upload)

        with self.stream(self._stub.StreamPredict, requests) as replies:
            yield results_of(replies)

    def profiles(self, document: Document) -> tuple[list[NamedProfile], Report]:
        request = prediction.ComputeProfilesRequest(input=messages.document_message(document))
        reply = self.call(self._stub.ComputeProfiles, request)
        found = [
            NamedProfile(
                each.protein,
                each.sequence,
                Profile(np.array(each.scores, np.int8).reshape(len(each.sequence), -1), each.has_homologue),
            )
            for each in reply.profiles
        ]
        return found, messages.report_of(reply.report)

    def models(self, page_token: str) -> tuple[list[ModelInfo], str]:
        reply = self.call(self._stub.ListModels, prediction.ListModelsRequest(page_token=page_token))
        return list(map(messages.model_of, reply.models)), reply.next_page_token

    def describe(self, model: str) -> ModelInfo:
        return messages.model_of(self.call(self._stub.GetModel, prediction.GetModelRequest(name=model)).model)

    def close(self) -> None:
        self.channel.close()

    def _start(self, method: Callable[..., Any], request: Any) -> Any:
        with self._errors():
            return method(
                request() if callable(request) else request,
                metadata=tuple(self._connection.credentials.items()),
                timeout=self._connection.timeout,
            )

    def _replies(self, call: Any) -> Iterator[Any]:
        with self._errors():
            yield from call

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            self._connection.explain_tls_failure(error.details() or "")
            raise from_rpc_error(error, self._connection.url) from error
