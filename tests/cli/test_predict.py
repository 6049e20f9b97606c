import gzip
import json
import subprocess
import sys

import polars as pl
import pytest

import lysite
from tests.bundles import tiny_bundle
from tests.support import EXAMPLE_PROTEINS, LYSITE, cli, random_protein


def test_the_suffix_chooses_the_format(tmp_path):
    expected = lysite.predict(EXAMPLE_PROTEINS)
    readers = {
        "a.parquet": pl.read_parquet,
        "a.csv": pl.read_csv,
        "a.json": lambda path: pl.DataFrame(json.loads(path.read_text())["sites"]),
        "a.tsv.gz": lambda path: pl.read_csv(gzip.decompress(path.read_bytes()), separator="\t"),
    }
    for name, read in readers.items():
        result = cli("predict", EXAMPLE_PROTEINS, "-o", tmp_path / name)
        assert (result.exit_code, result.stdout) == (0, "")
        assert read(tmp_path / name).equals(expected)


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--species", "yeti"], 2, "no species 'yeti'"),
        (["--model", "nothing"], 2, "Choose from: default"),
        (["--model", "{tmp}/damaged.lysite"], 1, "damaged"),
        (["-o", "{tmp}/missing/out.tsv"], 1, "Cannot write"),
        (["-o", "{tmp}"], 1, "Cannot write"),
        (["-o", "/dev/full"], 1, "No space left"),
        (["--format", "doc"], 2, "Choose from: tsv"),
        (["--windows", "--whole-proteins"], 2, "not both"),
    ],
)
def test_failures_are_one_clear_line(options, status, message, tmp_path):
    (tmp_path / "damaged.lysite").write_bytes(tiny_bundle().data[:-200])
    result = cli("predict", EXAMPLE_PROTEINS, *(option.format(tmp=tmp_path) for option in options))
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (status, "", 1)
    assert message in result.stderr


def test_a_failed_run_leaves_the_old_output_alone(tmp_path):
    text = "".join(f">p{seed}\n{random_protein(2000, seed % 20)}\n" for seed in range(700))
    source, output = tmp_path / "cut.fasta.gz", tmp_path / "out.tsv"
    source.write_bytes(gzip.compress(text.encode())[:-20])
    output.write_text("earlier results")
    assert cli("predict", source, "--species", "bsubtilis", "-o", output).exit_code == 1
    assert output.read_text() == "earlier results"
    assert set(tmp_path.iterdir()) == {source, output}


def test_dev_stdout_adds_to_the_file_that_the_shell_opened(tmp_path):
    (log := tmp_path / "log").write_text("earlier\n")
    with log.open("a") as stream:
        subprocess.run([*LYSITE, "predict", EXAMPLE_PROTEINS, "-o", "/dev/stdout"], stdout=stream, check=True)
    assert log.read_text().startswith("earlier\nprotein\t")


def test_the_input_is_never_overwritten(tmp_path):
    path = tmp_path / "in.fasta"
    path.write_text(">a\nMKLE\n")
    assert cli("predict", path, "--species", "ecoli", "-o", path).exit_code == 2
    assert path.read_text() == ">a\nMKLE\n"


def test_a_model_calibrated_on_a_sample_says_so(tmp_path):
    tiny_bundle(calibrated_on="sample").save(tmp_path / "m.lysite")
    result = cli("predict", EXAMPLE_PROTEINS, "--species", "ecoli", "--model", tmp_path / "m.lysite")
    assert "no whole proteins to calibrate on" in result.stderr


def test_a_closed_pipe_ends_quietly():
    command = [*LYSITE, "predict", "-", "--species", "ecoli"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdin.write(b">a\n" + b"AAKL" * 2000)
        process.stdin.close()
        assert process.stdout.readline().startswith(b"protein\t")
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_predicting_imports_no_training_or_server_library():
    script = f"import sys, lysite; lysite.predict({str(EXAMPLE_PROTEINS)!r}); print(*sys.modules)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert not modules & {"sklearn", "lightgbm", "xgboost", "jax", "grpc", "sqlalchemy", "matplotlib"}
