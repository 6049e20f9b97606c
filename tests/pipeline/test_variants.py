import random

import polars as pl
import pytest
from Bio import SeqIO
from hypothesis import given
from hypothesis import strategies as st

import lysite
from lysite.errors import InputError, SkippedRecordWarning
from lysite.pipeline import variants
from lysite.sequences.alphabet import AMINO_ACIDS
from tests.support import EXAMPLE_PROTEINS, cli

# Lysines at 4, 10 and 80, and an arginine at 14.
PROTEIN = "MSEKAGLTDK" + "VAERLLQGDS" + "PEFDTYAGNS" * 5 + "TTIWHSDEGK" + "QQLCNMEARV" + "SSDGFYTLEA" * 6
PROTEINS = f">sp|P00001|ALPHA_ECOLI Made up OS=Escherichia coli GN=alpA\n{PROTEIN}\n>other\nMAKGT\n"


def changes(table, **choices):
    return lysite.variants(table, PROTEINS, modification="acetylation", threads=1, **choices)


def test_scores_equal_those_of_predict_on_the_mutated_protein(monkeypatch):
    monkeypatch.setattr(variants, "RESIDUES_AT_ONCE", 20_000)
    with EXAMPLE_PROTEINS.open() as stream:
        records = list(SeqIO.parse(stream, "fasta"))
    chance, lines, mutants = random.Random(0), [], []
    for line in range(1, 201):
        record = chance.choice(records)
        at, new = chance.randrange(len(record)), chance.choice(AMINO_ACIDS + "KKKRR")
        lines.append(f"{record.id} {record.seq[at]}{at + 1}{new}")
        organism = record.description[record.description.index(" OS=") :]
        mutants.append(f">{line}{organism}\n{record.seq[:at]}{new}{record.seq[at + 1 :]}\n")

    found = lysite.variants(lines, EXAMPLE_PROTEINS)
    assert found["line"].unique(maintain_order=True).to_list() == list(range(1, 201))
    assert {"gained", "lost", "same_call"} <= set(found["effect"])
    for source, owner, prefix in (
        ("".join(mutants), "line", ""),
        (EXAMPLE_PROTEINS, "protein", "reference_"),
    ):
        predicted = lysite.predict(source).select(
            "protein", "position", "modification", "probability", "call"
        )
        expected = {row[:3]: row[3:] for row in predicted.rows()}
        columns = pl.col(owner).cast(str), "position", "modification", f"{prefix}probability", f"{prefix}call"
        for row in found.select(columns).rows():
            assert row[3:] == expected.get(row[:3], (None, None))


@given(st.lists(st.text("KRPAAAAAAAAAAAAAAAAA", min_size=1, max_size=60), min_size=1, max_size=3), st.data())
def test_the_lysines_reported_are_those_in_reach_or_with_no_cut_between(sequences, data):
    lines, expected = [], []
    for line, number in enumerate(data.draw(st.permutations([*range(len(sequences))] * 2)), 1):
        old = sequences[number]
        at, new = data.draw(st.integers(0, len(old) - 1)), data.draw(st.sampled_from("KRA"))
        lines.append(f"p{number} {old[at]}{at + 1}{new}")
        for site, residue in enumerate(old):
            between = old[min(site, at) + 1 : max(site, at)]
            is_near = len(between) < 16 or not set(between) & set("KR")
            if is_near and (residue == "K" or (site == at and new == "K")):
                expected.append((line, site + 1))
    proteins = {"other": "MEKLF"} | {f"p{number}": old for number, old in enumerate(sequences)}
    found = lysite.variants(lines, proteins, "ecoli", modification="acetylation", threads=1)
    assert found.select("line", "position").drop_nulls().rows() == expected


def test_lysines_gained_and_lost():
    found = changes(["P00001 K10R", "P00001 A5K"]).select("variant", "position", "effect", "change").rows()
    assert [row[:2] for row in found] == [("K10R", 4), ("K10R", 10), ("A5K", 4), ("A5K", 5), ("A5K", 10)]
    assert (found[1][2:], found[3][2:]) == (("lost", None), ("gained", None))


