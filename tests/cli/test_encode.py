import io

import numpy as np
import polars as pl
import pytest

import lysite
from lysite.errors import InputError
from lysite.features.registry import find_encoding
from lysite.pipeline import encode as pipeline
from lysite.sequences.sites import SiteBatch
from tests.features import plain
from tests.support import EXAMPLE_PROTEINS, cli, random_protein


def table(result):
    return pl.read_csv(io.StringIO(result.stdout), separator="\t")


def test_a_row_for_each_lysine_with_columns_in_the_order_asked():
    result = cli(
        "encode", "-", "--encoding", "num,1-gram,AAC", "--window", 5, stdin=">a\nMKUAK\n>b\nAA\n>c\nK\n"
    )
    rows = table(result)
    assert result.exit_code == 0
    assert rows[:, :3].rows() == [("a", 2, "_MKUA"), ("a", 5, "UAK__"), ("c", 1, "__K__")]
    assert rows.columns[3:8] == ["NUM.-2", "NUM.-1", "NUM.+1", "NUM.+2", "AAC.A"]
    np.testing.assert_allclose(rows.row(0)[3:], [21, 11, 21, 1, *plain.OF_WINDOW["AAC"]("_MK_A")])


def test_batches_threads_and_formats_change_nothing(tmp_path, monkeypatch):
    expected = lysite.encode(EXAMPLE_PROTEINS, ["QSO", "BINA"], threads=1)
    monkeypatch.setattr(pipeline, "_BATCH_SITES", 7)
    cli("encode", EXAMPLE_PROTEINS, "-e", "QSO", "-e", "BINA", "--threads", 2, "-o", tmp_path / "out.parquet")
    assert pl.read_parquet(tmp_path / "out.parquet").equals(expected)
    text = cli("encode", EXAMPLE_PROTEINS, "-e", "QSO,BINA").stdout
    assert pl.read_csv(io.StringIO(text), separator="\t", schema=expected.schema).equals(expected)


def test_windows_set_the_width_and_narrower_ones_are_named():
    result = cli("encode", "-", "-e", "NUM", "--windows", stdin=">a\nOAKCD\n>b\nAKA\n>c\nWAAKCCW\n")
    assert table(result)["window"].to_list() == ["_AKCD", "AAKCC"]
    assert result.exit_code == 3
    assert "Skipped b (line 3): its 3 residues are too few" in result.stderr


def test_no_lysines_give_only_a_header():
    assert table(cli("encode", "-", "-e", "AAC", stdin=">a\nMAAW\n")).shape == (0, 24)


def test_a_table_is_not_encoded_as_one_protein():
    with pytest.raises(InputError, match="Expected FASTA"):
        lysite.encode("protein\tsite\nP00001\tK10\n", "AAC")


def test_a_table_of_both_labels_does_not_pass_for_positives():
    with pytest.raises(InputError, match="Expected FASTA"):
        lysite.encode("AKC", "KNN", windows=True, positives="site\tlabel\nAKA\t1\nCKC\t0\n", negatives="DKD")


def test_learned_encodings_never_show_a_window_its_own_label():
    *windows, new = [f"{text[1:4]}K{text[4:]}" for text in (random_protein(7, seed) for seed in range(41))]
    state, own = find_encoding("KNN").fit(SiteBatch.centres(windows, 7), np.arange(40) < 15)
    rows = lysite.encode(
        [*windows, new], "KNN,AAC", windows=True, positives=windows[:15], negatives=windows[15:]
    )
    expected = np.vstack([own, find_encoding("KNN")(SiteBatch.centres([new], 7), state)])
    assert np.array_equal(rows[:, 3:10].to_numpy(), expected)


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["-e", "nope"], 2, "Choose from"),
        (["-e", ""], 2, "Choose from"),
        (["-e", "AAC", "--window", 20], 2, "odd width"),
        (["-e", "AAC", "--window", 257], 2, "odd width"),
        (["-e", "AAC", "--format", "gff3"], 2, "can be written as"),
        (["-e", "AAC", "--format", "excel"], 2, "can be written as"),
        (["-e", "LOGO"], 2, "--positives"),
        (["-e", "PSSM"], 1, "--database"),
        (["-e", "PSSM", "--windows", "--window", 21], 2, "whole proteins"),
    ],
)
def test_wrong_calls_leave_no_file(tmp_path, arguments, status, message):
    result = cli("encode", EXAMPLE_PROTEINS, *arguments, "-o", tmp_path / "out.tsv")
    assert (result.exit_code, list(tmp_path.iterdir())) == (status, [])
    assert message in result.stderr
