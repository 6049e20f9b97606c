import gzip
import hashlib
import json
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import grpc
import pytest
import sqlalchemy as sa
from polars.testing import assert_frame_equal

import lysite
from lysite import errors
from lysite.formats.writers import FORMATS
from lysite.storage import schema
from lysite.v1 import jobs_pb2 as pb
from lysite.v1.jobs_pb2_grpc import JobServiceStub
from tests.services.jobs.rig import API_KEYS, KEYS, SMALL, model, proteome, reason
from tests.support import ROOT, cli

TABLES = ROOT / "tests" / "formats" / "tables" / "samples"
METADATA = {"plate": 2**62 + 1, "wells": ["A1", {"µL": 1.5}], "note": "a\0b"}
VARIANT = f"one K{SMALL.split()[-1].index('K') + 1}R"

both_protocols = pytest.mark.parametrize("protocol", ["http", "grpc"])


@pytest.fixture(scope="module")
def gateway(shared_rig):
    return shared_rig.gateway()


@pytest.fixture(scope="module")
def keyed(shared_rig):
    return shared_rig.gateway(api_keys=API_KEYS, anonymous=True, mail_from="lysite@example.org")


@both_protocols
def test_a_job_gives_the_rows_of_a_local_run_and_says_where_they_came_from(shared_rig, gateway, protocol):
    jobs = gateway.jobs(protocol)
    sent = gzip.compress(f"{proteome(3)}>bad\nMK?K\n".encode())
    job = jobs.submit(sent, "E. coli", model="tiny", cutoff=0.5, sample_id="S 7/µ", metadata=METADATA)
    assert (job.state, job.progress, job.counts.planned, job.started_at) == ("queued", 0, 3 * 4096 * 2, None)
    assert [problem.record for problem in job.problems] == ["bad"]
    with pytest.raises(errors.StateError, match="still queued"):
        jobs.page(job)

    shared_rig.score_all(gateway)
    with pytest.warns(errors.SkippedRecordWarning, match="bad"):
        rows, expected = jobs.results(job), shared_rig.expected(sent, species="ecoli", cutoff=0.5)
    assert_frame_equal(rows, expected, check_exact=True)
    job = jobs.status(job)
    assert job == gateway.jobs("grpc" if protocol == "http" else "http").status(job.id)
    assert (job.state, job.progress, job.sample_id, job.metadata) == ("succeeded", 1, "S 7/µ", METADATA)
    assert (job.counts.rows, job.counts.calls, job.counts.proteins) == (len(rows), rows["call"].sum(), 48)
    assert (job.options.species, job.options.cutoff) == ("ecoli", 0.5)
    assert job.created_at < job.started_at < job.finished_at
    assert job.provenance.input.sha256 == hashlib.sha256(sent).hexdigest()
    assert (job.provenance.model.hash, job.provenance.version) == (model().hash, lysite.__version__)


def test_windows_are_never_written_as_peff(shared_rig, gateway):
    window = f">unpadded\n{'AG' * 8}K{'LS' * 8}\n"
    job = gateway.jobs().submit(window, "ecoli", model="tiny", windows=True)
    shared_rig.score_all(gateway)
    local = ["predict", "-", "--windows", "-s", "ecoli", "--model", shared_rig.bundle_path]
    for command in (local, ["jobs", "results", job.id, "--server", gateway.grpc_url]):
        result = cli(*command, "-f", "peff", stdin=window)
        assert (result.exit_code, "whole proteins" in result.stderr) == (2, True)
    body = {"fasta": window, "species": "ecoli", "model": "tiny", "windows": True}
    assert "whole proteins" in gateway.http.post("/v1/predict?format=peff", json=body).text
    assert "whole proteins" in gateway.http.get(f"/v1/jobs/{job.id}/results?format=peff").text
    with grpc.insecure_channel(gateway.grpc_url.removeprefix("grpc://")) as channel:
        request = pb.DownloadJobResultsRequest(id=job.id, format="peff")
        with pytest.raises(grpc.RpcError, match="whole proteins"):
            list(JobServiceStub(channel).DownloadJobResults(request))


