"""`lysite database build`, `lysite profile`, and the folders that it writes."""

import gzip
import json
import logging
import shutil
import subprocess

import numpy as np
import pytest

import lysite
from lysite.errors import InputError, SetupError
from lysite.evolution import psiblast
from lysite.evolution.blast_database import BlastDatabase
from lysite.evolution.folder import ORIGIN_FILE, ProfileFolder
from lysite.evolution.opening import open_searches
from lysite.evolution.progress import SearchProgress
from tests.support import EXAMPLE_PROTEINS, cli, random_protein, require_tool

ORPHAN = random_protein(70)


@pytest.fixture(scope="module")
def proteins(short_proteins):
    return [short_proteins[40], short_proteins[41], ORPHAN]


@pytest.fixture(scope="module")
def written(proteins, database, tmp_path_factory):
    output = tmp_path_factory.mktemp("profiles")
    fasta = ">sp|P1|A\n{0}\n>../b\n{1}\n>orphan\n{2}\n>sp|P1|A\n{0}\n>bad\nMK?\n".format(*proteins)
    return output, cli("profile", "-", "--database", database, "-o", output, stdin=fasta)


@pytest.fixture
def folder(written, tmp_path):
    return shutil.copytree(written[0], tmp_path / "copy")


def test_profile_writes_a_file_a_record_and_says_where_they_came_from(written):
    output, result = written
    names = sorted(path.name for path in output.iterdir())
    assert names == ["_b.pssm", ORIGIN_FILE, "orphan.pssm", "sp_P1_A.pssm", "sp_P1_A~2.pssm"]
    origin = json.loads((output / ORIGIN_FILE).read_text())
    assert (origin["setup"]["database"], origin["no_homologue"]) == ("short", ["orphan.pssm"])
    assert result.exit_code == 3
    assert "Skipped bad" in result.stderr
    assert "Profiles written: 4; new searches: 3." in result.stderr


@pytest.mark.parametrize("command", [("database", "build"), ("profile", "--database", "any")])
def test_a_table_is_not_taken_for_a_protein(command, tmp_path):
    (tmp_path / "genes.tsv").write_text("gene\tscore\nMAKE\t1\n")
    result = cli(*command, tmp_path / "genes.tsv", "-o", tmp_path / "out")
    assert (result.exit_code, "Expected FASTA" in result.stderr) == (1, True)


def test_a_folder_stands_in_for_its_database_whatever_the_names(proteins, database, folder):
    for number, path in enumerate(sorted(folder.glob("*.pssm"))):
        ending = (b"\r\n", b"\r")[number % 2]
        (folder / f"{number}.gz").write_bytes(gzip.compress(path.read_bytes().replace(b"\n", ending)))
        path.unlink()
    source = ProfileFolder(folder)
    assert source.setup == open_searches(database, 1).setup
    assert [profile.has_homologue for profile in source.profiles(proteins)] == [True, True, False]
    searched = lysite.encode(proteins, "PSSM,S-FPSSM", database=database)
    assert lysite.encode(proteins, "PSSM,S-FPSSM", profiles=folder).equals(searched)


def test_files_straight_from_psiblast(proteins, database, tmp_path):
    for number, sequence in enumerate([proteins[0] + "*", ORPHAN]):
        command = ["psiblast", "-db", f'"{database}"', "-num_iterations", "3", "-inclusion_ethresh", "0.001"]
        subprocess.run(
            [*command, "-out_ascii_pssm", tmp_path / str(number)],
            input=sequence.encode(),
            capture_output=True,
            check=True,
        )
    source = ProfileFolder(tmp_path)
    related, alone = source.profiles([proteins[0], ORPHAN])
    assert source.setup is None
    assert (related.has_homologue, len(related.scores), alone.has_homologue) == (
        True,
        len(proteins[0]),
        False,
    )
    assert np.array_equal(alone.scores, open_searches(database, 1).profiles([ORPHAN])[0].scores)


