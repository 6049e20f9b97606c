"""How tables are stored: text, xlsx and Parquet."""

import gzip
import io
import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lysite.errors import InputError, LimitError, UsageError
from lysite.formats import protein_index
from lysite.formats.results import Report
from lysite.formats.tables import delimited, mztab, page
from lysite.formats.tables.parquet_size import unpacked_size
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input
from tests.formats.tables.helpers import ALPHA, PROTEINS, SAMPLES, as_xlsx, parse, read, score

CLEAN = "protein,position,comment\nP00001,10,é\nP00002,26,b\n"
NAMES = ["protein", "position", "comment"]
CELLS = [("P00001", "10", "é"), ("P00002", "26", "b")]


def as_parquet(frame):
    frame.write_parquet(stream := io.BytesIO())
    return stream.getvalue()


@pytest.mark.parametrize(
    ("content", "lines"),
    [
        (CLEAN.replace(",", ";"), [2, 3]),
        (CLEAN.replace(",", ", "), [2, 3]),
        (CLEAN.replace(",", "  "), [2, 3]),
        (CLEAN.replace("\n", "\r\n"), [2, 3]),
        (CLEAN.replace("\n", "\r").rstrip(), [2, 3]),
        (CLEAN.replace(",", "\t").encode("utf-16"), [2, 3]),
        (CLEAN.encode("utf-8-sig"), [2, 3]),
        (gzip.compress(CLEAN.encode()), [2, 3]),
        ("Protein position table, 2024\n\n" + CLEAN + ",,\n\n", [4, 5]),
        ("sep=,\n" + CLEAN.replace("é\n", "é\n  \n"), [3, 5]),
        (as_xlsx([["notes"]], [[], ["Title"], NAMES, ["P00001", 10.0, "é"], [], CELLS[1]]), [4, 6]),
        (as_parquet(pl.DataFrame(CELLS, NAMES, orient="row")), [1, 2]),
    ],
    ids=range(12),
)
def test_the_same_table_however_it_was_saved(content, lines):
    cells, found = read(content)
    assert (cells.rows(), found) == (CELLS, lines)


@given(st.lists(st.text('a ,;\t"\n\r#é', max_size=5), min_size=1, max_size=6), st.sampled_from(",;\t"))
def test_any_text_in_a_cell_survives_any_page_break(comments, separator):
    frame = pl.DataFrame({"protein": "P1", "position": "3", "comment": [text or None for text in comments]})
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(page, "PAGE_ROWS", 3)
        patch.setattr(delimited, "_BLOCK_CHARACTERS", 10)
        assert read(frame.write_csv(separator=separator))[0].rows() == frame.rows()


def test_quotes_that_search_engines_leave_bare():
    cells, _ = read('protein\tposition\tname\nP1\t3\t"Hot" 5" protein\nP2\t4\n')
    assert cells["name"].to_list() == ['"Hot" 5" protein', None]


def test_row_names_from_r():
    assert read('"protein"\t"position"\n"1"\t"P1"\t3\n"2"\t"P2"\t4\n')[0]["position"].to_list() == ["3", "4"]


@pytest.mark.parametrize("format", ["tsv", "csv", "json", "parquet", "xlsx"])
def test_a_column_with_no_name_gets_none(tiny, format):
    written = score(",protein,position\nfirst,P00001,10\n", tiny).render(format)
    if format == "json":
        assert json.loads(written)["sites"][0][""] == "first"
    else:
        assert read(written)[0].row(0, named=True)[""] == "first"


def test_repeated_and_odd_column_names(tiny):
    found = score("protein,position,x,x,,*,^.$,fpr\nP00001,10,1,2,3,4,5,6\n", tiny)
    assert found.rows.columns[:9] == [
        "protein",
        "position",
        "x",
        "x_2",
        "",
        "*",
        "^.$",
        "fpr",
        "lysite_protein",
    ]
    assert found.rows.row(0)[2:8] == tuple("123456")
    assert "lysite_fpr" in found.rows


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "P1,3,a,b\n", "Line 4 .* 4 cells"),
        (CLEAN + 'P1,3,"open\nP1,4,x\n', "Line 4 .* quote"),
        (CLEAN.encode() + b"P1,3," + b"a" * 2**20 + b"\nP1,3,\xff\n", "Line 5 .* not text"),
        ("protein,position,position\nP1,2,3\n", "two columns named 'position'"),
        (as_xlsx([["protein", "position"]])[:-40], "as an xlsx"),
        (as_parquet(pl.DataFrame({"protein": ["a"]}))[:-9], "as Parquet"),
    ],
    ids=range(6),
)
def test_a_damaged_table_is_refused_with_the_cause(content, message, tiny):
    with pytest.raises(InputError, match=message):
        score(content, tiny)


