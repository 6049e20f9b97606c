"""The command line, the manual's examples and the LIMS example, against one server."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lysite.storage.database import default_url
from lysite_services.jobs.settings import JobSettings
from tests.services.jobs.rig import SECRET, SMALL, Rig, proteome
from tests.support import ROOT, cli, require_tool, wait_until
from tests.system.cluster import spare_port

PAGE = (ROOT / "docs" / "jobs.md").read_text()


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    with Rig(default_url(folder), folder) as rig:
        rig.runner(webhook_hosts="127.0.0.1", webhook_secret=SECRET)
        yield rig


@pytest.fixture(scope="module")
def gateway(rig):
    return rig.gateway(webhook_hosts="127.0.0.1")


def examples(language, gateway):
    text = "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
    text = text.replace("http://127.0.0.1:8000", gateway.http_url).replace("examples/", f"{ROOT}/examples/")
    return text.replace("grpc://127.0.0.1:50051", gateway.grpc_url)


def test_results_are_what_predict_prints(rig, gateway, tmp_path):
    fasta, server = tmp_path / "in.fasta", ["--server", gateway.grpc_url]
    fasta.write_text(f"{SMALL}>bad\nMK?\n")
    options = ["-m", "acetylation", "--cutoff", 0.5, "--called-only"]
    submitted = cli(
        "jobs", "submit", fasta, "--model", "tiny", *options, "--sample-id", "S 1", "--wait", *server
    )
    assert (submitted.exit_code, "bad (line 4)" in submitted.stderr) == (0, True)
    job_id = submitted.stdout.strip()

    remote = cli("jobs", "results", job_id, *server)
    local = cli("predict", fasta, "--model", rig.bundle_path, *options)
    assert (remote.exit_code, remote.stdout, remote.stderr) == (3, local.stdout, local.stderr)
    assert json.loads(cli("jobs", "results", job_id, "-f", "json", *server).stdout)["sample_id"] == "S 1"
    assert json.loads(cli("jobs", "status", job_id, "--json", *server).stdout)["counts"]["skipped"] == 1
    assert re.search(rf"{job_id} +succeeded +100%.*S 1", cli("jobs", "list", *server).stdout)
    assert cli("jobs", "delete", job_id, *server).exit_code == 0
    assert cli("jobs", "status", job_id, *server).exit_code == 2


def test_a_cancelled_job_fails_its_commands(gateway, gate):
    server = ["--server", gateway.http_url]
    job_id = cli("jobs", "submit", "-", "--model", "tiny", *server, stdin=proteome(1)).stdout.strip()
    wait_until(lambda: gate.waiting, "the job to start")
    assert "still running" in cli("jobs", "results", job_id, "--no-wait", *server).stderr
    assert cli("jobs", "cancel", job_id, *server).exit_code == 0
    status = cli("jobs", "status", job_id, "--wait", *server)
    assert (status.exit_code, "state:     cancelled" in status.stdout) == (1, True)
    assert cli("jobs", "submit", "-", "--metadata", "plate=7", *server).exit_code == 2


def test_the_manuals_examples_run(gateway, tmp_path):
    require_tool("curl")
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "LYSITE_SERVER": gateway.http_url,
    }
    script = ["bash", "-euo", "pipefail", "-c", examples("shell", gateway)]
    subprocess.run(script, cwd=tmp_path, env=environment, check=True)
    names = {}
    exec(examples("python", gateway), names)
    for file in ("sites.tsv", "sites.csv"):
        assert len((tmp_path / file).read_text().splitlines()) == 1 + len(names["sites"])
    assert names["best"]["probability"][0] == names["sites"]["probability"].max()


def test_the_manual_names_every_setting():
    assert [name for name in JobSettings.model_fields if f"| `{name.upper()}` |" not in PAGE] == []


def test_the_lims_example_files_each_sample_once(rig, gateway, gate, tmp_path):
    samples = [tmp_path / "L1.fasta", tmp_path / "L2.fasta"]
    samples[0].write_text(SMALL)
    samples[1].write_text(proteome(1))
    options = ["--server", gateway.http_url, "--species", "ecoli", "--model", "tiny", "--port", spare_port()]
    command = [
        sys.executable,
        "-u",
        ROOT / "examples" / "lims.py",
        *map(str, options),
        "-o",
        tmp_path,
        *samples,
    ]
    environment = os.environ | {"LYSITE_WEBHOOK_SECRET": SECRET}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as example:
        assert any(line.startswith("L1: succeeded") for line in example.stdout)
        gate.open()
        assert "webhook: job.succeeded for L" in example.stdout.read()
    assert example.returncode == 0
    subprocess.run(command, env=environment, check=True)

    for sample in samples:
        (job,) = gateway.jobs().list(sample_id=sample.stem)
        record = json.loads(sample.with_suffix(".json").read_text())
        assert (record["id"], record["metadata"]) == (job.id, {"study": "example"})
        assert (
            sample.with_suffix(".tsv").read_text()
            == cli("predict", sample, "--model", rig.bundle_path).stdout
        )
