"""What the public gRPC methods share: keys, uploads, and an end to waiting for slow clients."""

import math
import threading
import time
from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from lysite.errors import UsageError
from lysite.remote.messages import content_of, query_of
from lysite.remote.query import INPUT_NAME, PROTEINS_NAME, Document, Submission, spool
from lysite_services.gateway.access import Caller
from lysite_services.gateway.handler import Gateway
from lysite_services.gateway.limits import Patience, check_size

Reply = TypeVar("Reply", bound=Message)

_SECONDS_BETWEEN_LOOKS = 0.25


def caller_of(gateway: Gateway, context: grpc.ServicerContext) -> Caller:
    authorization = dict(context.invocation_metadata()).get("authorization")
    return gateway.access.identify(None if authorization is None else str(authorization))


@contextmanager
def receive_submission(
    requests: Iterator[Any], context: grpc.ServicerContext, gateway: Gateway
) -> Iterator[tuple[Any, Submission]]:
    """The first message, and the whole upload. The messages have `upload`, `model` and `options`."""
    documents: dict[str, Document] = {}
    size, promised, max_bytes = 0, None, gateway.bulk_limits.bytes
    with ExitStack() as stack:
        messages = stack.enter_context(closing(_promptly(requests, context, gateway)))
        if (first := next(messages, None)) is None:
            raise UsageError("The stream has no messages.")
        query = query_of(first)
        with gateway.bulk_limits.advising():
            for message in chain([first], messages):
                if message.upload.HasField("total_bytes"):
                    check_size(promised := message.upload.total_bytes, max_bytes)
                for field, name in (("input", INPUT_NAME), ("proteins", PROTEINS_NAME)):
                    if message.upload.HasField(field):
                        piece = getattr(message.upload, field)
                        if field not in documents:
                            documents[field] = Document(piece.name or name, stack.enter_context(spool()))
                        size += documents[field].content.write(content_of(piece))
                        check_size(size, max_bytes)
        # gRPC can report a caller that hung up as one that finished sending.
        if promised not in (None, size) or not context.is_active():
            raise UsageError(f"The upload ended after {size:,} bytes, which is not its whole size.")
        if "input" not in documents:
            raise UsageError("The stream has no input: send FASTA or a table in `upload.input`.")
        yield first, Submission(query, documents["input"], documents.get("proteins"))


def patiently(replies: Iterable[Reply], context: grpc.ServicerContext, gateway: Gateway) -> Iterator[Reply]:
    """Ends the call if the client reads too slowly."""
    patience = Patience(gateway.own_settings)
    with closing(_Watchdog(context)) as watchdog:
        for reply in replies:
            size, started = reply.ByteSize(), time.monotonic()
            with watchdog.allowing(patience.seconds_for(size)):
                yield reply
            patience.spend(time.monotonic() - started, size)


def _promptly(requests: Iterator[Any], context: grpc.ServicerContext, gateway: Gateway) -> Generator[Any]:
    patience = Patience(gateway.own_settings)
    with closing(_Watchdog(context)) as watchdog:
        while True:
            started = time.monotonic()
            with watchdog.allowing(patience.seconds_for(0)):
                message = next(requests, None)
            if message is None:
                return
            patience.spend(time.monotonic() - started, message.ByteSize())
            yield message


class _Watchdog:
    """Cancelling is the only way to wake a thread that gRPC has blocked on a client."""

    def __init__(self, context: grpc.ServicerContext) -> None:
        self._context = context
        self._deadline = math.inf
        self._closed = threading.Event()
        threading.Thread(target=self._watch, name="lysite-watchdog", daemon=True).start()

    @contextmanager
    def allowing(self, seconds: float) -> Iterator[None]:
        self._deadline = time.monotonic() + seconds
        try:
            yield
        finally:
            self._deadline = math.inf

    def close(self) -> None:
        self._closed.set()

    def _watch(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS) and self._context.is_active():
            if time.monotonic() > self._deadline:
                self._context.cancel()