@pytest.mark.parametrize(
    ("table", "formats"),
    [(None, ["tsv", "csv", "parquet", "gff3", "peff"]), ("psms.mzTab", ["tsv", "gff3", "mztab"])],
)
def test_downloads_are_the_command_lines_files(shared_rig, gateway, tmp_path, table, formats):
    source, proteins = tmp_path / "in.fasta", None
    source.write_text(proteome(2))
    if table:
        source, proteins = TABLES / table, TABLES / "proteins.fasta"
    job = gateway.jobs().submit(source, "ecoli", model="tiny", proteins=proteins, sample_id='a"b')
    shared_rig.score_all(gateway)
    local = ["predict", source, "-s", "ecoli", "--model", shared_rig.bundle_path]
    for format in formats:
        cli(*local, *(["--proteins", proteins] if table else []), "-f", format, "-o", tmp_path / "out")
        response = gateway.http.get(f"/v1/jobs/{job.id}/results", params={"format": format})
        assert response.content == (tmp_path / "out").read_bytes(), format
        assert response.headers["content-disposition"].endswith(f'"lysite-a_b{FORMATS[format].suffixes[0]}"')
    with grpc.insecure_channel(gateway.grpc_url.removeprefix("grpc://")) as channel:
        request = pb.DownloadJobResultsRequest(id=job.id, format=format)
        assert (
            b"".join(each.data for each in JobServiceStub(channel).DownloadJobResults(request))
            == response.content
        )
    assert gateway.http.get(f"/v1/jobs/{job.id}/results?format=xlsx").content.startswith(b"PK")
    assert gateway.http.get(f"/v1/jobs/{job.id}/results?format=png").status_code == 400
    assert gateway.http.get(f"/v1/jobs/{job.id}/results?format=tsv&called_only=true").status_code == 400


def test_an_input_of_several_stored_parts_is_read_to_its_end(shared_rig, gateway):
    padded = f"{SMALL};{'comment ' * 150_000}\n" * 3 + SMALL
    job = gateway.jobs().submit(padded, model="tiny")
    assert job.counts.planned == 4 * len(shared_rig.expected(SMALL))
    shared_rig.score_all(gateway)
    assert len(gateway.jobs().results(job)) == job.counts.planned


def test_json_results_carry_the_sample(shared_rig, gateway):
    response = gateway.post(sample_id="S1", metadata=METADATA)
    assert response.status_code == 202
    shared_rig.score_all(gateway)
    for query in ("", "?format=json"):
        found = gateway.http.get(f"{response.headers['location']}/results{query}").json()
        assert (found["sample_id"], found["metadata"]) == ("S1", METADATA)
        assert found["sites"] == shared_rig.expected(SMALL).to_dicts()


@pytest.mark.parametrize("table", [f"{VARIANT}\n", VARIANT, [VARIANT]], ids=["text", "one", "list"])
def test_a_job_can_score_variants(shared_rig, gateway, table):
    jobs = gateway.jobs("grpc")
    job = jobs.submit(table, model="tiny", proteins=SMALL, kind="variants")
    shared_rig.score_all(gateway)
    rows = jobs.results(job)
    assert "lost" in rows["effect"]
    assert_frame_equal(rows, lysite.variants(table, proteins=SMALL, model=shared_rig.bundle_path))


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"species": "yeti"}, 400, "no species"),
        ({"modification": "malonylation"}, 400, "no task"),
        ({"model": "../tiny"}, 404, "no model"),
        ({"fasta": ">no_species\nMKAAK\n"}, 400, "--species"),
        ({"fasta": ""}, 422, "empty"),
        ({"kind": "explain"}, 400, "kind"),
        ({"sample_id": "a\nb"}, 400, "one line"),
        ({"metadata": [1]}, 400, "metadata"),
        ({"metadata": {"a": "x" * 17_000}}, 400, "16,384 bytes"),
        ({"metadata": json.loads('{"a":' * 30 + "1" + "}" * 30)}, 400, "nested"),
        ({"webhook": "http://127.0.0.1/hook"}, 403, "no webhooks"),
        ({"email": "ada@example.org"}, 403, "no mail"),
        ({"headers": {"Idempotency-Key": "k" * 256}}, 400, "idempotency key"),
    ],
)
def test_a_wrong_request_is_refused_at_once_and_leaves_nothing(gateway, fields, status, words):
    before = gateway.http.get("/v1/jobs").json()
    response = gateway.post(**fields)
    assert response.status_code == status
    assert words in response.json()["error"]["message"]
    assert gateway.http.get("/v1/jobs").json() == before


@both_protocols
def test_a_sample_id_in_another_encoding_is_a_wrong_call(gateway, protocol):
    with pytest.raises(errors.UsageError, match="UTF-8"):
        gateway.jobs(protocol).submit(SMALL, model="tiny", sample_id="caf\udce9")  # as Latin-1 in a shell


