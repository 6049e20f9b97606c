import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lysite
from lysite.errors import UsageError
from tests.formats.tables.helpers import ALPHA, BETA, PROTEINS, SAMPLES, parse, score
from tests.support import cli

# One site; two sites; an N-terminal acetyl on a lysine; a shared peptide; a trimethyl.
PEPTIDE_TABLES = [
    "evidence.txt",
    "psm.tsv",
    "diann.tsv",
    "spectronaut.tsv",
    "discoverer_psms.txt",
    "discoverer_groups.txt",
    "proforma.csv",
    "psms.mzTab",
]
# One site; something that is no site; a site of a shared peptide.
SITE_TABLES = [
    "Acetyl (K)Sites.txt",
    "combined_site_K_42.0106.tsv",
    "spectronaut_sites.tsv",
    "plain.csv",
    "plmd.elm",
    "cplm.txt",
    "dbptm.txt",
]


@pytest.fixture(scope="module")
def probability(tiny):
    rows = lysite.predict(PROTEINS, model=tiny).select("protein", "position", "modification", "probability")
    return {row[:3]: row[3] for row in rows.rows()}


@pytest.mark.parametrize("name", PEPTIDE_TABLES)
def test_peptides_are_scored_where_they_lie(name, tiny, probability):
    found = score(SAMPLES / name, tiny)
    assert found.ours("protein") == [ALPHA, ALPHA, None, BETA, None]
    assert found.ours("position") == ["10", "19;25", None, "26", None]
    assert found.ours("modification")[1] == "acetylation;succinylation"
    assert found.ours("note") == [None, None, "no acylated lysine", None, "no acylated lysine"]
    assert [float(value) for value in found.ours("probability")[1].split(";")] == [
        probability[ALPHA, 19, "acetylation"],
        probability[ALPHA, 25, "succinylation"],
    ]
    assert found.report.skipped == 0


@pytest.mark.parametrize("name", SITE_TABLES)
def test_sites_are_scored_in_their_leading_protein(name, tiny, probability):
    found = score(SAMPLES / name, tiny)
    assert found.ours("position") == ["10", None, "26"]
    assert float(found.ours("probability")[2]) == probability[BETA, 26, "acetylation"]
    assert found.report.skipped == 0


@pytest.mark.parametrize("name", [*PEPTIDE_TABLES[:6], *SITE_TABLES[:3], "plmd.elm"])
def test_the_users_cells_come_back_as_they_were(name, tiny):
    theirs = parse((SAMPLES / name).read_text())
    written = parse(score(SAMPLES / name, tiny).render("tsv").decode())
    assert [row[: len(theirs[0])] for row in written] == theirs


@pytest.mark.parametrize("name", [*PEPTIDE_TABLES[:6], SITE_TABLES[0]])
def test_names_as_r_spells_them(name, tiny):
    header, rest = (SAMPLES / name).read_text().split("\n", 1)
    mangled = re.sub(r'[^\w\t"]', ".", header.replace("#", "X#"))
    found, clean = score(f"{mangled}\n{rest}", tiny), score(SAMPLES / name, tiny)
    assert found.ours("probability") == clean.ours("probability")


@pytest.mark.parametrize("name", ["psm.tsv", "plain.csv", "proforma.csv"])
def test_a_scored_table_can_be_scored_again(name, tiny):
    once = score(SAMPLES / name, tiny)
    twice = score(once.render("tsv"), tiny)
    assert twice.rows[:, : once.rows.width].equals(once.rows)
    assert twice.rows[:, once.rows.width :].rows() == once.rows[:, -15:].rows()


def test_the_output_for_fasta_is_a_table_too(tiny):
    first = score(PROTEINS, tiny, None)
    for proteins in (PROTEINS, None):
        again = score(first.render("tsv"), tiny, proteins)
        assert list(map(float, again.ours("probability"))) == first.ours("probability")


