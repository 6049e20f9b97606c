"""Small tables of every format, on two made-up proteins that are written in tens for counting by eye."""

import csv
import io
from pathlib import Path
from typing import NamedTuple

import openpyxl
import polars as pl

from lysite.formats.results import Report, Results
from lysite.formats.sources import as_source
from lysite.formats.tables.opening import open_site_table
from lysite.formats.text import open_input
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


def read(content, max_bytes=None, report=None):
    """A table's cells, and the line of each row."""
    with open_input(content.encode() if isinstance(content, str) else content, max_bytes=max_bytes) as file:
        pages = list(open_site_table(file, report or Report()).pages)
    return pl.concat([each.cells for each in pages]), [line for each in pages for line in each.lines]


def as_xlsx(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()
