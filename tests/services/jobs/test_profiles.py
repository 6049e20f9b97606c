"""Jobs whose model needs PSI-BLAST."""

import os
from contextlib import closing

import pytest
from polars.testing import assert_frame_equal

from lysite import errors
from lysite.evolution.blast_database import build_database
from lysite.evolution.opening import open_profiles
from tests.bundles import tiny_bundle
from tests.evolution.stand_in import StandIn, has_ended
from tests.services.jobs.rig import SMALL
from tests.support import random_protein, require_tool, wait_until


def test_a_job_records_its_blast_database_and_cancelling_ends_its_search(sqlite_rig, tmp_path, monkeypatch):
    psiblast = require_tool("psiblast")
    database = build_database([("relative", SMALL.split()[-1][:250])], tmp_path / "relatives").path
    with closing(open_profiles(database, None, 1)) as profiles:
        tiny_bundle(profiles=profiles).save(sqlite_rig.bundle_path)
    with pytest.raises(errors.SetupError, match="needs PSI-BLAST profiles"):
        sqlite_rig.gateway().jobs().submit(SMALL, model="tiny")

    stand_in = StandIn(tmp_path / "bin", psiblast)
    stand_in.does('real "$@"', profiles.setup.blast_version)
    monkeypatch.setenv("PATH", str(stand_in.folder), prepend=os.pathsep)
    jobs = sqlite_rig.gateway(with_runner=True, database=database).jobs("grpc")
    job = jobs.submit(SMALL, model="tiny")
    assert job.provenance.blast == profiles.setup
    assert_frame_equal(jobs.results(job, timeout=180), sqlite_rig.expected(SMALL, database=database))

    stand_in.does("hang", profiles.setup.blast_version)
    job = jobs.submit(random_protein(200, seed=5), "ecoli", model="tiny")
    search = stand_in.hung_process()
    jobs.cancel(job)
    wait_until(lambda: has_ended(search), "the search to end")
