"""Tables in xlsx. The first sheet with a known header is read, and any others that continue it."""

import datetime
import io
import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook

from lysite.errors import InputError, LimitError
from lysite.formats.results import Report
from lysite.formats.tables.page import (
    ROWS_INSPECTED,
    Layout,
    Page,
    Start,
    Table,
    as_cells,
    find_header,
)
from lysite.formats.text import Input, check_size

_MOST_CELLS = 50_000_000
_LARGEST_UNPACKED = 1 << 32
_CELL = re.compile(rb"""\sr\s*=\s*["']([A-Za-z]+)(\d{1,12})""")
_ERROR_TYPE = b' t="e"'


def open_workbook(file: Input, layouts: Sequence[Layout], report: Report) -> Table | None:
    try:
        book = CalamineWorkbook.from_filelike(_checked(file))
        chosen: list[tuple[CalamineSheet, Start]] = []
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if not (start := find_header(list(islice(_rows(sheet), ROWS_INSPECTED)), layouts)):
                continue
            if not chosen or _continues(chosen, name, start):
                chosen.append((sheet, start))
            else:
                report.note(f"Only the sheet {chosen[0][0].name!r} was read; {name!r} has a table too.")
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise InputError(f"Cannot read {file.name} as an xlsx workbook: {error}.") from error
    return Table(chosen[0][1].layout, _pages(chosen, file.name)) if chosen else None


def _continues(chosen: list[tuple[CalamineSheet, Start]], name: str, start: Start) -> bool:
    """As lysite writes a table that is too long for one sheet."""
    sheet, first = chosen[0]
    return name == f"{sheet.name} {len(chosen) + 1}" and start.header.names == first.header.names


def _checked(file: Input) -> io.BytesIO:
    """The workbook within its limits, with errors such as #N/A as text, which calamine would drop."""
    checked = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(file.binary().read())) as archive, zipfile.ZipFile(checked, "w") as copy:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        check_size(unpacked, file.max_bytes or _LARGEST_UNPACKED)
        if "xl/workbook.xml" not in archive.namelist() or any(e.flag_bits & 1 for e in archive.infolist()):
            raise InputError(f"{file.name} is a ZIP archive, but no xlsx workbook. Unpack it first.")
        cells = 0
        for name in dict.fromkeys(archive.namelist()):
            content = archive.read(name)
            cells += _cells_spanned(content)
            copy.writestr(name, content.replace(_ERROR_TYPE, b' t="str"') if "sheets/" in name else content)
    # Calamine holds every cell up to the furthest, filled or not. As text, each would take a byte.
    check_size(cells, file.max_bytes)
    if cells > _MOST_CELLS:
        raise LimitError(f"{file.name} spans over {_MOST_CELLS:,} cells. Save the table as TSV or CSV.")
    checked.seek(0)
    return checked


def _cells_spanned(xml: bytes) -> int:
    columns, last_row = {b""}, 0
    for start in range(0, len(xml), 1 << 20):
        if found := _CELL.findall(xml, start, start + (1 << 20) + 64):
            letters, rows = zip(*found, strict=True)
            columns.update(letters)
            last_row = max(last_row, *map(int, set(rows)))
    last = max(columns, key=lambda letters: (len(letters), letters.upper())).upper()[:4]
    return last_row * sum((letter - 64) * 26**power for power, letter in enumerate(reversed(last)))


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """From the sheet's first row, and the first column in use."""
    for row in sheet.iter_rows() if sheet.start is not None else ():
        yield [cell if type(cell) is str else _as_text(cell) for cell in row]


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _pages(sheets: list[tuple[CalamineSheet, Start]], file_name: str) -> Iterator[Page]:
    for sheet, start in sheets:
        numbered = islice(enumerate(_rows(sheet), 1), start.first_row, None)
        filled = ((line, row) for line, row in numbered if "".join(row).strip())
        page = list(islice(filled, start.header.page_rows))
        while True:
            lines = pl.Series([line for line, _ in page], dtype=pl.Int64)
            yield Page(start.header, as_cells([row for _, row in page], start.header), lines, file_name)
            if not (page := list(islice(filled, start.header.page_rows))):
                break
