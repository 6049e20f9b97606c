"""BentoML's own commands, on loopback."""

import os
import subprocess
import sys

import httpx
import pytest

import lysite
from lysite.errors import AuthenticationError
from lysite.remote.keys import digest
from tests.bundles import tiny_bundle
from tests.support import EXAMPLE_PROTEINS, ROOT, cli, require_tool, wait_until
from tests.system.cluster import spare_port

BENTOML = [sys.executable, "-m", "bentoml"]


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("bento")
    return os.environ | {
        "BENTOML_HOME": str(home),
        "BENTOML_DO_NOT_TRACK": "true",
        "LYSITE_DATA_DIR": str(home / "data"),
    }


def run(command, environment):
    return subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True, check=False)


def test_it_does_not_start_without_keys(environment):
    address = ["--host", "127.0.0.1", "--port", str(spare_port())]
    result = run([*BENTOML, "serve", "lysite_services.gateway.bento:Lysite", *address], environment)
    assert result.returncode == 1
    assert "lysite keys new" in result.stderr


def test_usage_reports_end_even_after_bentoml_has_looked(environment):
    from bentoml._internal.utils.analytics.usage_stats import do_not_track

    from lysite.models.bento_store import stop_usage_reports

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENTOML_DO_NOT_TRACK", "false")
        do_not_track.cache_clear()
        before = do_not_track()
        stop_usage_reports()
        assert (before, do_not_track()) == (False, True)


def test_a_built_bento_serves_both_protocols_and_drains(environment, tmp_path):
    require_tool("uv")  # BentoML builds with it
    built = run([*BENTOML, "build"], environment)
    assert built.returncode == 0, built.stdout + built.stderr
    http_port, grpc_port, log = spare_port(), spare_port(), tmp_path / "log"
    url = f"http://127.0.0.1:{http_port}"
    settings = {"LYSITE_API_KEYS": f"lab:{digest('key')}", "LYSITE_GRPC_PORT": str(grpc_port)}
    with log.open("wb") as output:
        server = subprocess.Popen(
            [*BENTOML, "serve", "lysite:latest", "--host", "127.0.0.1", "--port", str(http_port)],
            env=environment | settings,
            cwd=tmp_path,
            stdout=output,
            stderr=output,
        )

    def is_ready():
        assert server.poll() is None, log.read_text()
        assert "Traceback" not in log.read_text(), log.read_text()
        try:
            return httpx.get(f"{url}/readyz").status_code == 200
        except httpx.TransportError:
            return False

    try:
        wait_until(is_ready, "BentoML to be ready", timeout=500)
        expected = lysite.predict(EXAMPLE_PROTEINS)
        for address in (url, f"grpc://127.0.0.1:{grpc_port}"):
            with lysite.Client(address, "key") as client:
                assert client.predict(EXAMPLE_PROTEINS).equals(expected)
            with lysite.Client(address) as client, pytest.raises(AuthenticationError):
                client.models()
        with httpx.Client(base_url=url, headers={"authorization": "Bearer key"}, timeout=120) as http:
            streamed = http.post("/v1/predict/stream", files={"file": EXAMPLE_PROTEINS.read_bytes()})
            assert streamed.json()["sites"] == expected.to_dicts()
            job = http.post("/v1/jobs", json={"fasta": EXAMPLE_PROTEINS.read_text()}).json()["id"]
            wait_until(lambda: http.get(f"/v1/jobs/{job}").json()["state"] == "succeeded", "the job")
            assert 'method="POST /v1/predict"' in http.get("/metrics").text
            assert "/v1/predict" in http.get("/openapi.json").json()["paths"]
            assert "/static/" in http.get("/").text
    finally:
        server.terminate()
        server.wait(120)
    assert "Draining." in log.read_text()


def test_a_bundle_goes_through_the_model_store_unchanged(tmp_path, monkeypatch):
    from bentoml._internal.configuration.containers import BentoMLContainer
    from bentoml._internal.models import ModelStore

    monkeypatch.setenv("LYSITE_MODEL_DIR", str(tmp_path / "models"))
    bundle = tiny_bundle()
    bundle.save(tmp_path / "Mine.lysite")
    tiny_bundle(seed=1).save(tmp_path / "other.lysite")
    (tmp_path / "store").mkdir()
    with BentoMLContainer.model_store.patch(ModelStore(tmp_path / "store")):
        for _ in range(2):
            saved = cli("models", "export", tmp_path / "Mine.lysite", "-o", "bentoml:Mine")
            assert saved.stderr == f"Saved as bentoml:mine:{bundle.hash[:12]}\n"
        assert cli("models", "import", "bentoml:mine").exit_code == 0
        assert (tmp_path / "models" / "mine.lysite").read_bytes() == bundle.data
        for wrong in (
            ["export", tmp_path / "other.lysite", "-o", f"bentoml:mine:{bundle.hash[:12]}"],
            ["export", "mine", "-o", "bentoml:not a tag"],
            ["import", "bentoml:absent"],
        ):
            assert cli("models", *wrong).exit_code == 2
