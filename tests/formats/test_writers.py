import io
import json

import polars as pl
import pytest

from lysite.formats.results import Chunk, Problem, Report, Results
from lysite.formats.writers import FORMATS

ROWS = pl.DataFrame({"protein": ['a,"b"', "c\td", "é"], "gene": [None, "x", None], "fpr": [1e-6, 0.5, 1.0]})


def render(format, *frames):
    report = Report(problems=[Problem("bad", 3, "why")], skipped=1)
    return b"".join(FORMATS[format].render(Results([Chunk(frame) for frame in frames], report)))


READERS = {
    "tsv": lambda data: pl.read_csv(data, separator="\t"),
    "csv": pl.read_csv,
    "json": lambda data: pl.DataFrame(json.loads(data)["sites"]),
    "parquet": lambda data: pl.read_parquet(io.BytesIO(data)),
}


@pytest.mark.parametrize("format", READERS)
def test_chunks_read_back_as_one_table(format):
    assert READERS[format](render(format, ROWS[:0], ROWS[:1], ROWS[:0], ROWS[1:])).equals(ROWS)
    assert READERS[format](render(format, ROWS[:0])).is_empty()


def test_json_carries_the_report():
    assert json.loads(render("json", ROWS))["problems"] == [{"record": "bad", "line": 3, "reason": "why"}]


@pytest.mark.parametrize("format", ["tsv", "csv"])
def test_formulas_become_text_and_numbers_stay(format):
    formulas = ["=1+1", "+cmd|x", "-2+3", "@SUM(A1)", "-A1", "\t=1"]
    harmless = ["+", "-1.5e-3", "-1;2;NaN", "-0,5", "-Inf", "a=b"]
    found = READERS[format](render(format, pl.DataFrame({"=name": formulas + harmless})))
    assert found["'=name"].to_list() == [f"'{formula}" for formula in formulas] + harmless
