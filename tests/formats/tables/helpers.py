"""Small tables of every format, on two made-up proteins that are written in tens for counting by eye."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lysite.formats.results import Report, Results
from lysite.formats.sources import as_source
from lysite.formats.writers import FORMATS
from lysite.pipeline.options import Options
from lysite.pipeline.predict import plan_prediction
from lysite.pipeline.session import Resources, run_locally

SAMPLES = Path(__file__).parent / "samples"
PROTEINS = SAMPLES / "proteins.fasta"
ALPHA, BETA = "sp|P00001|ALPHA_ECOLI", "sp|P00002|BETA_ECOLI"


class Scored(NamedTuple):
    chunks: list
    report: Report

    @property
    def rows(self):
        return pl.concat([chunk.rows for chunk in self.chunks])

    def ours(self, name):
        rows = self.rows
        return rows[f"lysite_{name}" if f"lysite_{name}" in rows else name].to_list()

    def render(self, format):
        return b"".join(FORMATS[format].render(Results(self.chunks, self.report)))


def score(table, model, proteins=PROTEINS, planner=plan_prediction, **options):
    proteins = None if proteins is None else as_source(proteins)
    with run_locally(
        planner, as_source(table), proteins, model, Options(**options), Resources(threads=1), Report()
    ) as results:
        return Scored(list(results.chunks), results.report)


def parse(text, separator="\t"):
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))