@given(st.sets(st.sampled_from([4, 10, 19, 25, 36]), min_size=1), st.integers(1, 4), st.integers(36, 60))
def test_any_peptide_of_a_protein(tiny, sites, first, last):
    sequence = PROTEINS.read_text().split("\n")[1].replace(" ", "")
    tags = {"M": "(Oxidation (M))", "S": "[+79.966]"}
    peptide = "".join(
        sequence[at - 1] + ("(Acetyl (K))" if at in sites else tags.get(sequence[at - 1], ""))
        for at in range(first, last + 1)
    )
    found = score(f"protein\tpeptide\nP00001\t{peptide}\nP00001\t{peptide}\n", tiny)
    assert found.ours("position") == [";".join(map(str, sorted(sites)))] * 2


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        ("protein,position\nP00001,11", "the protein has V at 11, not K"),
        ("protein,position\nP00001,61", "outside the protein"),
        ("protein,position\nP00001,0", "outside the protein"),
        ("protein,position\nP00001,", "no position"),
        ("protein,position\n,10", "names no protein"),
        ("protein,position\nP00001,1.000", "'1.000' is not a number"),
        ('protein,position\nP00001,"10,019"', "'10,019' is not a number"),
        ("protein,position\nP00001-2,10", "not in"),
        ("protein,position,window\nP00001,10,LLQGKSPEF", "another window at 10"),
        ("protein,position,window\nP00001,10,GLTDKVAE", "odd length"),
        ("protein,peptide\nP00001,AGLTDK[Acetyl]VAEW", "not in the protein"),
        ("protein,peptide\nP00001,K[Acetyl]", "more than once"),
        ("protein,peptide\nP00001,AGLTDK[170]VAER", "acetylation or trimethylation"),
        ("protein,modified peptide\nP00001,AGLTDK*VAER", "not written as"),
        ("protein,modified peptide\nP00001,AGLTDK<ace>VAER", "not written as"),
        ("protein,modified peptide\nP00001,AGLTDK{Acetyl}VAER", "not written as"),
        ("protein,modified peptide\nP00001,AGLTDK-acVAER", "not written as"),
        ("protein,modified peptide\nP00001,AGLTDKcrVAER", "not written as"),
        ("Modified sequence,Proteins\nAGLTDK*VAER,P00001", "not written as"),
        ("protein,residue\nP00001,acK10", "'acK10' is not a number"),
        ("protein,peptide\nP00001,AGLTDK(0.98)VAER", "or another modification"),
        ("Modified sequence,Proteins\n_AGLTDK(su)VAER_,P00001", "succinylation or sumoylation"),
        (
            "Modified sequence,Proteins,Modifications\n_AGLTDK(su)VAER_,P00001,Succinyl (K);SUMO (K)",
            "succinylation or sumoylation",
        ),
        ("protein,peptide\nP00001,[Acetyl]?AGLTDKVAER", "not placed"),
        ("protein,peptide\nP00001,AGL(TDK)[Acetyl]VAER", "not placed"),
        (
            "Peptide,Protein,Protein Start,Assigned Modifications\nAGLTDKVAER,P00001,14,6K(42.0106)",
            "another peptide",
        ),
        ("Sequence,Modifications,Master Protein Accessions\nAGLTDKVAER,1xAcetyl [K],P00001", "not placed"),
        (
            "MTD\tx\ty\nPSH\tsequence\taccession\tmodifications\nPSM\tSEKAGLTDK\tP00001\t3|9-UNIMOD:1",
            "not placed",
        ),
    ],
)
def test_a_site_that_cannot_be_scored_stays_with_the_reason(table, reason, tiny):
    found = score(table, tiny)
    assert found.ours("probability") == [None]
    assert reason in found.ours("note")[0]
    assert [(problem.line, problem.reason) for problem in found.report.problems] == [
        (table.count("\n") + 1, found.ours("note")[0])
    ]


def test_a_row_keeps_the_sites_that_can_be_scored(tiny):
    found = score(
        "protein\tsite\tPTM\nalpA\tK10; K11; K19\tKac\nP00001\t4\tAcetylaton\nP00001\t4\tGlyGly", tiny
    )
    assert found.ours("position") == ["10;19", None, None]
    assert "V at 11" in found.ours("note")[0]
    assert "no task for acetylaton" in found.ours("note")[1]
    assert found.report.skipped == 2


