"""The client and `--server`, against what the same call gives locally."""

import gzip
import io

import pytest
import xlsxwriter
from polars.testing import assert_frame_equal

import lysite
from lysite import Client, client
from lysite.errors import (
    InputError,
    NotFoundError,
    SetupError,
    SkippedRecordWarning,
    UnavailableError,
    UsageError,
)
from lysite.models.store import ModelStore
from tests.services.gateway.serving import FASTA, PROTEIN, proteome, serving
from tests.support import EXAMPLE_PROTEINS, ROOT, cli

SAMPLES = ROOT / "tests" / "formats" / "tables" / "samples"
LYSINE = PROTEIN.index("K") + 1
VARIANTS = f"protein\tvariant\none\tK{LYSINE}R\none\t{PROTEIN[LYSINE]}{LYSINE + 1}K\nnone\tK3R\n"


@pytest.fixture(params=["request", "stream"])
def remote(request, url, monkeypatch):
    if request.param == "stream":
        monkeypatch.setattr(client, "_LARGEST_REQUEST_BYTES", -1)
    with Client(url) as connected:
        yield connected


def assert_same_run(url, *arguments, stdin=None):
    local, served = (
        cli(*arguments, "--model", "tiny", *more, stdin=stdin) for more in ([], ["--server", url])
    )
    assert (served.exit_code, served.stderr) == (local.exit_code, local.stderr)
    assert served.stdout_bytes == local.stdout_bytes
    return local


@pytest.mark.parametrize(
    ("source", "options"),
    [
        (EXAMPLE_PROTEINS, {"species": "ecoli"}),
        ({"na\u00efve": PROTEIN}, {"species": 9606, "specificity": 0.5, "called_only": True}),
        (FASTA, {"modification": ["succinylation"], "cutoff": 0, "windows": False, "keep_decoys": True}),
        ([PROTEIN[:10] + "K" + PROTEIN[:10]], {"species": "ecoli", "windows": True}),
        ("MAAAR", {"species": "ecoli"}),
        (SAMPLES / "evidence.txt", {"species": "ecoli", "proteins": SAMPLES / "proteins.fasta"}),
    ],
    ids=["file", "mapping", "text", "windows", "no lysine", "table"],
)
@pytest.mark.filterwarnings("ignore::lysite.errors.SkippedRecordWarning")
def test_predict_gives_the_local_frame(remote, source, options):
    expected = lysite.predict(source, model="tiny", **options)
    assert_frame_equal(remote.predict(source, model="tiny", **options), expected, check_exact=True)


def test_a_workbook_keeps_its_columns(remote):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.write_row(0, 0, ["protein", "position", "my ratio"])
        sheet.write_row(1, 0, ["one", LYSINE, 1.5])
    options = {"proteins": FASTA, "model": "tiny", "modification": "acetylation"}
    frame = remote.predict(data.getvalue(), **options)
    assert frame["my ratio"].cast(float).to_list() == [1.5]
    assert_frame_equal(frame, lysite.predict(data.getvalue(), **options), check_exact=True)


@pytest.mark.filterwarnings("ignore::lysite.errors.SkippedRecordWarning")
def test_variants_and_explain_give_the_local_frames(remote):
    for call, arguments in (
        ("variants", {"source": VARIANTS, "proteins": FASTA}),
        ("explain", {"source": FASTA, "position": LYSINE}),
    ):
        source = arguments.pop("source")
        expected = getattr(lysite, call)(source, model="tiny", **arguments)
        assert len(expected)
        assert_frame_equal(
            getattr(remote, call)(source, model="tiny", **arguments), expected, check_exact=True
        )


def test_skipped_records_warn_at_the_callers_line(remote):
    with pytest.warns(SkippedRecordWarning, match=r"bad \(line 4\)") as warnings:
        remote.predict(FASTA + ">bad\nMK!\n", model="tiny")
    assert warnings[0].filename == __file__


def test_errors_keep_their_classes(remote):
    for error, source, options in (
        (InputError, b"", {"model": "tiny"}),
        (UsageError, FASTA, {"model": "tiny", "species": "yeast"}),
        (NotFoundError, FASTA, {"model": "none"}),
    ):
        with pytest.raises(error) as local:
            lysite.predict(source, **options)
        with pytest.raises(error) as served:
            remote.predict(source, **options)
        assert str(served.value) == str(local.value)


def test_an_open_file_is_read_from_where_it_stands(remote):
    file = io.BytesIO(b"skip this" + FASTA.encode())
    file.seek(9)
    assert remote.predict(file, model="tiny")["protein"].unique().to_list() == ["one"]


def test_models_are_described_as_they_are_locally(url, model_dir, monkeypatch):
    monkeypatch.setattr("lysite_services.gateway.handler.LARGEST_PAGE", 1)
    store = ModelStore(model_dir)
    with Client(url) as remote:
        assert remote.models() == [model.info for model in store.models()]
        assert remote.describe("tiny") == store.get("tiny").info
        with pytest.raises(SetupError, match="LYSITE_DATABASE"):
            remote.profiles(FASTA)


def test_the_command_line_gives_the_same_bytes_notes_and_status(url, tmp_path):
    (tmp_path / "large.fasta.gz").write_bytes(gzip.compress((proteome(300) + ">bad\nMK!\n").encode(), 0))
    (tmp_path / "empty.fasta").touch()
    table = [SAMPLES / "psms.mzTab", "--proteins", SAMPLES / "proteins.fasta", "-s", "ecoli"]
    assert assert_same_run(url, "predict", tmp_path / "large.fasta.gz").exit_code == 3
    assert assert_same_run(url, "predict", "-", "-f", "peff", stdin=FASTA).exit_code == 0
    assert assert_same_run(url, "predict", *table, "-f", "mztab").stdout
    assert assert_same_run(url, "predict", *table, "-f", "gff3").stdout
    assert assert_same_run(url, "predict", "-", "-s", "yeast", stdin=FASTA).exit_code == 2
    assert assert_same_run(url, "predict", tmp_path / "empty.fasta").exit_code == 1
    assert assert_same_run(url, "predict", tmp_path / "absent.fasta").exit_code == 1


def test_variants_and_explain_run_on_a_server(server, url, tmp_path):
    (tmp_path / "one.fasta").write_text(FASTA)
    assert assert_same_run(url, "variants", "-", "--proteins", tmp_path / "one.fasta", stdin=VARIANTS).stdout
    assert assert_same_run(url, "explain", tmp_path / "one.fasta", "--position", LYSINE).stdout
    assert server.aggregator.batches >= 2


def test_options_that_a_server_would_ignore_are_refused(server, tmp_path):
    result = cli("predict", "-", "--server", server.url("http"), "--profiles", tmp_path, stdin=FASTA)
    assert (result.exit_code, "--profiles" in result.stderr) == (2, True)


@pytest.mark.parametrize("scheme", ["grpc", "http"])
def test_a_server_that_has_stopped_is_named(model_dir, scheme):
    with serving(model_dir) as served:
        url = served.url(scheme)
    with Client(url, retry_seconds=0.3) as remote, pytest.raises(UnavailableError, match=url):
        remote.models()


def test_an_address_may_end_in_the_line_break_of_its_file(url):
    with Client(f"{url}\r\n") as remote:
        assert remote.describe("tiny").name == "tiny"


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://a", "grpc://a", "http://", "http://a:b", "http://u:p@a"]
)
def test_a_wrong_address_is_explained(url):
    with pytest.raises(UsageError, match="address"):
        Client(url)