@pytest.mark.parametrize(
    "content",
    [
        "gene\tscore\nMAKE\t1\n",
        "GAPDH 67\nENOK 89\n",
        "P12345\nQ9KKK1\n",
        "sequence\nMAKEGLTRVLDAAK\nMKKLLAAGGR\n",
        "name,sequence\na,MAKEGLTR\n",
        "P12345 K67R\n",
        as_xlsx([["gene", "score"], ["MAKE", 1]]),
    ],
    ids=range(7),
)
def test_an_unknown_table_is_not_a_sequence(content, tiny):
    with pytest.raises(InputError, match=r"Expected FASTA, a table|marks no sites"):
        score(content, tiny, None, species="ecoli")


@pytest.mark.parametrize(
    "content",
    [
        "        1 makegltrvl daaksgdtea\n       21 lr\n",
        "MAKEGLTRVL DAAKSGDTEA     20\nLR     22\n",
        "1\tMAKEGLTRVLDAAKSGDTEALR\n",
        "My protein, with notes\n>a\nMAKEGLTRVLDAAKSGDTEALR\n",
    ],
)
def test_a_pasted_sequence_is_not_a_table(content, tiny):
    found = score(content, tiny, None, species="ecoli", modifications=("acetylation",))
    assert found.ours("position") == [3, 14]


def test_pages_join_up(tiny, monkeypatch):
    whole = score(SAMPLES / "diann.tsv", tiny).rows
    frame = pl.read_csv(SAMPLES / "diann.tsv", separator="\t", infer_schema=False)
    monkeypatch.setattr(page, "PAGE_ROWS", 2)
    for content in (SAMPLES / "diann.tsv", as_xlsx([frame.columns, *frame.rows()]), as_parquet(frame)):
        paged = score(content, tiny)
        assert len(paged.chunks) == 3
        assert paged.rows.equals(whole)


def test_a_table_with_no_rows_has_its_columns(tiny):
    for name in ("psm.tsv", "evidence.txt", "discoverer_psms.txt", "Acetyl (K)Sites.txt", "proforma.csv"):
        found = score((SAMPLES / name).read_text().partition("\n")[0] + "\n", tiny)
        assert found.rows.schema == score(SAMPLES / name, tiny).rows.schema
        assert "no sites" in found.report.notes[0]


def test_spreadsheet_cells_keep_their_digits_and_errors():
    report = Report()
    table = [["protein", "position", "x"], ["P1", 3, 6.305e-16], ["P1", 4, "#N/A"], ["P1", 5, "007"]]
    assert read(as_xlsx(table, table), report=report)[0]["x"].to_list() == ["6.305e-16", "#N/A", "007"]
    assert "has a table too" in report.notes[0]


def test_parquet_columns_keep_their_types(tiny):
    frame = pl.DataFrame({"protein": ["P00001"], "position": [10.0], "q": [0.1], "list": [[1, 2]]})
    found = score(frame, tiny, modifications=("acetylation",))
    assert found.rows.row(0)[:5] == ("P00001", 10.0, 0.1, "[1, 2]", ALPHA)


def test_a_parquet_column_without_a_name_gets_none():
    frame = pl.DataFrame({"": [1], "protein": ["P00001"], "position": [10]})
    assert read(as_parquet(frame))[0].columns == frame.columns


def test_the_size_limit_applies_inside_xlsx_and_parquet():
    rows = [["P1", 3, f"{number}" + "a" * 20_000] for number in range(50)]
    names = ["protein", "position", "x"]
    for content in (as_xlsx([names, *rows]), as_parquet(pl.DataFrame(rows, names, orient="row"))):
        assert len(content) < 100_000
        assert len(read(content, 2_000_000)[0]) == 50
        with pytest.raises(LimitError, match="after decompression"):
            read(content, 100_000)


def test_parquets_size_is_known_before_it_is_read():
    frame = pl.DataFrame(
        {"text": [f"{n}" + "a" * 1000 for n in range(300)], "flag": True, "x": 0.5, "n": [1] * 300}
    )
    frame.write_parquet(stream := io.BytesIO(), row_group_size=100, data_page_size=20_000)
    assert 300_000 < unpacked_size(stream) < 320_000
    with pytest.raises(InputError, match="damaged"):
        read(stream.getvalue()[:-20], max_bytes=10**6)


