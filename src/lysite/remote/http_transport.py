"""Reaches a server by HTTP."""

import ssl
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import msgspec
import numpy as np
from msgspec.structs import asdict

from lysite.errors import DeadlineError, LysiteError, ServerError, UnavailableError, UsageError
from lysite.evolution.source import Profile
from lysite.formats.results import Report, Results
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Options
from lysite.remote.query import PIECE_BYTES, Document, Submission
from lysite.remote.result_stream import CHUNKS_FORMAT, CHUNKS_MEDIA_TYPE, results_of, unframed
from lysite.remote.statuses import Failure
from lysite.remote.transport import Connection, NamedProfile

_CONNECT_SECONDS = 10
_DEFAULTS = Options()


def form_of(submission: Submission, **extra_fields: Any) -> dict[str, Any]:
    """The arguments with which httpx sends a submission as a multipart form."""
    query, input, proteins = submission
    # Each part of a form is slow to write and to parse, so defaults are left unsaid.
    chosen = {
        name: value for name, value in asdict(query.options).items() if value != getattr(_DEFAULTS, name)
    }
    fields = {"model": query.model, **chosen, **extra_fields}
    fields["modification"] = list(fields.pop("modifications", ()))
    documents = {"file": input, "proteins": proteins}
    return {
        "data": {name: value for name, value in fields.items() if value is not None},
        "files": {field: _part(document) for field, document in documents.items() if document},
    }


def _part(document: Document) -> tuple[str, Any, str]:
    return document.name, document.rewound(), "application/octet-stream"


def _trust(connection: Connection) -> ssl.SSLContext | bool:
    if urlsplit(connection.url).scheme == "http":
        return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # never used, and the public roots are slow to load
    try:
        return ssl.create_default_context(cafile=connection.ca_file) if connection.ca_file else True
    except ssl.SSLError as error:
        raise UsageError(f"{connection.ca_file} holds no certificate in PEM format.") from error


class HttpTransport:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._http = httpx.Client(
            base_url=connection.url,
            headers=connection.credentials,
            verify=_trust(connection),
            timeout=httpx.Timeout(connection.timeout, connect=_CONNECT_SECONDS),
        )

    def call(self, method: str, path: str, **arguments: Any) -> httpx.Response:
        """`arguments` are httpx's."""
        return self._send(method, path, False, arguments)

    @contextmanager
    def results(self, method: str, path: str, **arguments: Any) -> Iterator[Results]:
        """From a route that returns rows. It is retried only until they start."""
        arguments["params"] = {**(arguments.get("params") or {}), "format": CHUNKS_FORMAT}
        with closing(self._send(method, path, True, arguments)) as response:
            self.expect(response, CHUNKS_MEDIA_TYPE)
            yield results_of(unframed(self._pieces(response)))

    def answer(self, submission: Submission) -> AbstractContextManager[Results]:
        return self.results("POST", f"/v1/{submission.query.analysis}", **form_of(submission))

    def stream_answer(self, submission: Submission) -> AbstractContextManager[Results]:
        return self.results("POST", f"/v1/{submission.query.analysis}/stream", **form_of(submission))

    def profiles(self, document: Document) -> tuple[list[NamedProfile], Report]:
        reply = self.json("POST", "/v1/profiles", files={"file": _part(document)})
        found = [
            NamedProfile(
                each["protein"],
                each["sequence"],
                Profile(np.array(each["scores"], np.int8), each["has_homologue"]),
            )
            for each in reply["profiles"]
        ]
        return found, msgspec.convert(reply, Report)

    def models(self, page_token: str) -> tuple[list[ModelInfo], str]:
        reply = self.json("GET", "/v1/models", params={"page_token": page_token})
        return msgspec.convert(reply["models"], list[ModelInfo]), reply["next_page_token"]

    def describe(self, model: str) -> ModelInfo:
        return msgspec.convert(self.json("GET", f"/v1/models/{quote(model, safe='')}"), ModelInfo)

    def close(self) -> None:
        self._http.close()

    def json(self, method: str, path: str, **arguments: Any) -> Any:
        try:
            return msgspec.json.decode(self.call(method, path, **arguments).content)
        except msgspec.DecodeError as error:
            raise self._not_lysite() from error

    def expect(self, response: httpx.Response, media_type: str) -> None:
        if response.headers.get("content-type") != media_type:
            raise self._not_lysite()

    def _send(self, method: str, path: str, stream: bool, arguments: dict[str, Any]) -> httpx.Response:
        def attempt() -> httpx.Response:
            with self._errors():
                request = self._http.build_request(method, path, **arguments)
                if int(request.headers.get("content-length", PIECE_BYTES)) < PIECE_BYTES:
                    request.read()  # or each line of a form would be a packet, and wake the server
                response = self._http.send(request, stream=stream)
                if not response.is_success:
                    response.read()
                    raise self._refusal(response)
                return response

        return self._connection.retrying(attempt)

    def _pieces(self, response: httpx.Response) -> Iterator[bytes]:
        with self._errors():
            yield from response.iter_bytes()

    def _refusal(self, response: httpx.Response) -> LysiteError:
        try:
            body = response.json()["error"]
            message, reason = body["message"], body["reason"]
        except (ValueError, LookupError, TypeError):  # a proxy's own page
            message = f"{self._connection.url} answered {response.status_code} {response.reason_phrase}."
            reason = "UNAVAILABLE" if response.status_code == httpx.codes.BAD_GATEWAY else None
        delay = response.headers.get("retry-after", "")
        return Failure.received(
            message,
            reason,
            http_status=response.status_code,
            retry_after=int(delay) if delay.isdecimal() else None,
        ).error()

    def _not_lysite(self) -> ServerError:
        return ServerError(f"{self._connection.url} answered, but not as a lysite server does.")

    @contextmanager
    def _errors(self) -> Iterator[None]:
        url = self._connection.url
        try:
            yield
        except (httpx.ReadTimeout, httpx.WriteTimeout) as error:
            raise DeadlineError(f"The deadline passed while waiting for {url}.") from error
        except httpx.RequestError as error:
            self._connection.explain_tls_failure(str(error))
            raise UnavailableError(f"Cannot reach {url}: {str(error).rstrip('.') or 'no answer'}.") from error