def test_twenty_concurrent_submissions_with_one_key_make_one_job(shared_rig, gateway):
    replicas, together = [gateway, shared_rig.gateway()], Barrier(20)

    def submit(number, **fields):
        fields = {"sample_id": "once", "metadata": {"a": 1, "b": 2}, **fields}
        return replicas[number % 2].post(headers={"Idempotency-Key": "run-1"}, **fields)

    def submit_together(number):
        together.wait()
        return submit(number)

    with ThreadPoolExecutor(20) as pool:
        responses = list(pool.map(submit_together, range(20)))
    assert [response.status_code for response in responses] == [202] * 20
    (job,) = gateway.jobs().list(sample_id="once")
    assert {response.json()["id"] for response in responses} == {job.id}

    assert submit(0, metadata={"b": 2, "a": 1}).json()["id"] == job.id
    repeat = {"model": "tiny", "sample_id": "once", "metadata": {"a": 1, "b": 2}, "idempotency_key": "run-1"}
    assert gateway.jobs("grpc").submit(SMALL, **repeat).id == job.id
    for change in ({"fasta": SMALL + SMALL}, {"cutoff": 0.5}, {"metadata": {}}, {"sample_id": "twice"}):
        assert reason(submit(0, **change)) == (409, "CONFLICT")


@both_protocols
def test_one_key_cannot_see_anothers_jobs(shared_rig, keyed, protocol):
    ada, bo, stranger = (keyed.jobs(protocol, key) for key in (KEYS["ada"], KEYS["bo"], None))
    job = ada.submit(SMALL, model="tiny", idempotency_key=protocol)
    shared_rig.score_all(keyed)
    for other in (bo, stranger):
        for call in (other.status, other.results, other.page, other.cancel, other.delete):
            with pytest.raises(errors.NotFoundError):
                call(job.id)
    for path in ("results?format=tsv", "proteins"):
        assert keyed.http.get(f"/v1/jobs/{job.id}/{path}").status_code == 404
    assert bo.submit(SMALL, model="tiny", idempotency_key=protocol).id != job.id
    assert job.id not in [each.id for each in bo.list()]
    assert next(ada.list()).state == "succeeded"


def test_strangers_get_no_list_and_no_mail(keyed):
    job = keyed.post().json()
    assert keyed.http.get(f"/v1/jobs/{job['id']}").status_code == 200
    assert reason(keyed.http.get("/v1/jobs")) == (403, "FORBIDDEN")
    assert reason(keyed.post(email="ada@example.org")) == (403, "FORBIDDEN")
    for headers, offered in (({}, False), ({"Authorization": f"Bearer {KEYS['ada']}"}, True)):
        features = keyed.http.get("/v1/jobs/features", headers=headers).json()
        assert (features["email"], features["listing"]) == (offered, offered)


@both_protocols
def test_jobs_are_listed_cancelled_and_deleted(shared_rig, gateway, protocol):
    jobs = gateway.jobs(protocol)
    done = jobs.submit(SMALL, model="tiny", sample_id=protocol)
    shared_rig.score_all(gateway)
    cancelled, queued = (jobs.submit(SMALL, model="tiny", sample_id=protocol) for _ in range(2))
    assert jobs.cancel(cancelled).state == jobs.cancel(cancelled).state == "cancelled"
    with pytest.raises(errors.StateError, match="already succeeded"):
        jobs.cancel(done)
    with pytest.raises(errors.StateError, match="was cancelled"):
        jobs.results(cancelled)
    assert [job.id for job in jobs.list(sample_id=protocol)] == [queued.id, cancelled.id, done.id]
    assert [job.id for job in jobs.list("cancelled", protocol)] == [cancelled.id]

    wanted = {"sample_id": protocol, "page_size": 2}
    first = gateway.http.get("/v1/jobs", params=wanted).json()
    last = gateway.http.get("/v1/jobs", params={**wanted, "page_token": first["next_page_token"]}).json()
    assert ([job["id"] for job in last["jobs"]], last["next_page_token"]) == ([done.id], "")
    assert gateway.http.get("/v1/jobs?page_token=x").status_code == 400

    for job in (done, cancelled, queued):
        jobs.delete(job)
    assert not list(jobs.list(sample_id=protocol))
    with gateway.host.database.connect() as connection:
        for table in (table for table in schema.metadata.sorted_tables if "job" in table.c):
            assert not {done.id, queued.id} & set(connection.scalars(sa.select(table.c.job)))


def test_every_skipped_record_can_be_named(shared_rig, gateway):
    job = gateway.post(SMALL + ">bad\n?\n" * 150).json()
    shared_rig.score_all(gateway)
    assert (len(job["problems"]), job["counts"]["skipped"]) == (100, 150)
    with gateway.jobs("grpc").stream(job["id"]) as results:
        assert len(results.report.problems) == 150
