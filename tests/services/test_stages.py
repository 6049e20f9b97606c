"""The internal roles and their clients, against the same stages in one process."""

import numpy as np
import pytest
from prometheus_client import REGISTRY

from lysite.errors import InputError, NotFoundError, SetupError, UsageError
from lysite.models.store import ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.stages import MOST_SITES, MemberId
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import AggregatorServiceStub
from lysite_services.classifier.client import RemoteClassifier
from lysite_services.evolution.client import RemoteEvolution
from lysite_services.windowing.client import RemoteWindowing
from tests.bundles import TRAINED_ON, tiny_bundle
from tests.services.hosts import Hosts, address
from tests.support import random_protein

TASKS = [Task("acetylation", "ecoli"), Task("succinylation", "ecoli")]
SITES = SiteBatch.lysines(Proteins.pack([random_protein(200), TRAINED_ON]))
FEATURES = np.zeros((2, 21), np.float32)


@pytest.fixture(scope="module", autouse=True)
def no_built_in_models(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("lysite.models.store.BUILT_IN", tmp_path_factory.mktemp("built-in"))
        yield


@pytest.fixture(scope="module")
def workers():
    """Their model folders are empty, as they are of a new version when an upgrade begins."""
    with Hosts() as hosts:
        yield {
            "windowing_address": address(hosts.run("windowing")),
            "evolution_address": address(hosts.run("evolution")),
            "classifier_address": address(hosts.run("classifier", ["logistic"])),
        }


@pytest.fixture(scope="module")
def versions():
    return [tiny_bundle(seed=seed, tasks=TASKS) for seed in (1, 2)]


@pytest.fixture
def aggregator_with(hosts, workers, tmp_path):
    def run(bundle):
        ModelStore(tmp_path / bundle.hash).install(bundle, "tiny")
        return address(hosts.run("aggregator", model_dir=tmp_path / bundle.hash, **workers))

    return run


def assert_scores_as(aggregator, bundle, sites=SITES):
    store = ModelStore()
    store.add(bundle)
    expected = LocalAggregator.in_process(store).score(bundle.hash, TASKS, sites)
    for found, wanted in zip(aggregator.score(bundle.hash, TASKS, sites), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_remote_scores_are_the_local_ones_to_the_bit(hosts, aggregator_with, versions):
    bundle = versions[0]
    aggregator = hosts.open(aggregator_address=aggregator_with(bundle)).aggregator
    assert aggregator.models() == [aggregator.describe("tiny")] == [ModelStore().add(bundle).info]
    assert aggregator.bundle(bundle.hash).data == bundle.data
    assert_scores_as(aggregator, bundle)
    assert_scores_as(aggregator, bundle, SiteBatch.centres(["A" * 10 + "K" + "_" * 10]))
    assert_scores_as(aggregator, bundle, SiteBatch.lysines(Proteins.pack(["AK" * MOST_SITES])))


def test_a_wide_model_goes_out_in_smaller_calls(hosts, aggregator_with, versions, monkeypatch):
    monkeypatch.setattr("lysite_services.aggregator.stage._MOST_BYTES_A_CALL", 1000 * FEATURES[0].nbytes)
    aggregator = hosts.open(aggregator_address=aggregator_with(versions[0])).aggregator
    assert_scores_as(aggregator, versions[0])
    labels = {"stage": "windowing", "kind": "", "model": "tiny"}
    calls = REGISTRY.get_sample_value("lysite_stage_seconds_count", labels)
    sites = SiteBatch.lysines(Proteins.pack([random_protein(25_000, seed) for seed in (1, 2)]))
    assert_scores_as(aggregator, versions[0], sites)
    assert REGISTRY.get_sample_value("lysite_stage_seconds_count", labels) == calls + 3


def test_during_an_upgrade_every_replica_scores_with_the_version_that_was_named(
    hosts, aggregator_with, versions
):
    aggregator = hosts.open(aggregator_address=",".join(map(aggregator_with, versions))).aggregator
    described = set()
    while len(described) < 2:
        described.add(aggregator.describe("tiny").hash)
    for bundle in versions:
        for _ in versions:
            assert_scores_as(aggregator, bundle)


def test_a_version_that_is_installed_nowhere_is_supplied_by_the_caller(hosts, aggregator_with, versions):
    pinned = tiny_bundle(seed=3, tasks=TASKS)
    host = hosts.open("jobs", aggregator_address=aggregator_with(versions[0]))
    with pytest.raises(NotFoundError):
        host.aggregator.score(pinned.hash, TASKS, SITES)
    host.fetch_bundles_with({pinned.hash: pinned}.get)
    assert host.aggregator.describe(pinned.hash).hash == pinned.hash
    assert_scores_as(host.aggregator, pinned)
    assert host.aggregator.describe("tiny").hash == versions[0].hash


def test_a_bundle_cannot_pass_for_another(hosts, aggregator_with, versions):
    replicas = hosts.open().connect("aggregator", aggregator_with(versions[0]), AggregatorServiceStub)
    model = pb.StageModel(reference=versions[0].hash, bundle=versions[1].data, bundle_name="tiny")
    with pytest.raises(InputError, match="not the one"):
        replicas.call(lambda stub: stub.Score, pb.AggregatorServiceScoreRequest(model=model))


def test_the_aggregator_refuses_what_it_cannot_score(hosts, aggregator_with, versions):
    aggregator = hosts.open(aggregator_address=aggregator_with(versions[0])).aggregator
    for name in ("other", "../tiny", "\ud800"):
        with pytest.raises(NotFoundError):
            aggregator.describe(name)
    with pytest.raises(InputError, match="by its hash"):
        aggregator.score("tiny", TASKS, SITES)
    with pytest.raises(InputError, match="needs tasks"):
        aggregator.score(versions[0].hash, [], SITES)
    with pytest.raises(UsageError, match="no task for acetylation in human"):
        aggregator.score(versions[0].hash, [Task("acetylation", "human")], SITES)
    for call in (aggregator.profiles, aggregator.count_new_searches):
        with pytest.raises(SetupError, match="BLAST database"):
            call(["MK"])


def test_workers_refuse_places_that_the_model_lacks(hosts, workers, versions):
    host = hosts.open("aggregator")
    model = host.store.add(versions[0]).bundle.hash
    with pytest.raises(InputError, match="no such feature set"):
        RemoteWindowing(host, workers["windowing_address"]).encode(model, 9, SITES)
    with pytest.raises(InputError, match="no columns from evolution"):
        RemoteEvolution(host, workers["evolution_address"]).encode(model, 0, SITES)
    classifier = RemoteClassifier(host, workers["classifier_address"], "logistic")
    for members in ([], [MemberId(2, 0)], [MemberId(0, 1)], [MemberId(0, 0)] * 2):
        with pytest.raises(InputError, match="member"):
            classifier.score(model, members, FEATURES)
    with pytest.raises(InputError, match="columns"):
        classifier.score(model, [MemberId(0, 0)], FEATURES[:, :5])
    with pytest.raises(SetupError, match="asked for logistic serves only svm"):
        other_kind = RemoteClassifier(host, address(hosts.run("classifier", ["svm"])), "logistic")
        other_kind.score(model, [MemberId(0, 0)], FEATURES)


def test_missing_or_misspelt_addresses_stop_the_start(hosts):
    with pytest.raises(UsageError, match="LYSITE_AGGREGATOR_ADDRESS"):
        _ = hosts.open("gateway").aggregator
    with pytest.raises(UsageError, match="no kind is 'lgbm'"):
        hosts.run("aggregator", classifier_addresses={"lgbm": "127.0.0.1:1"})


def test_metrics_count_each_stage_and_the_spread_of_scores(hosts, tmp_path, versions):
    ModelStore(tmp_path).install(versions[0], "counted")
    scores = hosts.run("aggregator", model_dir=tmp_path).aggregator.score(versions[0].hash, TASKS, SITES)

    def value(name, **labels):
        return REGISTRY.get_sample_value(name, {"model": "counted", **labels})

    for stage, kind in [("windowing", ""), ("classifier", "logistic"), ("aggregator", "")]:
        assert value("lysite_stage_seconds_count", stage=stage, kind=kind) == 1
        assert value("lysite_stage_sites_total", stage=stage, kind=kind) == len(SITES)
    task, probabilities = TASKS[1]._asdict(), scores.probability[:, 1]
    assert value("lysite_sites_scored_total", **task) == len(SITES)
    assert (
        0 < value("lysite_probability_bucket", le="0.5", **task) == (probabilities <= 0.5).sum() < len(SITES)
    )
    assert value("lysite_probability_sum", **task) == pytest.approx(probabilities.sum())
