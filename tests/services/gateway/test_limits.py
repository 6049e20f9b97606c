import gzip
import json
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import pytest
from prometheus_client import REGISTRY

from lysite import Client
from lysite.errors import LimitError, OverloadedError
from lysite.remote.grpc_errors import from_rpc_error
from lysite.v1.prediction_pb2 import PredictRequest, StreamPredictRequest
from lysite_services.gateway.limits import Patience
from lysite_services.gateway.settings import GatewaySettings
from tests.services.gateway.serving import BODY, FASTA, PROTEIN, proteome, refusal, serving
from tests.support import wait_until

REQUEST_BYTES, STREAM_BYTES = 200_000, 1_000_000
ROWS_EACH = 2 * PROTEIN.count("K")
BOMB = gzip.compress(b">a\n" + b"A" * (30 << 20))


@pytest.fixture(scope="module")
def server_options():
    return {
        "max_request_bytes": REQUEST_BYTES,
        "max_request_rows": 10 * ROWS_EACH,
        "max_job_bytes": STREAM_BYTES,
        "max_job_rows": 500 * ROWS_EACH,
        "max_in_flight": 2,
        "max_streams": 1,
    }


def padded(size):
    return FASTA.ljust(size, "\n").encode()


@pytest.mark.parametrize(
    ("path", "limit", "advice"),
    [("/v1/predict", REQUEST_BYTES, "/v1/jobs"), ("/v1/predict/stream", STREAM_BYTES, "Split")],
)
def test_bytes_are_limited_after_decompression(server, path, limit, advice):
    def upload(content):
        return server.http.post(path, data={"model": "tiny"}, files={"file": ("a", content)})

    large = json.dumps(BODY | {"fasta": "A" * 2 * limit}).encode()
    headers = {"content-type": "application/json"}
    for response in (
        upload(padded(limit + 1)),
        upload(BOMB),
        server.http.post(path, content=iter([large]), headers=headers),
        server.http.post(path, content=gzip.compress(large), headers=headers | {"content-encoding": "gzip"}),
    ):
        status, message = refusal(response)
        assert (status, f"{limit:,} bytes" in message, advice in message) == (413, True, True)
    assert server.aggregator.batches == 0
    assert upload(padded(limit)).status_code == 200


def test_a_declared_size_is_refused_before_the_body_is_sent(server):
    with closing(server.send_raw("/v1/predict", b"", length=1 << 40)) as connection:
        assert connection.recv(100).startswith(b"HTTP/1.1 413")


@pytest.mark.parametrize(("path", "most"), [("/v1/predict", 10), ("/v1/predict/stream", 500)])
def test_rows_are_counted_before_any_is_scored(server, path, most):
    status, message = refusal(server.http.post(path, json=BODY | {"fasta": proteome(most + 1)}))
    assert (status, "rows" in message, server.aggregator.batches) == (413, True, 0)
    assert (
        len(server.http.post(path, json=BODY | {"fasta": proteome(most)}).json()["sites"]) == most * ROWS_EACH
    )


@pytest.mark.parametrize("content", [padded(REQUEST_BYTES + 1), BOMB, proteome(11).encode()], ids=len)
def test_grpc_points_to_jobs_and_streams(server, content):
    with pytest.raises(grpc.RpcError) as raised:
        server.stub.Predict(PredictRequest(input={"data": content}, model="tiny"))
    assert raised.value.code() is grpc.StatusCode.RESOURCE_EXHAUSTED
    assert "job" in raised.value.details()
    assert "StreamPredict" in raised.value.details()


def test_an_endless_grpc_upload_is_refused(server):
    endless = iter(lambda: StreamPredictRequest(upload={"input": {"data": b"A" * 100_000}}), None)
    with pytest.raises(grpc.RpcError) as raised:
        next(server.stub.StreamPredict(endless))
    assert isinstance(from_rpc_error(raised.value, "it"), LimitError)


def test_the_client_streams_what_one_request_cannot_hold(url):
    with Client(url) as client:
        assert len(client.predict(proteome(11), model="tiny")) == 11 * ROWS_EACH
        with pytest.raises(LimitError, match="Split"):
            client.predict(padded(3 * STREAM_BYTES), model="tiny")


