"""Tables in xlsx. The first sheet with a known header is read, and any others that continue it."""

import datetime
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any

import polars as pl
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError

from lysite.errors import InputError, LimitError
from lysite.formats.results import Report
from lysite.formats.tables.page import (
    ROWS_INSPECTED,
    Header,
    Layout,
    Page,
    Start,
    Table,
    as_cells,
    find_header,
)
from lysite.formats.tables.workbook_size import WorkbookSize
from lysite.formats.text import Input, check_size

_MOST_CELLS = 50_000_000
_LARGEST_UNPACKED = 1 << 32
_MOST_HELD_ON_A_SERVER = 512 << 20  # loading takes a little over twice this
_BYTES_A_CELL = 32  # in calamine, filled or not
_BLOCK_BYTES = 1 << 20
_PAGE_CHARACTERS = 1 << 24
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeDecodeError)


def open_workbook(file: Input, layouts: Sequence[Layout], report: Report) -> Table | None:
    chosen: list[tuple[CalamineSheet, Start]] = []
    with _opened(file) as book:
        for name in book.sheet_names:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            if not (start := find_header(list(islice(_rows(sheet), ROWS_INSPECTED)), layouts)):
                continue
            if not chosen or _continues(chosen, name, start):
                chosen.append((sheet, start))
            else:
                report.note(f"Only the sheet {chosen[0][0].name!r} was read; {name!r} has a table too.")
    return Table(chosen[0][1].layout, _pages(chosen, file.name)) if chosen else None


def _continues(chosen: list[tuple[CalamineSheet, Start]], name: str, start: Start) -> bool:
    """As lysite writes a table that is too long for one sheet."""
    sheet, first = chosen[0]
    return name == f"{sheet.name} {len(chosen) + 1}" and start.header.names == first.header.names


@contextmanager
def _opened(file: Input) -> Iterator[CalamineWorkbook]:
    try:
        with TemporaryDirectory(prefix="lysite-") as folder:
            path = Path(folder, "table.xlsx")
            _unpack_within_limits(file, path)
            with CalamineWorkbook.from_path(path) as book:
                yield book
    except _DAMAGE as error:
        raise InputError(f"Cannot read {file.name} as an xlsx workbook: {error}.") from error


def _unpack_within_limits(file: Input, path: Path) -> None:
    """Calamine is given a copy, so that it reads no byte that was not measured."""
    with TemporaryFile() as packed:  # its index comes last, and the input may be a pipe
        shutil.copyfileobj(file.binary(), packed)
        with zipfile.ZipFile(packed) as archive, zipfile.ZipFile(path, "w") as copy:
            entries = {entry.filename: entry for entry in archive.infolist()}
            check_size(
                sum(entry.file_size for entry in entries.values()), file.max_bytes or _LARGEST_UNPACKED
            )
            if "xl/workbook.xml" not in entries or any(entry.flag_bits & 1 for entry in entries.values()):
                raise InputError(f"{file.name} is a ZIP archive, but no xlsx workbook. Unpack it first.")
            if any(entry.header_offset < 0 for entry in entries.values()):
                raise zipfile.BadZipFile("its start is missing")
            size = WorkbookSize()
            for name in sorted(entries, key=_holds_strings, reverse=True):
                count = size.count_strings if _holds_strings(name) else size.count_cells
                with archive.open(name) as part, copy.open(name, "w", force_zip64=True) as target:
                    for block in count(iter(partial(part.read, _BLOCK_BYTES), b"")):
                        _check(size, file)
                        target.write(block)


def _holds_strings(name: str) -> bool:
    return name.lower().endswith("sharedstrings.xml")


def _check(size: WorkbookSize, file: Input) -> None:
    check_size(size.cells + size.shared_text, file.max_bytes)  # as text, a cell would take at least a byte
    if size.cells > _MOST_CELLS:
        raise LimitError(f"{file.name} spans over {_MOST_CELLS:,} cells. Save the table as TSV or CSV.")
    held = (size.cells + size.strings) * _BYTES_A_CELL + size.shared_text
    if held > _MOST_HELD_ON_A_SERVER and file.max_bytes is not None:
        raise LimitError(
            f"The workbook is too large for a server: its cells, at {_BYTES_A_CELL} bytes each, "
            f"and their text are over {_MOST_HELD_ON_A_SERVER:,} bytes. Save the table as TSV or CSV."
        )


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """From the sheet's first row, and the first column in use."""
    for row in sheet.iter_rows(preserve_errors=True) if sheet.start is not None else ():
        yield [cell if type(cell) is str else _as_text(cell) for cell in row]


def _as_text(cell: Any) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, CellError):
        return cell.value
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)


def _pages(sheets: list[tuple[CalamineSheet, Start]], file_name: str) -> Iterator[Page]:
    for sheet, start in sheets:
        numbered = islice(enumerate(_rows(sheet), 1), start.first_row, None)
        page = _next_page(numbered, start.header, file_name)
        yield page
        while len((page := _next_page(numbered, start.header, file_name)).lines):
            yield page


def _next_page(numbered: Iterator[tuple[int, list[str]]], header: Header, file_name: str) -> Page:
    lines, rows, characters, most_rows = [], [], 0, header.page_rows
    for line, row in numbered:
        if text := "".join(row).strip():
            lines.append(line)
            rows.append(row)
            characters += len(text)
            if len(rows) == most_rows or characters > _PAGE_CHARACTERS:
                break
    return Page(header, as_cells(rows, header), pl.Series(lines, dtype=pl.Int64), file_name)
