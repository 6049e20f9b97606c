"""FASTA as people save and paste it, through the command."""

import bz2
import gzip
import io
import textwrap

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lysite
from lysite.errors import LimitError, LysiteError
from lysite.formats import fasta
from lysite.formats.fasta import Record, read_fasta
from lysite.formats.text import open_input
from tests.support import cli, random_protein

FIRST, SECOND = random_protein(150, seed=1), random_protein(90, seed=2)
CLEAN = f">one first protein\n{FIRST}\n>two\n{SECOND}\n"
WINDOW = "ALDEGTRVAEKGLSDAVTRLE"


def predict(content, *options):
    data = content if isinstance(content, bytes) else content.encode()
    return cli("predict", "-", "--species", "ecoli", "-m", "acetylation", *options, stdin=data)


def rows(result, status=0):
    assert result.exit_code == status, result.stderr
    return pl.read_csv(io.StringIO(result.stdout), separator="\t", infer_schema=False)


def rewrite(change):
    return f">one first protein\n{change(FIRST)}\n>two\n{change(SECOND)}\n"


def as_genbank(sequence):
    lines = textwrap.wrap(sequence.lower(), 60)
    return "\n".join(f"{60 * n + 1:>9} {' '.join(textwrap.wrap(line, 10))}" for n, line in enumerate(lines))


