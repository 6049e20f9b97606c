"""A result as a series of messages: chunks, then the report, without which it is not complete."""

from collections.abc import Iterable, Iterator
from typing import Any

from google.rpc.status_pb2 import Status

from lysite.errors import UnavailableError
from lysite.formats.results import Chunk, Report, Results
from lysite.remote.messages import report_message, report_of
from lysite.remote.rows import pack_chunk, unpack_chunk
from lysite.remote.statuses import Failure
from lysite.v1.prediction_pb2 import StreamPredictResponse

# Over HTTP, each message follows its length.
CHUNKS_FORMAT = "chunks"
CHUNKS_MEDIA_TYPE = "application/vnd.lysite.chunks"
_LENGTH_BYTES = 4


def result_messages(results: Results) -> Iterator[StreamPredictResponse]:
    for chunk in results.chunks:
        yield StreamPredictResponse(chunk=pack_chunk(chunk), fraction_done=results.fraction_done())
    yield StreamPredictResponse(report=report_message(results.report))


def results_of(messages: Iterable[Any]) -> Results:
    """From messages of any type that has the fields `chunk` and `report`."""
    report = Report()
    fraction = None

    def chunks() -> Iterator[Chunk]:
        nonlocal fraction
        complete = False
        for message in messages:
            if message.HasField("chunk"):
                fraction = getattr(message, "fraction_done", None) or None
                yield unpack_chunk(message.chunk)
            elif message.HasField("report"):
                received = report_of(message.report)
                for name in Report.__struct_fields__:
                    setattr(report, name, getattr(received, name))
                complete = True
            elif failure := getattr(message, "failure", None):
                raise Failure.from_status(Status.FromString(failure)).error()
        if not complete:
            raise UnavailableError("The server stopped before the result was complete.")

    return Results(chunks(), report, lambda: fraction)


def framed(message: StreamPredictResponse) -> bytes:
    data = message.SerializeToString()
    return len(data).to_bytes(_LENGTH_BYTES, "big") + data


def unframed(pieces: Iterable[bytes]) -> Iterator[StreamPredictResponse]:
    buffer = bytearray()
    for piece in pieces:
        buffer += piece
        while len(buffer) >= (end := _LENGTH_BYTES + int.from_bytes(buffer[:_LENGTH_BYTES], "big")):
            yield StreamPredictResponse.FromString(bytes(buffer[_LENGTH_BYTES:end]))
            del buffer[:end]
