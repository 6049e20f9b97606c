"""One service calling another, with a servicer whose behaviour each test sets."""

import json
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import grpc
import httpx
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase
from polars.exceptions import PanicException
from prometheus_client import REGISTRY

from lysite.concurrency import Cancellation, current_cancellation, submit
from lysite.errors import (
    CancelledError,
    DeadlineError,
    OverloadedError,
    ServerError,
    SetupError,
    UnavailableError,
)
from lysite.v1 import internal_pb2 as pb
from lysite.v1 import internal_pb2_grpc as rpc
from lysite_services.runtime import replicas
from lysite_services.runtime.logs import request_id
from lysite_services.runtime.requests import request_scope
from tests.services.hosts import address, make_certificate
from tests.support import wait_until
from tests.system.cluster import spare_port


class Servicer(rpc.EvolutionServiceServicer):
    def __init__(self, behaviour):
        self._behaviour = behaviour

    def CountNewSearches(self, request, context):
        return pb.EvolutionServiceCountNewSearchesResponse(searches=self._behaviour())


class Held:
    """A behaviour that lasts until it is released or its call is cancelled."""

    def __init__(self):
        self.entered, self.released, self.cancelled = (threading.Event() for _ in range(3))

    def __call__(self):
        self.entered.set()
        with current_cancellation().interrupting(self.cancelled.set):
            wait_until(lambda: self.released.is_set() or self.cancelled.is_set(), "the call to end")
        return 7


def prepare(hosts, behaviour=lambda: 1, **settings):
    host = hosts.open("evolution", **settings)
    host.serve_grpc(rpc.add_EvolutionServiceServicer_to_server, Servicer(behaviour))
    return host


def serve(hosts, behaviour=lambda: 1, **settings):
    host = prepare(hosts, behaviour, **settings)
    host.start(own_http=False)
    return host


def caller(hosts, addresses, **settings):
    found = hosts.open(**settings).connect("evolution", addresses, rpc.EvolutionServiceStub)
    request = pb.EvolutionServiceCountNewSearchesRequest()
    return lambda *_: found.call(lambda stub: stub.CountNewSearches, request).searches


@contextmanager
def in_background(call):
    with ThreadPoolExecutor() as threads:
        yield submit(threads, call, None)


def metric(name):
    return REGISTRY.get_sample_value(name, {"target": "evolution"})


def wait_for_answer(call, wanted):
    wait_until(lambda: call() == wanted, f"replica {wanted} to answer")


def test_calls_take_turns_over_the_listed_replicas(hosts):
    call = caller(hosts, f"{address(serve(hosts, lambda: 1))}, {address(serve(hosts, lambda: 2))}")
    wait_for_answer(call, 1)
    wait_for_answer(call, 2)
    assert sorted(call() for _ in range(6)) == [1, 1, 1, 2, 2, 2]


def test_a_name_is_followed_as_its_replicas_come_and_go(hosts, monkeypatch):
    records = set()
    monkeypatch.setattr(replicas, "resolve", lambda name: set(records))
    port, held = spare_port(), Held()
    serve(hosts, held, grpc_port=port)
    serve(hosts, lambda: 2, host="127.0.0.2", grpc_port=port)
    call = caller(hosts, f"evolution:{port}", resolve_seconds=0.01, retry_seconds=60)
    with in_background(call) as under_way:
        records.add("127.0.0.1")
        assert held.entered.wait(60)
        records.add("127.0.0.2")
        wait_until(lambda: metric("lysite_replicas") == 2, "the new replica to be seen")
        held.released.set()
        assert under_way.result() == 7
        assert not held.cancelled.is_set()
    wait_for_answer(call, 2)
    records.remove("127.0.0.1")
    wait_until(lambda: {call(), call(), call()} == {2}, "the first replica to be dropped")


