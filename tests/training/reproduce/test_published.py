import polars as pl
import pytest

from lysite.training.reproduce.download import read_copy
from lysite.training.reproduce.papers import PAPERS


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_the_posted_files_hold_the_benchmarks(paper, data_dir):
    files = read_copy(paper, data_dir / "published")
    for species in paper.species:
        for part, rows in zip(("train", "test"), paper.read(files, species), strict=True):
            path = data_dir / "benchmarks" / paper.recipe / f"{species}.{part}.tsv"
            assert [row[:4] for row in rows] == pl.read_csv(path, separator="\t").rows()
