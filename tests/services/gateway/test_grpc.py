import grpc
import pytest
from google.protobuf.json_format import MessageToDict
from google.rpc.error_details_pb2 import ErrorInfo
from grpc_status import rpc_status

import lysite
from lysite.remote.result_stream import results_of
from lysite.v1.prediction_pb2 import ListModelsRequest, PredictRequest, StreamPredictRequest
from tests.services.gateway.serving import FASTA
from tests.support import ROOT

SAMPLES = ROOT / "tests" / "formats" / "tables" / "samples"


def test_sites_are_readable(server):
    reply = server.stub.Predict(PredictRequest(input={"text": FASTA}, model="tiny"))
    expected = lysite.predict(FASTA, model="tiny")
    assert reply.rows.columns == expected.columns
    assert [MessageToDict(site, preserving_proto_field_name=True) for site in reply.rows.sites] == [
        {name: value for name, value in row.items() if value is not None} for row in expected.to_dicts()
    ]


def test_a_tables_rows_are_readable_with_their_own_columns(server):
    table, proteins = SAMPLES / "Acetyl (K)Sites.txt", SAMPLES / "proteins.fasta"
    request = PredictRequest(
        input={"data": table.read_bytes()},
        proteins={"data": proteins.read_bytes()},
        model="tiny",
        options={"species": "ecoli"},
    )
    rows = server.stub.Predict(request).rows
    expected = lysite.predict(table, "ecoli", proteins=proteins, model="tiny")
    assert (rows.columns, list(map(MessageToDict, rows.table))) == (expected.columns, expected.to_dicts())


def test_an_upload_may_be_cut_anywhere(server):
    pieces = [FASTA[start : start + 7] for start in range(0, len(FASTA), 7)]
    requests = [StreamPredictRequest(model="tiny", upload={"input": {"text": piece}}) for piece in pieces]
    frame = results_of(server.stub.StreamPredict(iter(requests))).frame()
    assert frame.equals(lysite.predict(FASTA, model="tiny"))


@pytest.mark.parametrize(
    ("requests", "words"),
    [
        ([], "no messages"),
        ([StreamPredictRequest(model="tiny")], "no input"),
        ([StreamPredictRequest(analysis=9)], "analysis"),
        ([StreamPredictRequest(upload={"input": {"text": FASTA}, "total_bytes": 9999})], "whole size"),
    ],
)
def test_a_wrong_stream_is_refused(server, requests, words):
    with pytest.raises(grpc.RpcError) as raised:
        list(server.stub.StreamPredict(iter(requests)))
    assert raised.value.code() is grpc.StatusCode.INVALID_ARGUMENT
    assert words in raised.value.details()


@pytest.mark.parametrize(
    ("fields", "code", "reason"),
    [
        ({"input": None}, "INVALID_ARGUMENT", "UNREADABLE_INPUT"),
        ({"options": {"cutoff": float("nan")}}, "INVALID_ARGUMENT", "INVALID_REQUEST"),
        ({"options": {"species": "\u00e9a" * 20_000}}, "INVALID_ARGUMENT", "INVALID_REQUEST"),
        ({"view": 9}, "INVALID_ARGUMENT", "INVALID_REQUEST"),
        ({"model": "../tiny"}, "NOT_FOUND", "NOT_FOUND"),
    ],
)
def test_errors_carry_a_reason(server, fields, code, reason):
    with pytest.raises(grpc.RpcError) as raised:
        server.stub.Predict(PredictRequest(**{"input": {"text": FASTA}, "model": "tiny"} | fields))
    info = ErrorInfo()
    rpc_status.from_call(raised.value).details[0].Unpack(info)
    assert (raised.value.code().name, info.reason, info.domain) == (code, reason, "lysite")


def test_a_deadline_stops_the_work(server):
    server.aggregator.hang()
    with pytest.raises(grpc.RpcError) as raised:
        server.stub.Predict(PredictRequest(input={"text": FASTA}, model="tiny"), timeout=1)
    assert raised.value.code() is grpc.StatusCode.DEADLINE_EXCEEDED
    server.wait_until_idle()


def test_models_come_in_pages(server):
    first = server.stub.ListModels(ListModelsRequest(page_size=1))
    rest = server.stub.ListModels(ListModelsRequest(page_token=first.next_page_token))
    assert [*first.models, *rest.models] == server.stub.ListModels(ListModelsRequest()).models
    assert (len(first.models), rest.next_page_token) == (1, "")