def test_the_last_addresses_outlast_an_outage_of_dns(hosts, monkeypatch):
    answers = [set(), set(), {"127.0.0.1"}]
    monkeypatch.setattr(replicas, "resolve", lambda name: answers.pop() if answers else set())
    call = caller(hosts, f"evolution:{serve(hosts).settings.grpc_port}", resolve_seconds=0.01)
    wait_until(lambda: not answers, "the look-ups to fail")
    assert call() == 1


def test_a_call_waits_for_a_replica_that_is_starting(hosts):
    late, earlier = prepare(hosts), metric("lysite_retries_total")
    with in_background(caller(hosts, address(late), retry_seconds=60)) as answer:
        wait_until(lambda: metric("lysite_retries_total") != earlier, "a retry")
        late.start(own_http=False)
        assert answer.result() == 1


def test_with_no_replica_the_stage_is_named_but_not_its_address(hosts):
    with pytest.raises(UnavailableError, match=r"^Cannot reach the evolution stage\.$"):
        caller(hosts, f"127.0.0.1:{spare_port()}")()


@pytest.mark.parametrize("error", [UnavailableError("Cannot reach the next."), OverloadedError("Full.", 9)])
def test_a_refusal_arrives_as_it_was_raised_and_is_not_repeated(hosts, error):
    calls = []

    def refuse():
        calls.append(error)
        raise error

    with pytest.raises(type(error)) as raised:
        caller(hosts, address(serve(hosts, refuse)), retry_seconds=60)()
    assert (raised.value.args, vars(raised.value), len(calls)) == (error.args, vars(error), 1)


def test_the_text_of_an_unexpected_error_reaches_neither_caller_nor_log(hosts, capsys):
    call = caller(hosts, address(serve(hosts, lambda: {}["MKPRIVATE"])))
    with request_scope("http", {"x-request-id": "r-1"}), pytest.raises(ServerError) as raised:
        call()
    log = capsys.readouterr().err
    assert "MKPRIVATE" not in f"{raised.value}{log}"
    [entry] = [entry for entry in map(json.loads, log.splitlines()) if entry["level"] == "error"]
    assert (entry["exception"], entry["request_id"]) == ("KeyError", "r-1")
    assert "CountNewSearches" in "".join(entry["stack"])


def test_a_panic_in_polars_is_answered(hosts):
    def panic():
        raise PanicException("in Rust")

    with Cancellation(timeout=10).active(), pytest.raises(ServerError):
        caller(hosts, address(serve(hosts, panic)))()


@pytest.mark.parametrize(("offered", "kept"), [("lims:42", True), ("two\nlines", False), ("x" * 65, False)])
def test_the_request_id_follows_the_call(hosts, offered, kept):
    seen = []
    call = caller(hosts, address(serve(hosts, lambda: seen.append(request_id.get()))))
    with request_scope("http", {"x-request-id": offered}) as request:
        call()
    assert seen == [request.id]
    assert (request.id == offered) == kept


def test_the_deadline_follows_the_call(hosts):
    call = caller(hosts, address(serve(hosts, lambda: int(current_cancellation().remaining() or 0))))
    assert call() == 0
    with Cancellation(1000).active():
        assert 500 < call() < 1100  # gRPC rounds it up
    with Cancellation(0.2).active(), pytest.raises(DeadlineError):
        caller(hosts, address(serve(hosts, Held())))()


def test_cancelling_stops_the_other_side(hosts):
    held = Held()
    call = caller(hosts, address(serve(hosts, held)))
    with Cancellation().active() as cancellation, in_background(call) as answer:
        assert held.entered.wait(60)
        cancellation.cancel()
        assert isinstance(answer.exception(), CancelledError)
    assert held.cancelled.wait(60)


@pytest.mark.parametrize("token", [None, "wrong"])
def test_the_token_is_required(hosts, token):
    server = address(serve(hosts, token="right"))
    assert caller(hosts, server, token="right")() == 1
    with pytest.raises(UnavailableError, match="LYSITE_TOKEN"):
        caller(hosts, server, token=token)()


