import gzip
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from lysite import errors
from tests.services.jobs.rig import API_KEYS, KEYS, SMALL, Rig, proteome, reason
from tests.system.cluster import spare_port


def test_unfinished_jobs_are_bounded_for_each_key(rig):
    gateway = rig.gateway(max_queued_jobs=3, api_keys=API_KEYS)
    ada, bo = ({"Authorization": f"Bearer {key}"} for key in KEYS.values())

    def submit(number):
        return gateway.post(headers={**ada, "Idempotency-Key": str(number)})

    with ThreadPoolExecutor(8) as pool:
        responses = list(pool.map(submit, range(8)))
    statuses = [response.status_code for response in responses]
    assert sorted(statuses) == [202] * 3 + [429] * 5
    assert int(responses[statuses.index(429)].headers["retry-after"]) > 0
    assert submit(statuses.index(202)).status_code == 202, "a repeat needs no room"
    assert gateway.post(headers=bo).status_code == 202
    rig.score_all(gateway)
    assert submit(8).status_code == 202


def test_stored_bytes_are_bounded_until_jobs_are_deleted(rig):
    gateway = rig.gateway(max_stored_bytes=650_000)
    jobs = gateway.jobs("grpc")
    first = jobs.submit(proteome(1), model="tiny")
    for _ in ("while its results are an estimate", "once they are stored"):
        with pytest.raises(errors.LimitError, match="quota of 650,000"):
            jobs.submit(proteome(1), model="tiny")
        rig.score_all(gateway)
    jobs.delete(first)
    assert jobs.submit(proteome(1), model="tiny").state == "queued"


def test_size_and_rows_are_bounded(sqlite_rig):
    limits = {"max_job_bytes": 100_000, "max_job_rows": 10_000, "max_request_rows": 100}
    gateway = sqlite_rig.gateway(**limits)
    for protocol in ("http", "grpc"):
        jobs = gateway.jobs(protocol)
        for source in (SMALL.encode() + b"\n" * 200_000, gzip.compress(SMALL.encode() + b"\n" * 2_000_000)):
            with pytest.raises(errors.LimitError, match="100,000 bytes"):
                jobs.submit(source, model="tiny")
        with pytest.raises(errors.LimitError, match=r"10,000 rows\. Split"):
            jobs.submit(proteome(2), model="tiny")
    assert jobs.submit(proteome(1), model="tiny").counts.planned == 8192


@pytest.mark.parametrize("limit", ["max_job_bytes", "max_stored_bytes"])
def test_a_body_that_cannot_fit_is_refused_unread(sqlite_rig, limit):
    gateway = sqlite_rig.gateway(**{limit: 100_000})
    head = "POST /v1/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000"
    with socket.create_connection(("127.0.0.1", gateway.host.settings.http_port), timeout=120) as connection:
        connection.sendall(f"{head}\r\n\r\n".encode())
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_full_database_refuses_cleanly_and_keeps_what_it_accepted(sqlite_rig):
    gateway = sqlite_rig.gateway()
    accepted = gateway.post().json()["id"]

    def fill(connection, *_):
        connection.execute("PRAGMA max_page_count = 1")  # which stands for its present size

    engine = gateway.host.database
    sa.event.listen(engine, "checkout", fill)
    response = gateway.post(proteome(3))
    assert reason(response) == (503, "UNAVAILABLE")
    assert "retry-after" in response.headers
    assert [job.id for job in gateway.jobs().list()] == [accepted]
    sa.event.remove(engine, "checkout", fill)
    engine.dispose()
    assert gateway.post(proteome(3)).status_code == 202


def test_without_its_database_a_gateway_predicts_and_does_not_name_it(tmp_path):
    with Rig(f"postgresql://lysite@127.0.0.1:{spare_port()}/private_name", tmp_path) as rig:
        gateway = rig.gateway()
        response = gateway.post()
        assert reason(response) == (503, "UNAVAILABLE")
        assert "private_name" not in response.text
        assert gateway.http.post("/v1/predict", json={"fasta": SMALL, "model": "tiny"}).status_code == 200


def test_nor_does_an_all_in_one_server_that_looks_there_for_a_model(tmp_path):
    with Rig(f"postgresql://lysite@127.0.0.1:{spare_port()}/private_name", tmp_path) as rig:
        response = rig.gateway(with_runner=True).http.get(f"/v1/models/{'0' * 64}")
        assert "private_name" not in response.text
        assert reason(response) == (404, "NOT_FOUND")
