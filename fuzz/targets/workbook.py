"""xlsx. An input is the whole file or, to get past ZIP's checksums, the XML of its sheet."""

import datetime
import io
import zipfile
from functools import cache

import xlsxwriter

from fuzz import cells
from fuzz.scoring import score
from lysite.formats.sniff import ZIP
from lysite.pipeline.predict import plan_prediction
from tests.formats.tables.helpers import PROTEINS

_SHEET = "xl/worksheets/sheet1.xml"
_ROWS = [
    ["Sites of run 7"],
    ["protein", "position", "modification", "seen", "ratio"],
    ["P00001", 4, "Acetyl", True, "=1/0"],
    ["P00002", "K26", "Succinyl", datetime.date(2020, 9, 2), 0.25],
]

mutate = cells.mutate


@cache
def _workbook() -> bytes:
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(_ROWS):
            sheet.write_row(number, 0, row)
    return buffer.getvalue()


def seeds() -> list[bytes]:
    return [_workbook(), zipfile.ZipFile(io.BytesIO(_workbook())).read(_SHEET)]


def _with_sheet(xml: bytes) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(_workbook())) as book, zipfile.ZipFile(buffer, "w") as copy:
        for name in book.namelist():
            copy.writestr(zipfile.ZipInfo(name), xml if name == _SHEET else book.read(name))
    return buffer.getvalue()


def check(data: bytes) -> None:
    score(plan_prediction, data if data.startswith(ZIP) else _with_sheet(data), PROTEINS)
