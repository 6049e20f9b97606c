"""Every release must open the databases that earlier ones wrote. Add a file to `stored/`; never remake one.

Each holds three jobs of the key `ada` on `input.fasta`: one finished with its mail unsent, one half done by a
replica that is gone, and one queued. Their model is installed nowhere else.
"""

import gzip
from pathlib import Path

import pytest

from lysite.storage.database import default_url
from tests.services.jobs.receivers import mail_server
from tests.services.jobs.rig import API_KEYS, KEYS, Rig
from tests.support import cli, wait_until
from tests.system.cluster import spare_port

STORED = Path(__file__).with_name("stored")


@pytest.mark.parametrize("name", ["jobs-0002.db.gz"])
def test_its_results_are_served_and_its_work_is_finished(tmp_path, monkeypatch, name):
    (tmp_path / "lysite.db").write_bytes(gzip.decompress((STORED / name).read_bytes()))
    monkeypatch.setenv("LYSITE_API_KEY", KEYS["ada"])
    port, sender = spare_port(), "lysite@example.org"
    with Rig(default_url(tmp_path), tmp_path) as rig, mail_server(port) as mails:
        rig.bundle_path.unlink()
        gateway = rig.gateway(api_keys=API_KEYS, mail_from=sender)
        jobs = gateway.jobs()
        queued, running, finished = jobs.list()
        assert [job.state for job in (queued, running, finished)] == ["queued", "running", "succeeded"]
        assert 0 < running.progress < 1
        request = {"sample_id": "finished", "metadata": {"plate": 7}, "email": "ada@example.org"}
        assert (
            jobs.submit(STORED / "input.fasta", model="tiny", idempotency_key="run-1", **request) == finished
        )

        rig.runner(mail_from=sender, smtp_url=f"smtp+plain://127.0.0.1:{port}")
        for job in (finished, running, queued):
            result = cli("jobs", "results", job.id, "--server", gateway.http_url)
            assert (result.exit_code, result.stdout) == (3, (STORED / "rows.tsv").read_text())
        assert wait_until(lambda: mails, "the mail")[0][0] == ["ada@example.org"]
