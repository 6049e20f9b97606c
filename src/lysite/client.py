"""The Python calls that run on a server."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Self, Unpack
from urllib.parse import urlsplit

import polars as pl
from msgspec.structs import replace

from lysite.calls import Choices, announce, to_frame, to_options
from lysite.errors import LimitError, UsageError
from lysite.formats.results import Results
from lysite.formats.sources import Given, as_source, as_variant_source
from lysite.formats.text import Source
from lysite.formats.writers.heat_map import with_heat_map
from lysite.models.info import ModelInfo
from lysite.remote.jobs import Jobs
from lysite.remote.query import Query, open_document, open_submission
from lysite.remote.transport import Connection, NamedProfile, Transport

# Up to this size, one request is the quicker way, and seldom over a server's limit on rows.
_LARGEST_REQUEST_BYTES = 64 << 10


class Client:
    """A lysite server at a grpc://, grpcs://, http:// or https:// address. Threads may share one.

    `key` defaults to LYSITE_API_KEY, and `ca_file`, for a private certificate authority, to LYSITE_TLS_CA.
    `timeout` is in seconds: for a whole call by gRPC, and for each wait by HTTP. A call that a busy server
    refuses is repeated for up to `retry_seconds`. Failures are the same `lysite.errors` as in a local call.
    """

    def __init__(
        self,
        url: str,
        key: str | None = None,
        *,
        ca_file: str | Path | None = None,
        timeout: float | None = None,
        retry_seconds: float = 60,
    ) -> None:
        url = url.strip()
        key = (key or os.environ.get("LYSITE_API_KEY", "")).strip()
        if not re.fullmatch(r"[!-~]*", key):
            raise UsageError("The API key has a space or another character that no key has.")
        ca_file = ca_file or os.environ.get("LYSITE_TLS_CA")
        if ca_file and not Path(ca_file).is_file():
            raise UsageError(f"There is no certificate file {ca_file}.")
        self.uses_grpc = _scheme(url).startswith("grpc")
        connection = Connection(url, key, Path(ca_file) if ca_file else None, timeout, retry_seconds)
        self.transport: Transport
        # Each protocol's library is slow to import, and only one is needed.
        if self.uses_grpc:
            from lysite.remote.grpc_transport import GrpcTransport

            self.transport = GrpcTransport(connection)
        else:
            from lysite.remote.http_transport import HttpTransport

            self.transport = HttpTransport(connection)

    def predict(
        self,
        source: Given,
        species: str | int | None = None,
        *,
        model: str = "default",
        proteins: Given | None = None,
        **choices: Unpack[Choices],
    ) -> pl.DataFrame:
        """As `lysite.predict`, with one of the server's models."""
        query = Query("predict", str(model), to_options(species, choices))
        with self.run(query, as_source(source), None if proteins is None else as_source(proteins)) as results:
            return to_frame(results)

    def variants(
        self,
        source: Given,
        proteins: Given,
        species: str | int | None = None,
        *,
        model: str = "default",
        **choices: Unpack[Choices],
    ) -> pl.DataFrame:
        """As `lysite.variants`."""
        query = Query("variants", str(model), to_options(species, choices))
        with self.run(query, as_variant_source(source), as_source(proteins)) as results:
            return to_frame(results)

    def explain(
        self,
        source: Given,
        species: str | int | None = None,
        *,
        position: int | None = None,
        heat_map: str | Path | None = None,
        model: str = "default",
        **choices: Unpack[Choices],
    ) -> pl.DataFrame:
        """As `lysite.explain`. The heat map is drawn on this machine."""
        query = Query("explain", str(model), replace(to_options(species, choices), position=position))
        with self.run(query, as_source(source)) as results:
            return to_frame(results if heat_map is None else with_heat_map(results, Path(heat_map)))

    def profiles(self, source: Given) -> list[NamedProfile]:
        """Each protein's PSI-BLAST profile, from the server's database."""
        with open_document(as_source(source)) as document:
            found, report = self.transport.profiles(document)
        announce(report)
        return found

    def models(self) -> list[ModelInfo]:
        models, token = self.transport.models("")
        while token:
            page, token = self.transport.models(token)
            models += page
        return models

    def describe(self, model: str = "default") -> ModelInfo:
        return self.transport.describe(model)

    @contextmanager
    def run(self, query: Query, source: Source, proteins: Source | None = None) -> Iterator[Results]:
        """The results a chunk at a time, in flat memory. Leaving the block stops the server's work."""
        with ExitStack() as stack:
            submission = stack.enter_context(open_submission(query, source, proteins))
            results = None
            if submission.size <= _LARGEST_REQUEST_BYTES:
                with suppress(LimitError):  # a stream has wider limits
                    results = stack.enter_context(self.transport.answer(submission))
            yield results or stack.enter_context(self.transport.stream_answer(submission))

    @cached_property
    def jobs(self) -> Jobs:
        """Submit, follow and fetch predictions that the server keeps."""
        transport: Any = self.transport
        if self.uses_grpc:
            from lysite.remote.grpc_jobs import GrpcJobs

            return Jobs(GrpcJobs(transport))
        from lysite.remote.http_jobs import HttpJobs

        return Jobs(HttpJobs(transport))

    def close(self) -> None:
        self.transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _scheme(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.username is not None:
            raise UsageError("Give the key in LYSITE_API_KEY, not in the server's address.")
        port = parts.port or parts.scheme != "grpc"  # plain gRPC has no usual port
        if parts.scheme in ("grpc", "grpcs", "http", "https") and parts.hostname and port:
            return parts.scheme
    raise UsageError(
        f"{url!r} is not a server's address. Write grpc://HOST:PORT or http://HOST:PORT, "
        "or for TLS, grpcs:// or https://."
    )
