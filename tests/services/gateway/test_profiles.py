"""With the real psiblast, on a database of a few made-up proteins."""

import numpy as np
import pytest

from lysite import Client
from lysite.errors import LimitError
from lysite.evolution.blast_database import build_database
from lysite.models.info import ModelInfo
from tests.services.gateway.serving import BODY, refusal
from tests.support import random_protein, require_tool

KNOWN = [random_protein(80, seed) for seed in range(6)]


@pytest.fixture(scope="module")
def server_options(tmp_path_factory):
    require_tool("psiblast")
    folder = tmp_path_factory.mktemp("blast")
    database = build_database([(f"p{n}", sequence) for n, sequence in enumerate(KNOWN)], folder / "db").path
    return {"database": database, "data_dir": folder, "max_request_searches": 2}


def test_profiles_are_the_servers_own(server, url):
    sequences = {"known": KNOWN[0], "alone": random_protein(40, seed=50)}
    with Client(url) as client:
        found = client.profiles(sequences)
    assert [(each.protein, each.sequence) for each in found] == list(sequences.items())
    assert [each.profile.has_homologue for each in found] == [True, False]
    for each, expected in zip(found, server.aggregator.profiles(list(sequences.values())), strict=True):
        np.testing.assert_array_equal(each.profile.scores, expected.scores, strict=True)


def test_only_new_searches_count_against_the_limit(server):
    with Client(server.url("grpc")) as client:
        with pytest.raises(LimitError, match="3 proteins need a new PSI-BLAST search"):
            client.profiles(KNOWN[1:4])
        client.profiles(KNOWN[1:2])
        assert len(client.profiles(KNOWN[1:4])) == 3


def test_a_prediction_that_needs_many_searches_is_sent_to_jobs_and_streams(server, monkeypatch):
    monkeypatch.setattr(ModelInfo, "needs_profiles", True)
    fasta = "".join(f">p{seed}\n{random_protein(90, seed)}K\n" for seed in range(20, 23))
    body = BODY | {"fasta": fasta, "species": "ecoli"}
    status, message = refusal(server.http.post("/v1/predict", json=body))
    assert (status, "PSI-BLAST" in message, "/v1/jobs" in message) == (413, True, True)
    assert server.http.post("/v1/predict/stream", json=body).status_code == 200