def test_a_call_that_changes_is_marked():
    row = changes(["P00001 R14A"]).filter(position=10).row(0, named=True)
    assert row["change"] == pytest.approx(row["probability"] - row["reference_probability"])
    between = row["reference_probability"] + row["change"] / 2
    found = changes(["P00001 R14A"], cutoff=between).filter(position=10)
    assert found["effect"].item() == ("call_gained" if row["change"] > 0 else "call_lost")


def test_a_moved_cut_is_marked_however_far_it_is():
    far = changes(["P00001 T45R", "P00001 T45A"]).filter(position=80)
    assert far.select("variant", "cut_moved").rows() == [("T45R", True), ("T45A", False)]
    assert far["peptide"][0] == PROTEIN[45:89]
    assert changes(["P00001 R14K"]).filter(position=10)["cut_moved"].item() is False


def test_cut_only_compares_with_a_residue_that_does_not_cut():
    cutting = [f"P00001 {PROTEIN[at - 1]}{at}R" for at in range(55, 89) if at != 80]
    found = changes(cutting).filter(position=80)
    uncut = changes([line[:-1] + "Q" for line in cutting]).filter(position=80)["change"]
    assert found["cut_moved"].all()
    assert found["cut_only"].to_list() == (uncut.abs() < found["change"].abs() / 4).to_list()
    assert 0 < found["cut_only"].sum() < len(found)


@pytest.mark.parametrize(
    "table",
    [
        "P00001\tp.Lys10Arg\nP00001 p.(Ala5Gly)\n",
        "# from the clinic\nP00001:p.Lys10Arg\n\nalpA_A5G\n",
        "P00001,K10R,benign\nP00001,a5g,unknown\n",
        "P00001  K10R benign\nP00001 A5G\n",
        "Variants\n\nUniProt ID;Mutation;Comment\nP00001;K10R;x\nP00001; p.A5G ;y\n",
        "gene\tHGVSp\nalpA\tNP_1.1:p.Lys10Arg\nalpA\tNP_1.1:p.Ala5Gly\n",
        "variant\nP00001 K10R\nP00001 A5G\n",
        pl.DataFrame({"protein": "P00001", "pos": [10.0, 5.0], "ref": ["K", "Ala"], "alt": ["R", "Gly"]}),
    ],
    ids=range(8),
)
def test_the_ways_that_people_write_variants(table):
    assert changes(table).drop("line").equals(changes(["P00001 K10R", "P00001 A5G"]).drop("line"))


def test_one_protein_needs_no_name():
    assert lysite.variants("K10R", PROTEIN, "ecoli")["variant"][0] == "K10R"


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("P00001 K11R", "wrong reference residue: the protein has V at 11, not K"),
        ("P00001 K999R", "outside the protein"),
        ("P00001 K10*", "not one substitution"),
        ("P00001 p.Lys10del", "not one substitution"),
        ("P00001 K10R;A5G", "not one substitution"),
        ("P00001\tK10R A5G", "not one substitution"),
        ("P00001 K10R A5G", "not one substitution"),
        ("P99999 K10R", "not in the proteins"),
        ("K10R", "names no protein"),
        ("other K3R", "names no species"),
    ],
)
def test_a_variant_that_cannot_be_scored_stays_with_the_reason(line, reason):
    with pytest.warns(SkippedRecordWarning, match="line 2"):
        found = changes(f"P00001 A5G\n{line}\n").filter(line=2)
    assert reason in found["note"].item()


def test_a_variant_far_from_every_lysine_has_a_row():
    assert changes(["P00001 A150G"]).select("variant", "note").rows() == [("A150G", "no lysine nearby")]


def test_another_file_is_refused():
    with pytest.raises(InputError, match="P12345 K67R"):
        changes(PROTEINS)


def test_the_command(tmp_path):
    (fasta := tmp_path / "proteins.fasta").write_text(PROTEINS)
    result = cli("variants", "-", "--proteins", fasta, "-m", "acetylation", stdin="P00001 A5G\nP00001 K11R\n")
    assert result.exit_code == 3
    assert "P00001|ALPHA_ECOLI K11R (line 2): wrong reference" in result.stderr
    assert len(result.stdout.splitlines()) == 4
    assert cli("variants", fasta).exit_code == 2
