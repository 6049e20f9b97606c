import numpy as np
import polars as pl
import pytest

from lysite.errors import SetupError
from lysite.formats.fasta import read_fasta
from lysite.formats.text import open_input
from lysite.training.families import assign_folds, find_families
from tests.support import random_protein, require_tool


@pytest.fixture
def only(tmp_path, monkeypatch):
    """Leaves just these programs on the PATH."""

    def keep(*tools):
        for tool in tools:
            (tmp_path / tool).symlink_to(require_tool(tool))
        monkeypatch.setenv("PATH", str(tmp_path))

    return keep


@pytest.mark.parametrize("tools", [("mmseqs",), ("blastp", "makeblastdb")])
def test_the_corpus_families_are_recovered(data_dir, only, tools):
    if tools != ("mmseqs",):  # which runs the shell's own tools, and is preferred anyway
        only(*tools)
    require_tool(tools[0])
    folds = pl.read_csv(data_dir / "corpus" / "folds.tsv", separator="\t")
    chosen = folds.filter(pl.col("family").is_in(folds["family"].unique().sort().gather_every(100).to_list()))
    with open_input(data_dir / "corpus" / "proteins.fasta") as file:
        sequences = {record.name: record.sequence for record in read_fasta(file)}
    found = find_families([sequences[name] for name in chosen["protein"]])

    truth = chosen["family"].to_numpy()
    related, joined = (np.triu(family[:, None] == family, 1) for family in (truth, found))
    assert related.sum() > 50
    assert (related & joined).sum() >= 0.95 * (related | joined).sum()


def test_families_follow_chains_fragments_and_copies_but_not_short_matches(only):
    only("blastp", "makeblastdb")
    a, b, c, d = (random_protein(150, seed) for seed in range(4))
    sequences = [a, d + c[:40], a + b, c, b, c, "K", "XUO*BZJK"]
    assert find_families(sequences).tolist() == [0, 1, 0, 2, 0, 2, 3, 4]


def test_without_a_search_program_the_error_says_what_to_install(only):
    only()
    with pytest.raises(SetupError, match=r"MMseqs2 or BLAST\+.*--folds"):
        find_families(["MKA", "MKC"])


def test_a_search_that_fails_is_reported(only, tmp_path):
    only()
    (tmp_path / "mmseqs").write_text("#!/bin/sh\necho out of memory >&2\nexit 9\n")
    (tmp_path / "mmseqs").chmod(0o755)
    with pytest.raises(SetupError, match=r"mmseqs failed with status 9.*out of memory"):
        find_families(["MKA", "MKC"])


def test_folds_hold_whole_families_and_an_even_share_of_every_task():
    random = np.random.default_rng(0)
    family = np.repeat(np.arange(400), random.geometric(0.03, 400))
    task = np.where(family % 10 == 0, 2, random.integers(2, size=len(family)))
    labels = random.random(len(family)) < 0.2
    fold = assign_folds(family, task, labels, 5, seed=1)

    assert len(set(zip(family, fold, strict=True))) == 400
    for stratum in (fold[(task == each) & (labels == label)] for each in range(3) for label in (False, True)):
        np.testing.assert_allclose(np.bincount(stratum) / len(stratum), 0.2, atol=0.025)
    assert (assign_folds(family, task, labels, 5, seed=1) == fold).all()
    assert (assign_folds(family, task, labels, 5, seed=2) != fold).mean() > 0.3