SAME_AS_CLEAN = {
    "lower case": rewrite(str.lower),
    "wrapped": rewrite(lambda sequence: textwrap.fill(sequence, 60)),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "two files with marks, joined": CLEAN.replace(">", "\ufeff>"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without a mark": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.replace("first", "protéine à 5 µM").encode("cp1252"),
    "blank lines": "\n\n" + CLEAN.replace("\n", "\n \n"),
    "no final newline": CLEAN.rstrip(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "GenBank": rewrite(as_genbank),
    "alignment": rewrite(lambda sequence: f"--{sequence[:20]}..-{sequence[20:]}-"),
    "final stop": rewrite(lambda sequence: sequence + "*"),
    "> in a description": CLEAN.replace("first", "5'->3' >"),
    "NCBI's merged headers": CLEAN.replace("protein", "\x01".join(["1ABC_A Chain A, Lysozyme"] * 30)),
    "indented headers": CLEAN.replace(">", "  > "),
    "comments": "# PEFF 1.0\n; note\n" + CLEAN,
    "a very long header": CLEAN.replace("first", "KKK " * 50_000),
}


@pytest.mark.parametrize("content", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_same_rows_as_the_clean_file(content, tmp_path):
    path = tmp_path / "clean.fasta"
    path.write_text(CLEAN)
    expected = rows(cli("predict", path, "--species", "ecoli", "-m", "acetylation"))
    assert len(expected) == (FIRST + SECOND).count("K")
    assert rows(predict(content)).equals(expected)


@pytest.mark.parametrize("letter", "UOXBZJ*")
def test_an_unknown_residue_holds_its_position(letter):
    found = rows(predict(f">a\nXMA{letter}GKAAL\n"))
    assert found.select("position", "window").rows() == [("6", f"_____XMA{letter}GKAAL_______")]
    assert found["probability"].equals(rows(predict(">a\nXMAXGKAAL\n"))["probability"])


def test_a_bare_sequence_is_one_protein():
    found = rows(predict(textwrap.fill(FIRST, 60)))
    assert found["protein"].unique().to_list() == ["sequence"]
    assert found.drop("protein").equals(rows(predict(f">a\n{FIRST}")).drop("protein"))


@pytest.mark.parametrize(
    ("header", "identity"),
    [
        (
            "sp|P13445|RPOS_ECOLI RpoS OS=Escherichia coli GN=rpoS PE=1",
            ("sp|P13445|RPOS_ECOLI", "P13445", "rpoS"),
        ),
        ("NP_417221.1 sigma S [Escherichia coli]", ("NP_417221.1", "NP_417221.1", None)),
        ("gi|16130648|ref|NP_417221.1| sigma S", ("gi|16130648|ref|NP_417221.1|", "NP_417221.1", None)),
        ("my|clone\tA>G", ("my|clone", None, None)),
    ],
)
def test_the_name_is_the_first_word(header, identity):
    assert rows(predict(f">{header}\nMAKLLE\n")).select("protein", "accession", "gene").rows() == [identity]


def test_two_records_with_one_name_are_both_scored():
    result = predict(">a\nMKLLEE\n>a\nMEELKL\n")
    assert rows(result)["position"].to_list() == ["2", "5"]
    assert "Duplicate names" in result.stderr


def test_tiny_records_are_counted_and_never_an_error():
    result = predict(">none\nMALLEG\n>letter\nK\n>other\nA\n>short\nMK\n")
    assert rows(result)["window"].to_list() == ["__________K__________", "_________MK__________"]
    assert "with no lysine: 2; shorter than the window: 4" in result.stderr
    assert rows(predict(">a\nK\n")).height == 1
    assert rows(predict(">a\nA\n")).columns[-1] == "model"


def test_bad_records_are_skipped_and_named_with_their_line():
    result = predict(f">empty\n>odd\nMKL\nAA?K\n>long\n{'AK' * 50_001}\n>good\nMKLE\n")
    assert rows(result, status=3)["protein"].to_list() == ["good"]
    assert "empty (line 1): it has no sequence" in result.stderr
    assert "odd (line 4): '?' is not a residue" in result.stderr
    assert "long (line 5): its 100,002 residues are over the limit of 100,000" in result.stderr


def test_a_title_is_not_taken_for_a_protein():
    result = predict("My kinases\n" + CLEAN)
    assert rows(result, status=3).equals(rows(predict(CLEAN)))
    assert "before the first header (line 1)" in result.stderr


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (">gene\nATGGCTAAAGGTCTGACCGTTAAATAA\n", "DNA or RNA"),
        (">gene\nauggcuaaaggucugaccguuaaauaa\n", "DNA or RNA"),
        (">gene\n" + "ATGGCTAAAGGTCTGACC" * 5 + "KRY\n", "DNA or RNA"),
        ("", "empty"),
        ("\n \n", "empty"),
        (b"%PDF-1.7\n%\xe2\xe3\xcf\xd3\n1 0 obj\n", "pdf"),
        (gzip.compress(CLEAN.encode())[:-30], "cut short"),
        (">only\n", "it has no sequence"),
    ],
)
def test_unusable_files_name_the_cause(content, cause):
    result = predict(content)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert result.stderr.count("\n") == 1


def test_decoys_are_left_out_unless_asked_for():
    decoys = ["rev_sp|P1|A", "REV__P1", "DECOY_P1", "XXX_P1", "rev_contam_P1"]
    kept = ["sp|P1|A", "contam_P1", "CON__P1", "sp|Cont_P02769|", "REV_HV1H2"]
    content = "".join(f">{name}\nMKLE\n" for name in decoys + kept)
    result = predict(content)
    assert rows(result)["protein"].to_list() == kept
    assert "Decoys left out: 5" in result.stderr
    assert rows(predict(content, "--keep-decoys"))["protein"].to_list() == decoys + kept


@pytest.mark.parametrize("content", [f">a\n{WINDOW}\n>b\n---{WINDOW[3:]}\n", f"{WINDOW}\n{WINDOW}\n"])
def test_what_looks_like_windows_needs_a_choice(content):
    result = predict(content)
    assert result.exit_code == 2
    assert "--windows or --whole-proteins" in result.stderr
    assert rows(predict(content, "--windows"))["model"].str.contains("/windows@").to_list() == [True, True]
    assert not rows(predict(content, "--whole-proteins"))["model"].str.contains("/windows").any()


def test_every_spelling_of_padding_gives_one_window():
    found = rows(predict("".join(f">a\n{pad * 3}{WINDOW[3:-2]}{pad * 2}\n" for pad in "_-OXo"), "--windows"))
    assert found.unique().select("window", "peptide").rows() == [(f"___{WINDOW[3:-2]}__", "VAEKGLSDAVTR")]


def test_unusable_windows_are_named():
    result = predict(f">good\n{WINDOW}\n>narrow\n{WINDOW[3:-3]}\n>off\n{WINDOW[2:]}AA\n", "--windows")
    assert rows(result, status=3)["protein"].to_list() == ["good"]
    assert "narrow (line 3): its 15 residues are too few" in result.stderr
    assert "off (line 5): a window must have" in result.stderr


def test_the_size_limit_counts_decompressed_bytes():
    with (
        pytest.raises(LimitError),
        open_input(gzip.compress(b">a\n" + b"K" * 3_000_000), max_bytes=2_000_000) as file,
    ):
        list(read_fasta(file))


@given(st.text(">;\n\r\t -*_.1AKOxkßé\u0131", max_size=60), st.sampled_from([None, True, False]))
def test_any_text_gives_clean_records_or_a_clear_error(text, windows):
    try:
        with open_input(text.encode()) as file:
            records = [record for record in read_fasta(file, windows) if isinstance(record, Record)]
    except LysiteError:
        return
    assert all(set(record.sequence) <= set("AKOX*_") and record.name for record in records)


@pytest.mark.parametrize("size", range(8, 20))
def test_it_does_not_matter_where_the_pieces_of_a_file_end(size, monkeypatch):
    def read():
        text = f"title\n>a b\n{FIRST}\n \n;{'note' * 20}\nMK\n\n>odd\nMKL\n# ?\nAA?K\n  >c\n{SECOND}"
        with open_input(text.encode()) as file:
            return list(read_fasta(file))

    expected = read()
    assert [record.line for record in expected] == [1, 2, 11, 12]
    assert expected[1].sequence == FIRST + "MK"
    monkeypatch.setattr(fasta, "_LONGEST_PIECE", size)
    assert read() == expected


@pytest.mark.parametrize("space", ["\u00a0", "\u2003"])
def test_spaces_from_a_web_page_change_nothing(space):
    typed = ">sp|P1|A_ECOLI A OS=Escherichia coli GN=a\nMAKEG LTR\n>sp|P2|B_HUMAN B OX=9606 GN=b\nMAKEG LTR\n"
    assert lysite.predict(typed.replace(" ", space)).equals(lysite.predict(typed))


def test_a_table_is_never_read_as_one_protein():
    with (
        open_input(b"protein\tposition\nP13445\t10\n") as file,
        pytest.raises(LysiteError, match="Expected FASTA"),
    ):
        list(read_fasta(file))