@pytest.mark.parametrize("typed", ["10", " k10 ", "Lys-10", "K10ac", "10.0", "1.0E+01"])
def test_the_ways_to_write_a_position(typed, tiny):
    assert score(f"protein,position,ptm\nP00001,{typed},Acetyl_K", tiny).ours("position") == ["10"]


def test_a_modified_lysine_in_the_residue_column_is_a_lysine(tiny):
    rows = "".join(f"P00001,10,Acetyl,{residue}\n" for residue in ("acK", "N6-acetyllysine", "S"))
    assert score(f"protein,position,ptm,residue\n{rows}", tiny).ours("position") == ["10", "10", None]


def test_maxquants_two_letters_stand_for_the_name_beside_them(tiny):
    table = (
        "Modified sequence\tProteins\tModifications\n"
        "_AGLTDK(su)VAERLLQGK(su)_\tP00001\tOxidation (M),2 Succinyl (K)\n"
        "_AGLTDK(gl)VAER_\tP00001\tGlutaryl (K)\n"
        "_AGLTDK(gl)VAER_\tP00001\tGlyGly (K)\n"
    )
    found = score(table, tiny)
    assert found.ours("modification") == ["succinylation;succinylation", None, None]
    assert "no task for glutarylation" in found.ours("note")[1]
    assert found.ours("note")[2] == "no acylated lysine"


@pytest.mark.parametrize("proteins", ["Protein", "Proteins"])
def test_the_residues_beside_a_peptide_are_no_marks(proteins, tiny):
    found = score(f"Modified sequence,{proteins}\nK.AGLTDK[Acetyl]VAER.L,P00001", tiny)
    assert (found.ours("position"), found.ours("note")) == (["10"], [None])


def test_mztab_cells_that_a_spreadsheet_has_quoted(tiny):
    head = "MTD\tx\ty\nPSH\tsequence\taccession\tmodifications\n"
    found = score(head + 'PSM\tSEKAGLTDK\tP00001\t"3-UNIMOD:1,9-UNIMOD:1"\n', tiny)
    assert found.ours("position") == ["4;10"]


def test_a_download_without_a_header_under_a_title(tiny):
    rows = (SAMPLES / "dbptm.txt").read_text().replace("\t10\t", "\tten\t")
    found = score(f"Downloaded in May\n\n{rows}", tiny)
    assert found.ours("position") == [None, None, "26"]
    assert [problem.line for problem in found.report.problems] == [3]


def test_an_offset_of_zero_is_not_the_lysine_before_the_peptide(tiny):
    found = score("Sequence,Modifications,Master Protein Accessions\nAGLTDK,K0(Acetyl),P00001", tiny)
    assert (found.ours("position"), found.ours("note")) == ([None], ["the peptide has no lysine at 0"])


def test_isoleucine_matches_leucine(tiny):
    assert score("protein,peptide\nP00001,AGITDK[Acetyl]VAER", tiny).ours("position") == ["10"]


@pytest.mark.parametrize("name", ["sp|P00009|BAD_ECOLI", "P00009", "BAD_ECOLI"])
def test_a_protein_that_cannot_be_read_is_named_with_its_line(tiny, name):
    proteins = ">good\n1 mak gt\n>sp|P00009|BAD_ECOLI\nMAK\nG?T\n>good\nMAKGT*\n"
    table = f"protein,position,modification\ngood,3,Kac\n{name},3,Kac\n"
    found = score(table, tiny, proteins, species="ecoli")
    assert found.ours("position") == ["3", None]
    assert (
        found.ours("note")[1] == "the protein, at line 5 of the proteins, was skipped: '?' is not a residue"
    )


@pytest.mark.parametrize("proteins", [">a\n>a\nMKAL\n", ">a\nMKAL\n>a\n"])
def test_an_empty_record_does_not_hide_its_namesake(tiny, proteins):
    assert score("protein,position\na,2", tiny, proteins, species="ecoli").ours("note") == [None]


def test_a_name_that_fits_two_proteins_is_not_guessed(tiny):
    found = score("protein,position\na,2", tiny, ">a\nMKAL\n>a\nMKWL\n", species="ecoli")
    assert "different proteins" in found.ours("note")[0]


