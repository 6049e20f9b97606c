import polars as pl
import pytest
import xlsxwriter
from google.rpc import code_pb2

from lysite import errors
from lysite.remote.statuses import KINDS, Failure


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.reason)
def test_an_error_keeps_its_class_and_message_by_either_protocol(kind):
    failure = Failure.of(kind.error("Why."))
    by_http = Failure.received(failure.message, failure.kind.reason, http_status=failure.kind.http_status)
    for error in (Failure.from_status(failure.status()).error(), by_http.error()):
        assert (type(error), str(error)) == (kind.error, "Why.")


@pytest.mark.parametrize(
    "write",
    [
        pl.DataFrame({"a": [1]}).write_ipc,
        pl.LazyFrame({"a": [1]}).sink_parquet,
        lambda path: xlsxwriter.Workbook(path).close(),
    ],
    ids=["ipc", "parquet", "xlsx"],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_full_disk_is_worth_retrying_whichever_library_meets_it(write):
    with pytest.raises(Exception, match="No space") as raised:
        write("/dev/full")
    assert Failure.of(raised.value).kind.retryable
    assert not Failure.of(errors.InputError(f"It starts with {raised.value}")).kind.retryable


def test_the_time_to_retry_travels():
    status = Failure.of(errors.OverloadedError("Busy.", retry_after=2.5)).status()
    assert Failure.from_status(status).error().retry_after == 2.5
    assert Failure.of(errors.LimitError("Too big.")).retry_after is None


def test_a_status_from_something_else_is_read_by_its_code():
    assert type(Failure.received("", None, code=code_pb2.RESOURCE_EXHAUSTED).error()) is errors.LimitError
    assert type(Failure.received("", None, http_status=429).error()) is errors.OverloadedError
    assert type(Failure.received("", "NEWER", http_status=418).error()) is errors.ServerError
