import gzip
import io
import json
import re
import zipfile

import pytest

import lysite
from lysite.errors import BundleError, UnavailableError
from lysite.formats.results import SITE_COLUMNS
from lysite.formats.writers import FORMATS
from lysite_services.gateway.http.schemas import Site
from tests.services.gateway.serving import BODY, FASTA, PROTEIN, refusal
from tests.support import cli

JSON = {"content-type": "application/json"}
PATHS = ["/v1/predict", "/v1/predict/stream"]


@pytest.mark.parametrize("path", PATHS)
def test_json_gives_the_librarys_rows_and_names_what_was_skipped(server, path):
    response = server.http.post(path, json=BODY | {"fasta": FASTA + ">bad\nMK!\n"})
    reply = response.json()
    assert reply["sites"] == lysite.predict(FASTA, model="tiny").to_dicts()
    assert reply["problems"] == [{"record": "bad", "line": 4, "reason": "'!' is not a residue"}]
    assert [model["name"] for model in reply["models"]] == ["tiny"]
    assert response.headers["lysite-skipped"] == "1"


@pytest.mark.parametrize(
    "options",
    [
        {"modification": "Succinyl"},
        {"modification": ["succinylation", "acetylation"], "cutoff": 0.5, "called_only": True},
        {"species": 9606, "specificity": 0.5},
    ],
)
def test_options_mean_the_same_in_json_and_in_a_form(server, options):
    expected = lysite.predict(FASTA, model="tiny", **options).to_dicts()
    assert server.http.post("/v1/predict", json=BODY | options).json()["sites"] == expected
    form = {"model": "tiny", "windows": "", **options}
    upload = {"file": ("a.fasta.gz", gzip.compress(FASTA.encode("utf-16"))), "proteins": ("", b"")}
    assert server.http.post("/v1/predict", data=form, files=upload).json()["sites"] == expected


def timeless(content):
    """A workbook records when it was made."""
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as parts:
        return {name: parts.read(name) for name in parts.namelist() if name != "docProps/core.xml"}


@pytest.mark.parametrize("path", PATHS)
@pytest.mark.parametrize("format", FORMATS)
def test_each_format_is_the_command_lines(server, path, format):
    local = cli("predict", "-", "--model", "tiny", "--format", format, stdin=FASTA)
    response = server.http.post(path, params={"format": format}, json=BODY)
    if local.exit_code:  # the format is for another kind of result
        assert refusal(response) == (400, local.stderr.removeprefix("lysite: ").strip())
    else:
        assert response.headers["content-type"] == FORMATS[format].media_type
        assert timeless(response.content) == timeless(local.stdout_bytes)


def test_a_gzipped_body_may_have_several_members(server):
    text = json.dumps(BODY).encode()
    content = gzip.compress(text[:50]) + gzip.compress(text[50:])
    response = server.http.post("/v1/predict", content=content, headers=JSON | {"content-encoding": "gzip"})
    assert len(response.json()["sites"]) == 2 * PROTEIN.count("K")


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"specie": "ecoli"}, 400, "specie"),
        ({"specificity": 90}, 400, "specificity"),
        ({"specificity": 0.9, "cutoff": 0.5}, 400, "not both"),
        ({"species": "yeast"}, 400, "ecoli, human"),
        ({"species": "!"}, 400, "not a species"),
        ({"modification": 3}, 400, "modification"),
        ({"fasta": None}, 400, "exactly one input"),
        ({"table": "a"}, 400, "exactly one input"),
        ({"fasta": ["MK"]}, 400, "must be a string"),
        ({"fasta": ""}, 422, "empty"),
        ({"fasta": ">a\nACGTACGTTGCA\n"}, 422, "DNA"),
        ({"model": "none"}, 404, "tiny"),
    ],
)
@pytest.mark.parametrize("path", PATHS)
def test_a_wrong_request_is_refused_with_its_cause(server, path, change, status, words):
    found, message = refusal(server.http.post(path, json=BODY | change))
    assert (found, words in message) == (status, True), message