def test_which_modifications_are_scored(tiny):
    assert score("protein,position\nP00001,10", tiny).ours("modification") == ["acetylation;succinylation"]
    asked = score(SAMPLES / "plain.csv", tiny, modifications=("succinyl",))
    assert asked.ours("modification") == ["succinylation", None, "succinylation"]
    assert any("reports otherwise: 2" in note for note in asked.report.notes)
    with pytest.raises(UsageError, match=r"no task for acetylation in human.*lysite train"):
        score(SAMPLES / "plain.csv", tiny, species="human")


def test_each_row_has_its_own_species(tiny):
    table = "protein,position,organism\nP00001,10,9606\nP00001,10,\nP00001,10,Bos taurus\n"
    found = score(table, tiny)
    assert found.ours("species") == ["human", "ecoli", None]
    assert "bos_taurus" in found.report.problems[0].reason


def test_without_proteins_windows_are_scored(tiny):
    found = score(SAMPLES / "Acetyl (K)Sites.txt", tiny, None, species="ecoli")
    assert found.ours("window")[0] == "_MSEKAGLTDKVAERLLQGKS"
    assert found.ours("note")[1] == "decoy"
    assert "several windows" in found.ours("note")[2]
    assert found.report.skipped == 1
    assert score(SAMPLES / "dbptm.txt", tiny, None).ours("position") == ["10", None, "26"]


@pytest.mark.parametrize("name", ["psm.tsv", "diann.tsv", "plain.csv", "spectronaut_sites.tsv"])
def test_without_proteins_or_a_wide_window_the_call_is_wrong(name, tiny):
    with pytest.raises(UsageError, match="--proteins"):
        score(SAMPLES / name, tiny, None, species="ecoli")


def test_decoys_are_scored_only_if_asked_for(tiny):
    table, proteins = "protein,position\nrev_a,2\n", ">rev_a\nMKAL\n"
    assert score(table, tiny, proteins, species="ecoli").ours("note") == ["decoy"]
    assert score(table, tiny, proteins, species="ecoli", keep_decoys=True).ours("position") == ["2;2"]


def test_called_only_keeps_the_rows_with_a_call(tiny):
    assert score(SAMPLES / "psm.tsv", tiny, cutoff=0, called_only=True).ours("position") == [
        "10",
        "19;25",
        "26",
    ]
    assert score(SAMPLES / "psm.tsv", tiny, cutoff=1, called_only=True).rows.is_empty()


@pytest.mark.parametrize(
    "name",
    [
        "test_diann_input.tsv",
        "test_fragpipe_input.tsv",
        "test_spectronaut_input.tsv",
        "pd_psm_input.Rnames.tsv",
        "maxq_lf_evidence.Rnames.tsv",
        "labelfree_SQI.mzTab",
    ],
)
def test_real_exports_without_sites_say_so(name, data_dir, tiny):
    path = data_dir / "user-files" / name
    result = cli("predict", path, "--model", tiny)
    assert result.exit_code == 0
    assert "no sites" in result.stderr
    theirs, written = parse(path.read_text()), parse(result.stdout)
    assert [new[: len(old)] for old, new in zip(theirs, written, strict=True)] == theirs


def test_a_real_maxquant_table(data_dir):
    path = data_dir / "user-files" / "Acetyl (K)Sites.txt"
    refused = cli("predict", path)
    assert (refused.exit_code, refused.stdout) == (2, "")
    assert "--species" in refused.stderr and "lysite train" in refused.stderr

    result = cli("predict", path, "--species", "ecoli")
    theirs, written = parse(path.read_text()), parse(result.stdout)
    assert [row[: len(theirs[0])] for row in written] == theirs
    rows = [dict(zip(written[0], row, strict=True)) for row in written[1:]]
    for row in rows:
        scorable = row["Reverse"] != "+" and len(row["Sequence window"]) == 31
        assert (bool(row["probability"]), bool(row["note"])) == (scorable, not scorable)
        assert row["window"] in row["Sequence window"]
    assert "/windows@" in rows[0]["model"]
    assert result.exit_code == 3
