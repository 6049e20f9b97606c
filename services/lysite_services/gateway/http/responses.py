"""Sends results in any format, and stops the work when the client hangs up."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import chain
from typing import TypeVar
from urllib.parse import quote

import msgspec
from anyio import CapacityLimiter, from_thread, to_thread
from starlette.responses import Response
from starlette.types import Message, Receive, Scope, Send

from lysite.concurrency import current_cancellation
from lysite.errors import SlowClientError
from lysite.formats.results import Results
from lysite.formats.writers import FORMATS
from lysite.remote.result_stream import CHUNKS_FORMAT, CHUNKS_MEDIA_TYPE, framed, result_messages
from lysite.remote.statuses import Failure
from lysite.v1.prediction_pb2 import StreamPredictResponse

Result = TypeVar("Result")

SKIPPED_HEADER = "Lysite-Skipped"


def json_response(value: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(msgspec.json.encode(value) + b"\n", status, headers, "application/json")


async def work_for_client(receive: Receive, work: Callable[[], Result]) -> Result:
    """Run `work` on a thread, and cancel it if the client leaves. The body must have been read."""

    async def watch() -> None:
        with suppress(SlowClientError):
            while (await receive())["type"] != "http.disconnect":
                pass
        cancellation.cancel()

    cancellation = current_cancellation()
    watcher = asyncio.create_task(watch())
    # Slots bound these threads. Under the shared limit, long work could starve the quick routes.
    working = asyncio.create_task(to_thread.run_sync(work, limiter=CapacityLimiter(1)))
    try:
        # Awaited directly, anyio would hold back a cancellation until the thread had finished.
        return await asyncio.shield(working)
    except asyncio.CancelledError:
        cancellation.cancel()
        await asyncio.gather(working, return_exceptions=True)
        raise
    finally:
        watcher.cancel()


class ResultResponse(Response):
    """`open_results` is entered on a thread. With `whole`, nothing is sent until all is ready."""

    def __init__(
        self,
        open_results: Callable[[], AbstractContextManager[Results]],
        format: str,
        filename: str | None = None,
        *,
        whole: bool = False,
    ) -> None:
        media_type = CHUNKS_MEDIA_TYPE if format == CHUNKS_FORMAT else FORMATS[format].media_type
        super().__init__(media_type=media_type)
        del self.headers["content-length"]
        self.headers["Cache-Control"] = "no-store"
        # Reports and pictures hold users' text; they must not run as a page of this site.
        self.headers["Content-Security-Policy"] = "sandbox allow-scripts allow-downloads"
        if filename:
            self.headers["Content-Disposition"] = f'attachment; filename="{quote(filename, safe="")}"'
        self._open_results = open_results
        self._format = format
        self._whole = whole

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if self._whole:
            self.body = await work_for_client(receive, self._render_whole)
            self.headers["Content-Length"] = str(len(self.body))
            await super().__call__(scope, receive, send)
        else:
            await work_for_client(receive, partial(self._stream, send))
            await send({"type": "http.response.body"})

    def _render(self, results: Results) -> Iterator[bytes]:
        if self._format == CHUNKS_FORMAT:
            return map(framed, result_messages(results))
        return FORMATS[self._format].render(results)

    def _render_whole(self) -> bytes:
        with self._open_results() as results:
            body = b"".join(self._render(results))
            self.headers[SKIPPED_HEADER] = str(results.report.skipped)
            return body

    def _stream(self, send: Send) -> None:
        async def deliver(message: Message) -> None:
            await send(message)

        def emit(piece: bytes) -> None:
            from_thread.run(deliver, {"type": "http.response.body", "body": piece, "more_body": True})

        with self._open_results() as results:
            pieces = self._render(results)
            first = next(pieces, b"")  # a failure up to here can still have its own status
            self.headers[SKIPPED_HEADER] = str(results.report.skipped)
            from_thread.run(
                deliver, {"type": "http.response.start", "status": 200, "headers": self.raw_headers}
            )
            try:
                for piece in chain([first], pieces):
                    current_cancellation().check()
                    emit(piece)
            except SlowClientError:
                raise
            except Exception as error:
                emit(self._last_words(Failure.of(error)))
                raise

    def _last_words(self, failure: Failure) -> bytes:
        """The connection breaks next. These mark the file too, for whoever ignores that."""
        if self._format == CHUNKS_FORMAT:
            return framed(StreamPredictResponse(failure=failure.status().SerializeToString()))
        return f"\nERROR: this result is incomplete. {failure.message}\n".encode(errors="replace")
