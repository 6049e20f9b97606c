"""Reads the papers' benchmarks in the layouts in which they were posted."""

from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from lysite.training.labelling import LabelledWindow

Files = Mapping[str, bytes]  # by name; their checksums have been verified, so their layout is known

_SHEETS = {
    "ecoli": "E.coli",
    "bsubtilis": "B.subtilis",
    "cglutamicum": "C.glutamicum",
    "mtuberculosis": "M.tuberculosis",
    "gkaustophilus": "G.kaustophilus",
    "styphimurium": "S.typhimurium",
}
_FILE_PREFIXES = {"ecoli": "ecoli", "mouse": "mus", "human": "H"}


class Benchmark(NamedTuple):
    training: list[LabelledWindow]
    test: list[LabelledWindow]


def read_stallion(files: Files, species: str) -> Benchmark:
    """Training is column G, with the positives first. The test is columns A (positive) and D (negative)."""
    training, test = (
        pl.read_excel(files[f"{name} Datasets.xlsx"], sheet_name=_SHEETS[species], infer_schema_length=0)
        for name in ("Training", "Independent")
    )
    balanced = _read_column(training["Our Selected Balance Sample (1:1)"], modified=False)
    return Benchmark(
        [row._replace(modified=place < len(balanced) // 2) for place, row in enumerate(balanced)],
        _read_column(test["Positive Sample"], True) + _read_column(test["Negative Sample"], False),
    )


def _read_column(column: pl.Series, modified: bool) -> list[LabelledWindow]:
    """Under a heading, lines such as `>sp|P0AF36|K10` and the window take turns."""
    lines = column.drop_nulls().str.strip_chars().to_list()
    rows = []
    for place in range(0, len(lines), 2):
        _, protein, lysine = lines[place].split("|")
        rows.append(LabelledWindow(protein, int(lysine[1:]), lines[place + 1], modified, place + 2))
    return rows


def read_kmal_sp(files: Files, species: str) -> Benchmark:
    """Lines such as `>P00350_260_p` (or `_n`) and the window take turns."""

    def read(part: str) -> list[LabelledWindow]:
        lines = files[f"{_FILE_PREFIXES[species]}_{part}.fasta"].decode("ascii").split()
        rows = []
        for place in range(0, len(lines), 2):
            protein, position, label = lines[place][1:].rsplit("_", 2)
            rows.append(LabelledWindow(protein, int(position), lines[place + 1], label == "p", place + 1))
        return rows

    return Benchmark(read("train"), read("test"))