def test_overload_is_refused_with_a_time_and_the_client_waits(server, url, monkeypatch):
    server.aggregator.hang()
    with ThreadPoolExecutor() as pool, Client(url, retry_seconds=0) as hasty, Client(url) as patient:
        held = [pool.submit(hasty.predict, FASTA, model="tiny") for _ in range(2)]
        wait_until(lambda: server.aggregator.hung == 2, "both slots to be taken")
        response = server.http.post("/v1/predict", json=BODY)
        assert (refusal(response)[0], response.headers["retry-after"]) == (429, "1")
        assert server.http.get("/healthz").status_code == 200
        with pytest.raises(OverloadedError) as raised:
            hasty.predict(FASTA, model="tiny")
        assert raised.value.retry_after == 1

        waits = []

        def sleep(seconds):
            waits.append(seconds)
            server.aggregator.released.set()
            server.wait_until_idle()

        monkeypatch.setattr("tenacity.nap.time", type("Clock", (), {"sleep": staticmethod(sleep)}))
        assert patient.predict(FASTA, model="tiny").equals(held[0].result())
        assert len(waits) == 1
        assert waits[0] >= 1


def test_overload_is_counted_apart_from_passing_a_limit(server, url):
    def refused():
        return REGISTRY.get_sample_value("lysite_requests_refused_total")

    before = refused()
    with Client(url, retry_seconds=0) as client:
        with pytest.raises(LimitError):
            client.predict(proteome(501), model="tiny")
        server.wait_until_idle()
        with server.gateway.requests.slot(), server.gateway.requests.slot(), pytest.raises(OverloadedError):
            client.predict(FASTA, model="tiny")
    assert before is not None
    wait_until(lambda: refused() > before, "the refusal to be counted")
    assert refused() == before + 1


def test_streams_leave_the_slots_of_small_requests_alone(server):
    with server.gateway.streams.slot():
        assert refusal(server.http.post("/v1/predict/stream", json=BODY))[0] == 429
        assert server.http.post("/v1/predict", json=BODY).status_code == 200


def test_patience_is_earned_back_only_by_moving_bytes():
    patience = Patience(GatewaySettings(client_timeout=10, client_min_rate=100))
    patience.spend(4, 100_000)
    assert patience.seconds_for(0) == 10
    for _ in range(4):
        patience.spend(3, 100)
    assert (patience.seconds_for(0), patience.seconds_for(500)) == (2, 7)


class TestSlowClients:
    @pytest.fixture(scope="class")
    @classmethod
    def strict(cls, model_dir):
        with serving(model_dir, client_timeout=1, client_min_rate=10 << 20) as served:
            yield served

    def test_one_that_trickles_its_body(self, strict):
        with closing(strict.send_raw("/v1/predict", b"{", length=100_000)) as connection:
            while not select.select([connection], [], [], 0.2)[0]:
                connection.send(b" ")
            assert connection.recv(100).startswith(b"HTTP/1.1 408")
        strict.wait_until_idle()

    @pytest.mark.parametrize("path", ["/v1/predict", "/v1/predict/stream"])
    def test_one_that_never_reads(self, strict, path):
        body = json.dumps(BODY | {"fasta": proteome(1000)}).encode()
        with closing(strict.send_raw(path, body)) as connection:
            assert connection.recv(100).startswith(b"HTTP/1.1 200")
            strict.wait_until_idle()
            assert b'"problems"' not in b"".join(iter(lambda: connection.recv(1 << 20), b""))

    def test_one_that_stops_uploading_by_grpc(self, strict):
        done = threading.Event()

        def requests():
            yield StreamPredictRequest(model="tiny", upload={"input": {"text": FASTA}})
            done.wait(120)

        with pytest.raises(grpc.RpcError) as raised:
            next(strict.stub.StreamPredict(requests()))
        done.set()
        assert raised.value.code() is grpc.StatusCode.CANCELLED
        strict.wait_until_idle()

    def test_one_that_never_reads_by_grpc(self, strict):
        small_window = [("grpc.http2.bdp_probe", 0), ("grpc.use_local_subchannel_pool", 1)]
        with grpc.insecure_channel(strict.url("grpc").removeprefix("grpc://"), small_window) as channel:
            request = StreamPredictRequest(model="tiny", upload={"input": {"text": proteome(2000)}})
            replies = type(strict.stub)(channel).StreamPredict(iter([request]))
            next(replies)
            strict.wait_until_idle()
            with pytest.raises(grpc.RpcError):
                list(replies)
