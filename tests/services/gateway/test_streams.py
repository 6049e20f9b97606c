import json
import tracemalloc
from contextlib import ExitStack, closing

import httpx
import pytest

from lysite import Client
from lysite.errors import ServerError, UnavailableError
from lysite.remote.query import Query
from tests.services.gateway.serving import BODY, PROTEIN, proteome, serving
from tests.support import cli, wait_until

FIVE_BATCHES = proteome(900)
TINY = Query(model="tiny")


@pytest.mark.parametrize("format", ["tsv", "json"])
def test_a_stream_that_fails_breaks_the_connection_and_says_so(server, format):
    server.aggregator.fail(KeyError("/srv/secret"), after=2)
    received = bytearray()
    with server.http.stream(
        "POST", "/v1/predict/stream", params={"format": format}, json=BODY | {"fasta": FIVE_BATCHES}
    ) as response:
        assert response.status_code == 200
        with pytest.raises(httpx.RemoteProtocolError):
            for piece in response.iter_bytes():
                received += piece
    assert received.endswith(
        b"\nERROR: this result is incomplete. The server failed; its log has the cause.\n"
    )


@pytest.mark.parametrize(
    ("error", "expected"), [(UnavailableError("No stage."), UnavailableError), (KeyError(), ServerError)]
)
def test_the_client_raises_a_failure_half_way_and_repeats_no_rows(server, url, error, expected):
    server.aggregator.fail(error, after=2)
    with Client(url) as client, pytest.raises(expected, match=r"No stage|its log"):
        client.predict(FIVE_BATCHES, model="tiny")
    assert server.aggregator.batches == 3


def test_the_command_line_leaves_no_file_after_a_failure(server, url, tmp_path):
    server.aggregator.fail(UnavailableError("No stage."), after=2)
    arguments = ["--model", "tiny", "--server", url, "-o", tmp_path / "out.tsv"]
    result = cli("predict", "-", *arguments, stdin=FIVE_BATCHES)
    assert (result.exit_code, result.stderr, list(tmp_path.iterdir())) == (1, "lysite: No stage.\n", [])


def test_leaving_a_stream_stops_the_work(server, url):
    server.aggregator.hang(after=1)
    with Client(url) as client:
        with client.run(TINY, FIVE_BATCHES.encode()) as results:
            next(iter(results.chunks))
            assert 0 < results.fraction_done() < 1
            wait_until(lambda: server.aggregator.hung, "the second batch")
        assert server.aggregator.cancelled.wait(120)
    server.wait_until_idle()
    assert server.aggregator.batches == 2


@pytest.mark.parametrize("path", ["/v1/predict", "/v1/predict/stream?format=parquet"])
def test_hanging_up_before_the_first_byte_stops_the_work(server, path):
    server.aggregator.hang()
    with closing(server.send_raw(path, json.dumps(BODY | {"fasta": FIVE_BATCHES}).encode())):
        wait_until(lambda: server.aggregator.hung, "the first batch")
    assert server.aggregator.cancelled.wait(120)
    server.wait_until_idle()
    assert server.aggregator.batches == 1


def test_work_that_outlasts_the_drain_is_cancelled(model_dir):
    with ExitStack() as client, serving(model_dir) as server:
        server.aggregator.hang()
        client.enter_context(server.send_raw("/v1/predict", json.dumps(BODY).encode()))
        wait_until(lambda: server.aggregator.hung, "the first batch")
    assert server.aggregator.cancelled.is_set()
    assert server.gateway.requests.taken == 0


def test_memory_does_not_grow_with_the_input(url, tmp_path):
    """Of the client and the server together. A long header makes a large file that is quick to score."""

    def peak(megabytes):
        path = tmp_path / "large.fasta"
        path.write_text(f">p OS=Escherichia coli OX=562 {'x' * 50_000}\n{PROTEIN}\n" * 20 * megabytes)
        with Client(url) as client:
            tracemalloc.start()
            with client.run(TINY, path) as results:
                rows = sum(len(chunk.rows) for chunk in results.chunks)
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        assert rows == 2 * PROTEIN.count("K") * 20 * megabytes
        return most

    assert peak(24) < peak(4) + (10 << 20)
