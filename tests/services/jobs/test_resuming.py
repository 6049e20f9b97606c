import time

import pytest
import sqlalchemy as sa
from polars.exceptions import PanicException
from polars.testing import assert_frame_equal

from lysite import errors
from lysite.pipeline import records
from lysite.storage import database
from lysite_services.aggregator.stage import MeteredAggregator
from lysite_services.jobs import scoring
from lysite_services.jobs.store import bundles, checkpoints
from lysite_services.jobs.store.tasks import Attempt
from lysite_services.jobs.store.transactions import transaction
from tests.services.jobs.rig import SMALL, Rig, model, proteome

FASTA = proteome(4)


@pytest.fixture(scope="module")
def gateway(shared_rig):
    return shared_rig.gateway()


@pytest.fixture(scope="module")
def expected(shared_rig):
    return shared_rig.expected(FASTA)


@pytest.fixture
def batches(monkeypatch):
    """The size of each batch scored. `batches.then[n]` is called before batch n."""

    class Batches(list):
        def __init__(self):
            self.then = {}

    seen, score = Batches(), MeteredAggregator.score

    def watched(aggregator, model, tasks, sites):
        seen.then.pop(len(seen), lambda: None)()
        seen.append(len(sites))
        return score(aggregator, model, tasks, sites)

    monkeypatch.setattr(MeteredAggregator, "score", watched)
    return seen


def raising(error):
    def fail():
        raise error

    return fail


@pytest.fixture
def half_done(shared_rig, gateway, batches):
    job = gateway.jobs().submit(FASTA, model="tiny")
    batches.then[2] = raising(errors.UnavailableError("Cannot reach the windowing stage."))
    shared_rig.scorer(threads=1).attempt(Attempt(job.id, "score", 0))
    batches.clear()
    return gateway.jobs().status(job)


def resume(rig, job):
    rig.scorer(threads=1).attempt(Attempt(job.id, "score", 1))


def test_after_an_outage_a_job_goes_on_from_its_checkpoint(shared_rig, gateway, half_done, batches, expected):
    assert (half_done.state, half_done.progress) == ("running", 0.5)
    assert half_done.waiting == "Cannot reach the windowing stage."
    seen = []
    batches.then[1] = lambda: seen.append(gateway.jobs().status(half_done))
    resume(shared_rig, half_done)
    assert (seen[0].progress, seen[0].waiting, len(batches)) == (0.75, None, 2)
    assert_frame_equal(gateway.jobs().results(half_done), expected, check_exact=True)


@pytest.mark.parametrize("batch_sites", [1500, 6000, 100_000])
def test_a_release_that_cuts_other_pieces_loses_and_repeats_no_row(
    shared_rig, gateway, half_done, expected, monkeypatch, batch_sites
):
    monkeypatch.setattr(records, "BATCH_SITES", batch_sites)
    resume(shared_rig, half_done)
    assert_frame_equal(gateway.jobs().results(half_done), expected, check_exact=True)
    assert gateway.jobs().status(half_done).counts.rows == len(expected)


def test_an_upgrade_keeps_the_model_and_mixes_no_releases(
    shared_rig, gateway, half_done, batches, expected, monkeypatch, request
):
    for module in (scoring, checkpoints):
        monkeypatch.setattr(module, "__version__", "99.0")
    model(seed=1).save(shared_rig.bundle_path)
    request.addfinalizer(lambda: model().save(shared_rig.bundle_path))
    engine, much_later = gateway.host.database, time.time() + 2 * bundles.SPARE_SECONDS
    bundles.release_bundles(engine, much_later)
    resume(shared_rig, half_done)
    assert len(batches) == 4
    assert_frame_equal(gateway.jobs().results(half_done), expected, check_exact=True)
    assert gateway.jobs().status(half_done).provenance.version == "99.0"
    bundles.release_bundles(engine, much_later)
    assert bundles.fetch_bundle(engine, model().hash) is None


def test_a_run_that_was_taken_over_stores_nothing_more(shared_rig, gateway, half_done, batches, expected):
    batches.then[1] = lambda: checkpoints.claim_job(gateway.host.database, half_done.id)
    resume(shared_rig, half_done)
    job = gateway.jobs().status(half_done)
    assert (job.state, job.progress, job.waiting, len(batches)) == ("running", 0.75, None, 2)
    resume(shared_rig, half_done)
    assert_frame_equal(gateway.jobs().results(half_done), expected, check_exact=True)


@pytest.mark.parametrize(
    ("error", "told"),
    [
        (errors.InputError("No profile\0 for this."), "No profile for this."),
        (KeyError("MKSECRET"), "The server failed; its log has the cause."),
        (PanicException("MKSECRET"), "The server failed; its log has the cause."),
    ],
)
def test_a_lasting_fault_fails_the_job_and_keeps_no_part(
    shared_rig, gateway, half_done, batches, error, told
):
    batches.then[1] = raising(error)
    resume(shared_rig, half_done)
    job = gateway.jobs().status(half_done)
    assert (job.state, job.error, job.waiting, job.counts.rows) == ("failed", told, None, 0)
    with pytest.raises(errors.StateError, match=told):
        gateway.jobs().results(job)


def test_a_replica_that_vanishes_in_mid_transaction_loses_its_locks(postgres, tmp_path, monkeypatch):
    with Rig(postgres.new_database(), tmp_path) as rig:
        gateway = rig.gateway()
        job = gateway.jobs().submit(SMALL, model="tiny")
        scorer = rig.scorer()
        monkeypatch.setattr(database, "_IDLE_MILLISECONDS", 1000)
        with pytest.raises(errors.UnavailableError), transaction(database.open_database(rig.url)) as vanished:
            monkeypatch.undo()
            vanished.execute(sa.text("UPDATE jobs SET claim = 'vanished'"))
            scorer.attempt(Attempt(job.id, "score", 0))
        assert gateway.jobs().status(job).state == "succeeded"