@pytest.mark.parametrize(
    ("content", "headers", "words"),
    [
        (b"", JSON, "JSON"),
        (b'{"fasta": "MK', JSON, "JSON"),
        (b"[]", JSON, "JSON"),
        (b'{"fasta": "\xff"}', JSON, "UTF-8"),
        (b'{"fasta": "\\ud800"}', JSON, "cannot be"),
        (b'{"species": ' + b"[" * 60_000, JSON, "JSON"),
        (b">a\nMK", {"content-type": "text/plain"}, "Content-Type"),
        (b"{}", JSON | {"content-encoding": "br"}, "gzip"),
        (b"{}", JSON | {"content-encoding": "gzip"}, "gzip"),
        (gzip.compress(json.dumps(BODY).encode())[:-4], JSON | {"content-encoding": "gzip"}, "gzip"),
        (b"--x", {"content-type": "multipart/form-data"}, "boundary"),
        (b"nonsense", {"content-type": "multipart/form-data; boundary=x"}, "form"),
        (
            b'--x\r\nContent-Disposition: form-data; name="fasta"\r\n\r\nMKA\r\n--x\r\n',
            {"content-type": "multipart/form-data; boundary=x"},
            "cut short",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_malformed_body_is_refused(server, content, headers, words):
    status, message = refusal(server.http.post("/v1/predict", content=content, headers=headers))
    assert status in (400, 422)
    assert words in message


def test_nothing_that_was_sent_is_ignored(server):
    assert refusal(server.http.post("/v1/predict?species=human", json=BODY))[0] == 400
    assert "tsv" in refusal(server.http.post("/v1/predict?format=doc", json=BODY))[1]
    twice = [("file", ("a", FASTA)), ("file", ("b", FASTA))]
    assert "twice" in refusal(server.http.post("/v1/predict", files=twice))[1]


def test_a_model_cannot_be_named_by_its_path(server, model_dir):
    for name in (str(model_dir / "tiny.lysite"), f"../{model_dir.name}/tiny"):
        assert refusal(server.http.post("/v1/predict", json=BODY | {"model": name}))[0] == 404


@pytest.mark.parametrize("error", [KeyError("/srv/secret"), BundleError("/srv/secret")])
def test_an_unexpected_failure_is_logged_and_not_told(server, error, caplog):
    server.aggregator.fail(error)
    response = server.http.post("/v1/predict", json=BODY, headers={"x-request-id": "mine"})
    assert refusal(response) == (500, "The server failed; its log has the cause.")
    assert response.headers["x-request-id"] == "mine"
    assert error in [record.exc_info[1] for record in caplog.records if record.exc_info]


def test_a_missing_stage_is_named_with_a_time_to_retry(server):
    server.aggregator.fail(UnavailableError("Cannot reach the windowing stage."))
    response = server.http.post("/v1/predict/stream", json=BODY)
    assert refusal(response) == (503, "Cannot reach the windowing stage.")
    assert response.headers["retry-after"] == "1"


def test_models_come_in_pages(server):
    whole = server.http.get("/v1/models").json()
    names, token = [], ""
    for _ in whole["models"]:
        page = server.http.get("/v1/models", params={"page_size": 1, "page_token": token}).json()
        names, token = [*names, page["models"][0]["name"]], page["next_page_token"]
    assert names == [model["name"] for model in whole["models"]]
    assert (token, whole["next_page_token"]) == ("", "")
    tiny = whole["models"][names.index("tiny")]
    assert server.http.get(f"/v1/models/{tiny['hash']}").json() == tiny


def test_the_docs_need_nothing_from_another_site(server):
    page = server.http.get("/docs").text
    links = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(links) >= 2
    assert all(link.startswith("/") and server.http.get(link).status_code == 200 for link in links)
    assert '"validatorUrl": null' in page


def test_the_documented_site_has_the_real_columns():
    assert list(Site.model_fields) == [*SITE_COLUMNS, "no_homologue"]