def test_an_internal_service_will_not_leave_loopback_without_a_token(hosts):
    with pytest.raises(SetupError, match="LYSITE_TOKEN"):
        prepare(hosts, host="0.0.0.0")


def test_the_limit_on_requests_may_pass_what_grpc_can_carry(hosts):
    host = hosts.open(max_request_bytes=4 << 30)
    host.serve_grpc(rpc.add_EvolutionServiceServicer_to_server, Servicer(lambda: 1), public=True)
    host.start(own_http=False)
    assert caller(hosts, address(host))() == 1


def test_tls_checks_the_authority_and_the_name(hosts, tmp_path):
    tls = make_certificate(tmp_path / "ours", "DNS:localhost,DNS:lysite.internal")
    host = prepare(hosts, **tls)
    host.start()
    by_name, by_ip, trusted = f"localhost:{host.settings.grpc_port}", address(host), tls["tls_ca"]
    assert caller(hosts, by_name, tls_ca=trusted)() == 1
    assert caller(hosts, by_ip, tls_ca=trusted, tls_server_name="lysite.internal")() == 1
    other = make_certificate(tmp_path / "other")["tls_ca"]
    for server, authority in [(by_ip, trusted), (by_name, other), (by_name, None)]:
        with pytest.raises(UnavailableError):
            caller(hosts, server, tls_ca=authority)()
    url, verify = f"https://localhost:{host.settings.http_port}", ssl.create_default_context(cafile=trusted)
    with socket.create_connection(("127.0.0.1", host.settings.http_port)):  # a peer that says nothing
        assert httpx.get(f"{url}/readyz", verify=verify, trust_env=False, timeout=60).text == "ready\n"
    with pytest.raises(SetupError, match="matching the certificate"):
        hosts.open(tls_cert=other, tls_key=tls["tls_key"])


@pytest.mark.parametrize("port", ["http_port", "grpc_port"])
def test_a_port_in_use_is_an_error(hosts, port):
    first = prepare(hosts)
    first.start()
    with pytest.raises(SetupError, match=port.replace("_", "-")):
        prepare(hosts, **{port: getattr(first.settings, port)}).start()


def test_a_service_is_ready_only_between_warming_and_draining(hosts):
    held = Held()
    host = prepare(hosts, held, token="secret", drain_timeout=120)
    http = hosts.enter_context(
        httpx.Client(base_url=f"http://127.0.0.1:{host.settings.http_port}", trust_env=False, timeout=60)
    )
    channel = hosts.enter_context(grpc.insecure_channel(address(host), [("grpc.enable_http_proxy", 0)]))
    question = health_pb2.HealthCheckRequest(service="lysite.v1.EvolutionService")

    def probes():
        return http.get("/healthz").status_code, http.get("/readyz").status_code

    def state():
        status = health_pb2_grpc.HealthStub(channel).Check(question).status
        return *probes(), health_pb2.HealthCheckResponse.ServingStatus.Name(status)

    while_warming = []
    host.warm(lambda: while_warming.append(state()))
    host.start()
    assert (*while_warming, state()) == ((200, 503, "NOT_SERVING"), (200, 200, "SERVING"))
    assert "lysite.v1.EvolutionService" in ProtoReflectionDescriptorDatabase(channel).get_services()
    assert 'lysite_ready{role="evolution"} 1.0' in http.get("/metrics").text

    with in_background(caller(hosts, address(host), token="secret")) as answer:
        assert held.entered.wait(60)
        with in_background(host.__exit__):
            assert host.draining.wait(60)
            assert probes() == (200, 503)
            held.released.set()
            assert answer.result() == 7


def test_a_call_that_outlasts_the_drain_moves_to_another_replica(hosts):
    held = Held()
    leaving, staying = serve(hosts, held, drain_timeout=0), prepare(hosts, lambda: 2)
    with in_background(caller(hosts, f"{address(leaving)},{address(staying)}", retry_seconds=60)) as answer:
        assert held.entered.wait(60)
        staying.start(own_http=False)
        leaving.__exit__()
        assert answer.result() == 2
