from xml.etree import ElementTree

import pytest

import lysite
from lysite.errors import InputError, UsageError
from lysite.pipeline import explanation
from tests.support import cli

PROTEIN = "MSEKAGLTDKVAERLLQGDS"
TASK = {"species": "ecoli", "modification": "acetylation"}


@pytest.mark.parametrize(
    ("sequence", "site", "windows"), [(PROTEIN, 10, False), (f"______{PROTEIN}AAAAA", 16, True)]
)
def test_each_score_is_that_of_the_substituted_sequence(sequence, site, windows, monkeypatch):
    monkeypatch.setattr(explanation, "RESIDUES_AT_ONCE", 4000)
    found = lysite.explain(sequence, position=site, windows=windows, **TASK)
    places = (found["offset"] + site - 1).to_list()
    assert [sequence[at] for at in places] == found["residue"].to_list()
    assert len(found.unique(["offset", "substitute"])) == len(found) == 19 * len(set(places)) >= 19 * 19

    mutants = [
        sequence[:at] + new + sequence[at + 1 :] for at, new in zip(places, found["substitute"], strict=True)
    ]
    predicted = lysite.predict([sequence, *mutants], windows=windows, **TASK).filter(position=site)
    unchanged, *expected = predicted["probability"]
    assert found["substituted_probability"].to_list() == expected
    assert set(found["probability"]) == {unchanged}
    assert found["change"].to_list() == pytest.approx([score - unchanged for score in expected])


def test_without_a_position_every_lysine_is_explained():
    assert lysite.explain(PROTEIN, **TASK)["position"].unique(maintain_order=True).to_list() == [4, 10]
    assert lysite.explain("MAGLT", **TASK).is_empty()
    assert lysite.explain(PROTEIN, cutoff=1, called_only=True, **TASK).is_empty()


@pytest.mark.parametrize(("position", "reason"), [(5, "it has A"), (99, "no residue"), (0, "no residue")])
def test_a_position_that_is_no_lysine(position, reason):
    with pytest.raises(InputError, match=reason):
        lysite.explain(PROTEIN, position=position, **TASK)


def test_a_table_is_refused():
    with pytest.raises(InputError, match="Expected FASTA"):
        lysite.explain("protein\tposition\nMAKE\t3\n", **TASK)


def test_heat_maps(tmp_path):
    command = ("explain", "-", "-s", "ecoli", "-m", "acetylation", "--position", 10)
    beside = cli(*command, "--heat-map", tmp_path / "map.png", stdin=PROTEIN)
    assert len(beside.stdout.splitlines()) == 1 + 19 * 19
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")

    assert cli(*command, "-o", tmp_path / "map.svg", stdin=f">$a^$<--b>\n{PROTEIN}").exit_code == 0
    assert ElementTree.parse(tmp_path / "map.svg").getroot().tag.endswith("svg")
    assert "K10: acetylation, probability" in (tmp_path / "map.svg").read_text()


def test_a_heat_map_of_too_many_sites_is_refused(tmp_path):
    with pytest.raises(UsageError, match="--position"):
        lysite.explain({f"p{n}": "MKAA" for n in range(31)}, heat_map=tmp_path / "map.png", **TASK)
    assert not list(tmp_path.iterdir())
