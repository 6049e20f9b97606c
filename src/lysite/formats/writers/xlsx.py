"""Excel workbooks. No cell is ever a formula, and rows past a sheet's last go on in the next sheet."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl
from xlsxwriter import Workbook

from lysite.errors import UsageError
from lysite.files import read_pieces
from lysite.formats.results import Results, nameless

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL_CHARACTERS = 32_767
_LARGEST_EXACT = 10**15

# No leading zeros, as in 007, and no exponent without its sign, as in the clone name 2310009E13.
_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]{1,25})?(?:[eE][+-][12]?[0-9]{1,2})?$"
_HOLDS_NAMES = re.compile(r"(?i)protein$|accession|gene|name|variant|note")

Cell = str | float | bool | tuple[float, int] | None  # a pair is a number and the decimals to show


def render(results: Results) -> Iterator[bytes]:
    with TemporaryDirectory(prefix="lysite-") as folder:
        path = Path(folder, "sites.xlsx")
        with Workbook(path, {"constant_memory": True, "tmpdir": folder, "use_zip64": True}) as book:
            with_decimals = cache(lambda decimals: book.add_format({"num_format": f"0.{'0' * decimals}"}))
            sheet, row = None, 0
            for chunk in results.chunks:
                sheet = sheet or _add_sheet(book, chunk.rows.columns)
                for cells in zip(*map(_cells, chunk.rows), strict=True):
                    row += 1
                    if row == SHEET_ROWS:
                        sheet, row = _add_sheet(book, chunk.rows.columns), 1
                    _write_row(sheet, row, cells, with_decimals)
        with path.open("rb") as stream:
            yield from read_pieces(stream)


def _add_sheet(book: Workbook, names: list[str]) -> Any:
    if len(names) > _SHEET_COLUMNS:
        raise UsageError(f"A sheet holds {_SHEET_COLUMNS:,} columns, but there are {len(names):,}. Use TSV.")
    number = len(book.worksheets()) + 1
    sheet = book.add_worksheet("sites" if number == 1 else f"sites {number}")
    sheet.freeze_panes(1, 0)
    sheet.set_row(0, None, book.add_format({"bold": True}))
    for column, name in enumerate(names):
        sheet.set_column(column, column, min(max(len(name) + 2, 12), 40))
        _write_text(sheet, 0, column, name)
    return sheet


def _cells(column: pl.Series) -> list[Cell]:
    """A table of text has its numbers as text too; those become numbers that show the same digits."""
    holds_names, column = _HOLDS_NAMES.search(column.name), nameless(column)
    if column.dtype == pl.Boolean:
        return column.to_list()
    if column.dtype == pl.Float32:  # as DIA-NN's Parquet has them; plain widening makes 0.1 0.100000001490116
        column = column.cast(pl.String).cast(pl.Float64)
    if column.dtype.is_numeric() and not column.dtype.is_decimal():
        fits = (
            column.is_finite() if column.dtype.is_float() else column.cast(pl.Float64).abs() < _LARGEST_EXACT
        )
        if fits.all():
            return column.to_list()
    text = column.cast(pl.String)
    cells: list[Any] = text.to_list()
    if not holds_names:
        for row in text.str.contains(_NUMBER).arg_true().to_list():
            decimals = cells[row].partition(".")[2]
            padded = decimals.endswith("0") and decimals.isdigit()
            cells[row] = (float(cells[row]), len(decimals)) if padded else float(cells[row])
    return cells


def _write_row(sheet: Any, row: int, cells: tuple[Cell, ...], with_decimals: Callable[[int], Any]) -> None:
    for column, cell in enumerate(cells):
        if isinstance(cell, str):
            _write_text(sheet, row, column, cell)
        elif isinstance(cell, bool):
            sheet.write_boolean(row, column, cell)
        elif isinstance(cell, tuple):
            sheet.write_number(row, column, cell[0], with_decimals(cell[1]))
        elif cell is not None:
            sheet.write_number(row, column, cell)


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if len(text) > _CELL_CHARACTERS:
        raise UsageError(
            f"Row {row + 1}, column {column + 1} has {len(text):,} characters, but Excel's cells hold "
            f"{_CELL_CHARACTERS:,}. Use TSV."
        )
    if text.startswith("<r>"):  # XlsxWriter would take it for markup of its own
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)
