"""Searches by the real psiblast."""

import os
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lysite.concurrency import Cancellation, submit
from lysite.errors import CancelledError, DeadlineError, SetupError, UnavailableError
from lysite.evolution.blast_database import build_database
from lysite.evolution.opening import open_searches
from lysite.sequences.alphabet import AMINO_ACIDS, to_codes
from lysite.sequences.tables import BLOSUM62
from tests.evolution.stand_in import has_ended
from tests.support import LYSITE, random_protein, wait_until


def papers_command(sequence, database, folder):
    """Its matrix, or None if it found nothing significant."""
    matrix = folder / "paper.pssm"
    command = ["psiblast", "-num_iterations", "3", "-inclusion_ethresh", "0.001", "-out_ascii_pssm", matrix]
    hits = subprocess.run(
        [*command, "-db", f'"{database}"', "-outfmt", "6"],
        input=f">query\n{sequence}\n",
        env=os.environ | {"BLAST_USAGE_REPORT": "false"},
        capture_output=True,
        text=True,
        check=True,
    ).stdout
    if not any(float(line.split()[10]) < 0.001 for line in hits.splitlines() if "\t" in line):
        return None
    _, _, heading, *lines = matrix.read_text().splitlines()
    columns = [2 + heading.split().index(letter) for letter in AMINO_ACIDS]
    return [[int(line.split()[column]) for column in columns] for line in lines[: len(sequence)]]


def test_profiles_equal_those_of_the_papers_command(short_proteins, database, store, tmp_path):
    proteins = short_proteins[:50]  # ten of them are in the database
    source = open_searches(database, threads=2)
    profiles = source.profiles(proteins)
    for sequence, profile in zip(proteins, profiles, strict=True):
        expected = papers_command(sequence, database, tmp_path)
        assert profile.has_homologue == (expected is not None)
        assert profile.scores.tolist() == (expected or BLOSUM62[to_codes(sequence)].tolist())
    assert 25 <= sum(profile.has_homologue for profile in profiles) < 50


@pytest.mark.parametrize("sequence", ["K", "XXXXXXXXXX", random_protein(80)])
def test_no_homologue_gives_blosum62_rows_and_a_flag(database, store, sequence):
    [profile] = open_searches(database, 1).profiles([sequence])
    assert not profile.has_homologue
    assert np.array_equal(profile.scores, BLOSUM62[to_codes(sequence)])


def test_rare_letters_keep_their_rows(short_proteins, database, store):
    sequence = short_proteins[40][:30] + "UOBZJ*" + short_proteins[40][30:]
    [profile] = open_searches(database, 1).profiles([sequence])
    assert profile.has_homologue
    assert profile.scores.shape == (len(sequence), 20)


def test_the_cache_goes_by_sequence_content_and_version(short_proteins, store, stand_in, tmp_path):
    stand_in.does('real "$@"')
    first, second = short_proteins[:2]
    original = build_database([("a", first)], tmp_path / "one").path
    source = open_searches(original, 2)
    searched = source.profiles([first, first])
    assert source.statistics()[:6] == (0, 0, 1, 0, 0, 1)

    renamed = open_searches(build_database([("b", first)], tmp_path / "two").path, 1)
    assert renamed.count_new_searches([first, second, second]) == 1
    assert np.array_equal(renamed.profiles([first])[0].scores, searched[0].scores)
    assert (renamed.statistics().searches, renamed.statistics().cache_hits) == (0, 1)

    stand_in.does('real "$@"', version="2.17.0+")
    assert open_searches(original, 1).count_new_searches([first]) == 1
    stand_in.does('real "$@"')
    build_database([("a", first[::-1])], original)
    assert open_searches(original, 1).count_new_searches([first]) == 1


@pytest.mark.parametrize(
    ("script", "error", "message"),
    [
        ('real "$@"; kill -9 $$', UnavailableError, "killed by signal 9"),
        ('real "$@"; truncate -s 4000 pssm.*', UnavailableError, "cut short"),
        ('real "$@"; sed -i "s/^    2 ./    2 W/" pssm.*', UnavailableError, "does not spell"),
        ('real "$@"; rm pssm.*', UnavailableError, "saved no matrix"),
        ('echo "Error: bad /secret/db.psq" >&2; exit 2', SetupError, "status 2: Error: bad db.psq"),
    ],
)
def test_a_failed_search_is_not_kept(short_proteins, database, store, stand_in, script, error, message):
    stand_in.does(script)
    source = open_searches(database, 1)
    with pytest.raises(error, match=message):
        source.profiles(short_proteins[40:41])
    assert source.statistics().failures == source.count_new_searches(short_proteins[40:41]) == 1
    stand_in.does('real "$@"')
    assert source.profiles(short_proteins[40:41])[0].has_homologue


def test_a_hung_search_times_out(database, store, stand_in, monkeypatch):
    stand_in.does("hang")
    monkeypatch.setenv("LYSITE_SEARCH_TIMEOUT", "2")
    with pytest.raises(DeadlineError, match=r"stopped after 2 seconds.*MKV"):
        open_searches(database, 1).profiles(["MKV"])
    wait_until(lambda: has_ended(stand_in.hung_process()), "the search to end")


@pytest.mark.parametrize("error", [CancelledError, UnavailableError])
def test_cancelling_or_closing_ends_the_search(database, store, stand_in, error):
    stand_in.does("hang")
    source = open_searches(database, 1)
    with ThreadPoolExecutor() as executor, Cancellation().active() as cancellation:
        call = submit(executor, source.profiles, ["MKV"])
        pid = stand_in.hung_process()
        (cancellation.cancel if error is CancelledError else source.close)()
        assert isinstance(call.exception(), error)
    wait_until(lambda: has_ended(pid), "the search to end")


@pytest.mark.parametrize(
    ("stop", "words"),
    [
        (signal.SIGINT, "profile"),
        (signal.SIGTERM, "encode --encoding PSSM"),
        (
            signal.SIGTERM,
            "train --recipe kmal-sp -s ecoli -m ac --sites sites.csv --folds folds.csv --proteins",
        ),
    ],
)
def test_stopping_the_command_ends_the_search(database, store, stand_in, tmp_path, stop, words):
    stand_in.does("hang")
    (tmp_path / "in.fasta").write_text("".join(f">p{n}\nMKVLKW\n" for n in range(20)))
    (tmp_path / "sites.csv").write_text("protein,position\n" + "".join(f"p{n},2\n" for n in range(20)))
    (tmp_path / "folds.csv").write_text("protein,fold\n" + "".join(f"p{n},{n % 3}\n" for n in range(20)))
    arguments = [*words.split(), "in.fasta", "--database", database, "-o", "out"]
    # A shell's background jobs ignore SIGINT, and would pass that on.
    with subprocess.Popen(["env", "--default-signal=INT", *LYSITE, *arguments], cwd=tmp_path) as command:
        pid = stand_in.hung_process()
        command.send_signal(stop)
        assert command.wait(timeout=120) == 128 + stop
    assert not list(tmp_path.glob("*.part"))
    wait_until(lambda: has_ended(pid), "the search to end")


def test_a_missing_program_or_database_says_what_to_do(database, tmp_path, monkeypatch):
    with pytest.raises(SetupError, match="lysite database build"):
        open_searches(tmp_path / "absent", 1)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"psiblast is not on PATH.*apt install"):
        open_searches(database, 1)
