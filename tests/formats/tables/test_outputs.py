"""The standards, read back by parsers that are not ours."""

import io

import gffutils
import openpyxl
import polars as pl
import pytest
from pyteomics import peff

import lysite
from lysite.errors import UsageError
from lysite.formats.results import Chunk, Report
from lysite.formats.tables import page
from lysite.formats.writers import xlsx
from tests.formats.tables.helpers import ALPHA, BETA, PROTEINS, SAMPLES, Scored, score
from tests.support import cli

ODD = ">=a;b,c%41:é (odd) \\name | here GN=x;y=z\nMAKEGLTR\n"


def sheets(data):
    return [list(sheet.iter_rows()) for sheet in openpyxl.load_workbook(io.BytesIO(data))]


def as_xlsx(**columns):
    return Scored([Chunk(pl.DataFrame(columns))], Report()).render("xlsx")


def test_xlsx_text_stays_text():
    texts = [
        "=1+1",
        "+A1",
        "-2+3",
        "@SUM(A1)",
        "007",
        "2310009E13",
        "SEPT2",
        "http://a.b",
        "<r>&</r>",
        "1" * 17,
    ]
    (rows,) = sheets(as_xlsx(**{"=x": texts, "protein": ["123"] * len(texts)}))
    assert [row[0].value for row in rows] == ["=x", *texts]
    assert {cell.data_type for row in rows for cell in row} == {"s"}


def test_xlsx_numbers_are_numbers():
    (rows,) = sheets(
        as_xlsx(a=["0.9990", "3.9e-05", "1;2"], b=[0.5, float("nan"), None], c=[True, False, None])
    )
    assert [[cell.value for cell in row] for row in rows[1:]] == [
        [0.999, 0.5, True],
        [3.9e-05, "NaN", False],
        ["1;2", None, None],
    ]
    assert rows[1][0].number_format == "0.0000"


def test_xlsx_adds_no_digits_to_single_precision():
    (rows,) = sheets(as_xlsx(q=pl.Series([0.1, 3.9e-5], dtype=pl.Float32)))
    assert [row[0].value for row in rows[1:]] == [0.1, 3.9e-5]


def test_xlsx_loses_nothing_past_its_limits(tiny, monkeypatch):
    monkeypatch.setattr(xlsx, "SHEET_ROWS", 8)
    first = score(PROTEINS, tiny, None)
    assert [len(rows) - 1 for rows in sheets(first.render("xlsx"))] == [7, 7, 4]
    assert list(map(float, score(first.render("xlsx"), tiny).ours("probability"))) == first.ours(
        "probability"
    )
    with pytest.raises(UsageError, match="32,767"):
        as_xlsx(a=["x" * 40_000])


def features(scored):
    return list(gffutils.DataIterator(scored.render("gff3").decode(), from_string=True))


def test_gff3(tiny):
    rows = score(PROTEINS, tiny, None).rows
    scored = score(PROTEINS, tiny, None, cutoff=rows["probability"].median())
    found = features(scored)
    assert [(f.seqid, f.start, f.end, float(f.score)) for f in found] == rows.select(
        "protein", "position", pl.col("position").alias("end"), "probability"
    ).rows()
    terms = {"acetylation": ["MOD:00064"], "succinylation": ["MOD:01819"]}
    for feature, call, modification in zip(found, scored.ours("call"), rows["modification"], strict=True):
        assert (feature.featuretype == "lysine") != call
        assert feature.attributes.get("Ontology_term") == (terms[modification] if call else None)
    assert b"ECO:" not in scored.render("gff3")
    assert [f.start for f in features(score(SAMPLES / "psm.tsv", tiny))] == [10, 19, 25, 26]


@pytest.mark.parametrize("page_rows", [1, 100])
def test_gff3_has_a_site_once_however_many_rows_report_it(page_rows, tiny, monkeypatch):
    monkeypatch.setattr(page, "PAGE_ROWS", page_rows)
    peptides = ["AGLTDK[Acetyl]VAER", "AGLTDK[Succinyl]VAER", "SEK[Acetyl]AGLTDK[Acetyl]VAER"]
    found = features(score("protein,peptide\n" + "".join(f"P00001,{each}\n" for each in peptides), tiny))
    assert [(f.start, *f.attributes["modification"]) for f in found] == [
        (10, "acetylation"),
        (10, "succinylation"),
        (4, "acetylation"),
    ]


