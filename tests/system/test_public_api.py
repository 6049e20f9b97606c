"""The all-in-one server as its manual and its OpenAPI document describe it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import schemathesis
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from lysite.remote.statuses import KINDS
from lysite_services.gateway.settings import GatewaySettings
from tests.support import ROOT, require_tool
from tests.system.cluster import Cluster

PAGE = (ROOT / "docs" / "api.md").read_text()
CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
SMALL_FASTA = ">a OS=Escherichia coli\nMAKEGLTRVLDAA\n>b\n!\n"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("server")) as cluster:
        cluster.add("all")
        yield cluster.start()["all"]


def blocks(language, server):
    text = "".join(re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL))
    text = text.replace("localhost:8000", f"127.0.0.1:{server.http_port}")
    return text.replace("localhost:50051", server.address)


def test_the_manuals_commands_work(server, tmp_path):
    require_tool("curl")
    require_tool("grpcurl")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(
        ["bash", "-eux", "-c", blocks("shell", server)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-2000:] + result.stdout[-500:]
    assert '"position":26' in result.stdout  # curl's
    assert '"position": 26' in result.stdout  # grpcurl's
    assert (tmp_path / "sites.xlsx").read_bytes().startswith(b"PK")
    assert (tmp_path / "streamed.tsv").read_text() == (tmp_path / "sites.tsv").read_text()


def test_the_manuals_python_works(server, monkeypatch):
    monkeypatch.chdir(ROOT)
    names = {}
    exec(blocks("python", server), names)
    assert all(len(names[frame]) for frame in ("sites", "changes", "drivers"))


def test_the_manual_has_every_error_and_setting():
    for kind in KINDS:
        assert re.search(rf"`{kind.reason}` \| {kind.http_status} \| `\w+` \| `{kind.error.__name__}`", PAGE)
    for name in GatewaySettings.model_fields:
        assert f"| `LYSITE_{name.upper()}` |" in PAGE


def test_schemathesis_finds_no_server_error_and_no_undocumented_reply(server):
    schema = schemathesis.openapi.from_url(f"{server.http_url}/openapi.json", timeout=120)
    schema.validate()
    statuses = set()
    for found in schema.get_all_operations():
        operation = found.ok()

        @settings(max_examples=int(os.environ.get("SCHEMATHESIS_EXAMPLES", 8)), phases=[Phase.generate])
        @given(st.one_of([operation.as_strategy(mode) for mode in GenerationMode]), st.booleans())
        def check(case, with_input):
            if with_input and isinstance(case.body, dict):  # or random text is all that is ever tried
                rest = {name: case.body[name] for name in case.body.keys() - {"table", "file", "model"}}
                case.body = rest | {"fasta": SMALL_FASTA}
            statuses.add(case.call_and_validate(checks=CHECKS, timeout=120).status_code)

        check()
    assert {200, 400, 404} <= statuses
    assert [entry for entry in server.log_entries() if entry["level"] == "error"] == []