def test_a_parquet_footer_with_a_number_for_a_struct_is_damage():
    footer = bytes([0x49, 0x1C, 0x19, 0x1C, 0x35, 2, 0, 0, 0])  # a row group, its column, then its metadata
    with pytest.raises(InputError, match="damaged") as raised:
        read(b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1", max_bytes=10**6)
    assert isinstance(raised.value.__cause__, AttributeError)


@pytest.mark.parametrize("head", ["protein,position\n", "MTD\tmzTab-version\t1.0.0\n"])
def test_an_endless_line_cannot_fill_memory(head):
    endless = gzip.compress(head.encode()) + gzip.compress(b"P" * (1 << 20)) * 40
    with pytest.raises(InputError, match=r"Line 2 .* over 16,777,216 characters"):
        read(endless, max_bytes=20 << 20)


def test_the_sections_above_mztabs_psms_wait_on_disk(tiny, monkeypatch):
    sample = (SAMPLES / "psms.mzTab").read_bytes().replace(b"\n", b"\r\n")
    from_memory = score(sample, tiny).render("mztab")
    monkeypatch.setattr(mztab, "_BYTES_HELD", 1)
    assert score(sample, tiny).render("mztab") == from_memory


def test_only_a_server_limits_the_number_of_proteins(monkeypatch):
    monkeypatch.setattr(protein_index, "_MOST_ON_A_SERVER", 1)
    with open_input(PROTEINS) as file:
        assert protein_index.ProteinIndex(file).only_name is None
    with open_input(PROTEINS, max_bytes=10**6) as file, pytest.raises(LimitError, match="over 1 proteins"):
        protein_index.ProteinIndex(file)


def test_the_index_forgets_its_answers_when_they_grow_large(monkeypatch):
    monkeypatch.setattr(protein_index, "_MOST_BYTES_REMEMBERED", 1)
    with open_input(PROTEINS) as file:
        index = protein_index.ProteinIndex(file)
    found = [index.look_up(pl.Series([name]))["entry"][0] for name in ("P00002", "none", "P00001", "P00002")]
    assert (found, len(index._found)) == ([1, None, 0, 1], 1)


def sites_of(table, proteins=None, **choices):
    with open_input(table) as file, open_input(proteins or b"") as fasta:
        return read_sites(file, proteins and fasta, report := Report(), **choices), report


def test_training_reads_the_acylations_of_peptides():
    found, _ = sites_of(SAMPLES / "diann.tsv", PROTEINS)
    assert found.sites.select("line", "position", "modification", "species").rows() == [
        (2, 10, "acetylation", "ecoli"),
        (3, 19, "acetylation", "ecoli"),
        (3, 25, "succinylation", "ecoli"),
        (5, 26, "acetylation", "ecoli"),
    ]
    assert len(found.proteins[ALPHA]) == 60
    assert sites_of(SAMPLES / "diann.tsv", PROTEINS, modifications=["succinyl"])[0].sites[
        "line"
    ].to_list() == [3]


def test_training_reads_a_new_acylation():
    found, _ = sites_of(
        b"protein,peptide\nP00001,AGLTDK[Benzoyl]VAER", PROTEINS, modifications=["benzoylation"]
    )
    assert found.sites["position"].to_list() == [10]
    with pytest.raises(UsageError, match="--modification"):
        sites_of(b"protein,position\nP00001,10\n", PROTEINS)


def test_a_database_row_is_checked_against_a_changed_protein():
    changed = PROTEINS.read_bytes().replace(b"VAERLL", b"VAERWW")
    for name in ("cplm.txt", "dbptm.txt"):
        found, report = sites_of(SAMPLES / name, changed, modifications=["acetylation"])
        assert found.sites["position"].to_list() == [26]
        assert "another window" in report.problems[0].reason


def test_two_versions_of_a_protein_get_two_names():
    table = b"PLMD-1\tP1\t2\tAcetylation\tMKAL\thuman\t1\nPLMD-2\tP1\t3\tAcetylation\tMAKL\thuman\t1\n"
    assert sites_of(table)[0].proteins == {"P1": "MKAL", "P1#2": "MAKL"}


@pytest.mark.parametrize("as_parquet", [False, True])
def test_a_column_named_like_a_pattern_keeps_its_cells(as_parquet, tiny):
    table, saved = pl.DataFrame({"^a$": ["=1"], "^protein$": ["P00001"], "position": [10]}), io.BytesIO()
    (table.write_parquet if as_parquet else table.write_csv)(saved)
    found = score(saved.getvalue(), tiny)
    header, row = parse(found.render("tsv").decode())
    assert (header[0], row[0]) == ("^a$", "'=1")
    for format in ("xlsx", "parquet"):
        assert read(found.render(format))[0].to_series(0).to_list() == ["=1"]


@pytest.mark.parametrize("letter", "éß")
def test_a_foreign_letter_at_the_site_refuses_only_its_row(letter, tiny):
    table = f"protein\tposition\tprotein sequence\na\t3\tMA{letter}KL\nb\t3\tMAKEL\n".encode()
    notes = score(table, tiny, None, species="ecoli").ours("note")
    assert notes == ["the sequence has characters that are not residues", None]