def test_a_file_must_be_whole_and_spell_its_protein(proteins, folder):
    with pytest.raises(InputError, match=r"No profile spells the protein of .* Add its file"):
        ProfileFolder(folder).profiles(["W" + proteins[1][1:]])
    path = folder / "_b.pssm"
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(InputError, match=r"_b\.pssm does, but is cut short"):
        ProfileFolder(folder).profiles([proteins[1]])


def test_two_profiles_of_one_protein_are_ambiguous(proteins, folder):
    path = folder / "sp_P1_A~2.pssm"
    path.write_bytes(path.read_bytes().replace(b" -2 ", b" -3 ", 1))
    with pytest.raises(InputError, match="different profiles of one protein"):
        ProfileFolder(folder).profiles(proteins)


def test_a_missing_or_empty_folder(tmp_path):
    for path in (tmp_path, tmp_path / "absent"):
        with pytest.raises(SetupError, match="lysite profile"):
            ProfileFolder(path)


def test_a_later_run_keeps_another_protein_of_the_same_name(short_proteins, database, folder):
    namesake, before = short_proteins[42], {path.name for path in folder.iterdir()}
    for _ in range(2):
        result = cli("profile", "-", "--database", database, "-o", folder, stdin=f">orphan\n{namesake}\n")
        assert result.exit_code == 0
    found = ProfileFolder(folder).profiles([ORPHAN, namesake])
    assert [profile.has_homologue for profile in found] == [False, True]
    assert {path.name for path in folder.iterdir()} - before == {"orphan~2.pssm"}
    assert json.loads((folder / ORIGIN_FILE).read_text())["no_homologue"] == ["orphan.pssm"]


def test_databases_are_not_mixed_in_a_folder(folder, tmp_path):
    assert cli("database", "build", EXAMPLE_PROTEINS, "-o", tmp_path / "other").exit_code == 0
    result = cli("profile", EXAMPLE_PROTEINS, "--database", tmp_path / "other.pin", "-o", folder)
    assert result.exit_code == 2
    assert "choose a new folder" in result.stderr


def test_the_checksum_is_of_content_however_the_database_was_built(store, tmp_path):
    fasta = "".join(f">p{seed}\n{random_protein(900, seed)}\n" for seed in range(30))
    subprocess.run(
        [require_tool("makeblastdb"), "-dbtype", "prot", "-title", "t", "-out", "db", "-max_file_sz", "10KB"],
        input=fasta.encode(),
        cwd=tmp_path,
        capture_output=True,
        check=True,
    )
    theirs = BlastDatabase.open(tmp_path / "db")
    checksum = theirs.checksum(store)
    assert (
        cli(
            "database", "build", "-", "-o", tmp_path / "db", stdin=gzip.compress(fasta.lower().encode())
        ).exit_code
        == 0
    )
    ours = BlastDatabase.open(tmp_path / "db")
    assert len(theirs.volumes) > len(ours.volumes) == 1
    # Bundles and caches hold this figure, so it must stay the same in every release.
    assert (
        ours.checksum(store) == checksum == "539c00dbe33e706a2d8bdef22f192aebcb5e833c9ef6de5c63db6ee0261ed89d"
    )


@pytest.mark.parametrize(
    "fasta", [b"", b">a\nMK?\n", gzip.compress(b">a\n" + b"MKVLW" * 300_000)[:-9]], ids=range(3)
)
def test_a_failed_build_leaves_the_old_database(tmp_path, fasta):
    require_tool("makeblastdb")
    cli("database", "build", EXAMPLE_PROTEINS, "-o", tmp_path / "db")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert cli("database", "build", "-", "-o", tmp_path / "db", stdin=fasta).exit_code == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before != {}


def test_a_long_run_starts_with_an_estimate(caplog, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.getLogger("lysite"), "propagate", True)
    uniref50 = BlastDatabase(tmp_path, 60_000_000, 18_000_000_000, ())
    with caplog.at_level(logging.INFO, "lysite"):
        SearchProgress(100, 40_000, psiblast.expected_seconds(40_000, uniref50))
    assert "100 proteins to search: roughly 20 hours" in caplog.text