def test_gff3_escapes_names(tiny):
    feature = features(score(ODD, tiny, None, species="human"))[0]
    assert feature.seqid == "%3Da%3Bb%2Cc%2541:%C3%A9"
    assert feature.attributes["gene"] == ["x;y=z"]


def entries(scored):
    with peff.IndexedPEFF(io.BytesIO(scored.render("peff"))) as reader:
        reader.reset()
        found = list(reader)
        assert reader.number_of_entries == len(found)
        assert all(block["OptionalTagDef"].startswith("predicted:") for block in reader.header_blocks)
    return found


def test_peff_has_every_protein_and_the_called_sites(tiny):
    fasta = PROTEINS.read_text() + ODD + ">bare\nMAGLT\n>bare\nMAGLS\n"
    cutoff = score(PROTEINS, tiny, None).rows["probability"].median()
    scored = score(fasta, tiny, None, species="ecoli", cutoff=cutoff)
    found = entries(scored)
    assert [entry.description["Tag"] for entry in found] == [
        "P00001",
        "P00002",
        "=a;b,c%41_e",
        "bare",
        "bare_2",
    ]
    assert found[1].sequence == "MKDNPQAWERGGSTVEHFARTTIWHKDEGRAKPLEDNAYG"
    terms = {
        "acetylation": ("MOD:00064", "N6-acetyl-L-lysine"),
        "succinylation": ("MOD:01819", "N6-succinyl-L-lysine"),
    }
    for entry, name in zip(found, (ALPHA, BETA), strict=False):
        called = scored.rows.filter("call", protein=name).select("position", "modification").rows()
        assert called
        assert list(map(tuple, entry.description["ModResPsi"])) == [
            (at, *terms[m], "predicted") for at, m in called
        ]


def test_peff_from_a_table(tiny):
    found = entries(score(SAMPLES / "psm.tsv", tiny, cutoff=0))
    assert [[site[0] for site in entry.description["ModResPsi"]] for entry in found] == [[10, 19, 25], [26]]
    with pytest.raises(UsageError, match="whole proteins"):
        score(SAMPLES / "dbptm.txt", tiny, None).render("peff")


def test_peff_reads_back_as_fasta_does(tiny):
    first = score(PROTEINS, tiny, None)
    assert score(first.render("peff"), tiny, None).rows.drop("protein").equals(first.rows.drop("protein"))
    assert score(SAMPLES / "psm.tsv", tiny, first.render("peff")).ours("position")[0] == "10"


@pytest.mark.parametrize("name", ["PEFF_Tiny_Valid.peff", "UniProtExport_3prot.peff"])
def test_the_standards_own_peff_files(name, data_dir, tiny):
    path = data_dir / "user-files" / name
    with peff.IndexedPEFF(str(path)) as reader:
        sequences = [reader[index].sequence for index in range(len(reader))]
    found = lysite.predict(path, "human", model=tiny)
    assert found["position"].to_list() == [at for s in sequences for at, r in enumerate(s, 1) if r == "K"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_mztab_comes_back_with_every_line(line_end, tiny, monkeypatch):
    monkeypatch.setattr(page, "PAGE_ROWS", 4)
    theirs = (SAMPLES / "psms.mzTab").read_text().splitlines()
    content = (line_end.join(theirs) + line_end).encode()
    result = cli("predict", "-", "--proteins", PROTEINS, "--model", tiny, stdin=content)
    *written, _ = result.stdout_bytes.decode().split(line_end)
    for old, new in zip(theirs, written, strict=True):
        assert new.startswith(old + "\t") if old.startswith("PS") else new == old
    names, *rows = [line.split("\t") for line in written if line.startswith("PS")]
    assert all(name.startswith("opt_global_lysite_") for name in names[7:])
    positions = [dict(zip(names, row, strict=True))["opt_global_lysite_position"] for row in rows]
    assert positions == ["10", "19;25", "null", "26", "null"]

    called = score(content, tiny, cutoff=0, called_only=True).render("mztab").decode().splitlines()
    assert [line.split("\t")[10] for line in called if line.startswith("PSM")] == ["10", "19;25", "26"]


@pytest.mark.parametrize("format", ["mztab", "png"])
def test_a_format_that_does_not_fit_writes_nothing(format, tiny):
    result = cli("predict", PROTEINS, "--model", tiny, "--format", format)
    assert (result.exit_code, result.stdout) == (2, "")
