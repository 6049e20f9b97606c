"""Tables in text, with tabs, commas or semicolons between cells."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain, islice

import polars as pl

from lysite.errors import InputError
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
from lysite.formats.text import Input

_SEPARATORS = "\t,; "
_PAGE_CHARACTERS = 1 << 24
_BLOCK_CHARACTERS = 1 << 21  # parsed at once; the copies that parsing makes are then small, and used again

csv.field_size_limit(max(csv.field_size_limit(), _PAGE_CHARACTERS))  # MaxQuant's lists of ids are long


def open_delimited(file: Input, layouts: Sequence[Layout]) -> Table | None:
    """None, with the file still unread, if it has none of these layouts."""
    head = list(islice(io.StringIO(file.head, newline=None), ROWS_INSPECTED))
    found: list[tuple[Start, str, bool]] = []
    for separator in _SEPARATORS:
        if separator == " " and (found or re.search(r"\S[\t,;]", "".join(head))):
            break  # the words of a title or of a column's name are not columns
        padded = separator == " " or _has_space_after(separator, head)
        rows = [_split(line, separator, padded) for line in head]
        if start := find_header(rows, layouts):
            found.append((_with_row_names(start, rows), separator, padded))
    if not found:
        return None
    start, separator, padded = max(found, key=lambda choice: len(choice[0].header.names))
    return Table(start.layout, _Reader(file, start, separator, padded).pages())


def _has_space_after(separator: str, lines: list[str]) -> bool:
    widest = max(lines, key=lambda line: line.count(separator), default="")
    return widest.count(separator) == widest.count(f"{separator} ") > 0


def _split(line: str, separator: str, padded: bool) -> list[str]:
    line = line.strip() if separator == " " else line
    return next(csv.reader([line], delimiter=separator, skipinitialspace=padded), [])


def _with_row_names(start: Start, rows: list[list[str]]) -> Start:
    """R writes its row numbers first, with no cell for them in the header."""
    names, data = start.header.names, rows[start.first_row : -1] or rows[start.first_row :]
    numbered = all(len(row) == len(names) + 1 and row[0].isdigit() for row in data)
    return start._replace(header=Header(["", *names])) if numbered and any(r[-1] for r in data) else start


def bounded_lines(file: Input) -> Iterator[str]:
    """With their endings. One endless line cannot fill memory."""
    for number, line in enumerate(iter(partial(file.text(newline="").readline, _PAGE_CHARACTERS + 1), ""), 1):
        if len(line) > _PAGE_CHARACTERS:
            raise InputError(f"Line {number} of {file.name} is over {_PAGE_CHARACTERS:,} characters long.")
        yield line


def read_lines(
    text: Iterator[str], most: int, first_line: int, file_name: str, characters: int = _PAGE_CHARACTERS
) -> list[str]:
    """At most so many, and no more once they have so many characters."""
    lines, size = [], 0
    for line in islice(text, most):
        lines.append(line)
        size += len(line)
        if "\ufffd" in line:
            raise _undecodable(first_line + len(lines) - 1, file_name)
        if size > characters:
            break
    return lines


def _undecodable(line: int, file_name: str) -> InputError:
    return InputError(f"Line {line} of {file_name} has bytes that are not text. Save the table as UTF-8.")


def fit_row(cells: list[str], header: Header, line: int, file_name: str) -> list[str]:
    width = len(header.names)
    if "".join(cells[width:]).strip():
        raise InputError(
            f"Line {line} of {file_name} has {len(cells)} cells, but the header has {width}. "
            "Name every column, and quote cells that hold the separator."
        )
    return cells[:width] + [""] * (width - len(cells))


class _Reader:
    def __init__(self, file: Input, start: Start, separator: str, padded: bool) -> None:
        self._name = file.name
        self._text = bounded_lines(file)
        self._header = start.header
        self._separator = separator
        self._padded = padded
        self._line = start.first_row + 1  # the next to be read
        above = list(islice(self._text, start.first_row))
        if "\ufffd" in "".join(above[start.titles :]):
            raise _undecodable(start.first_row, self._name)

    def pages(self) -> Iterator[Page]:
        yield self._next_page() or Page(self._header, *self._parse_any([]), self._name)
        yield from iter(self._next_page, None)

    def _next_page(self) -> Page | None:
        blocks, room, size = [], self._header.page_rows, 0
        while size < _PAGE_CHARACTERS and (
            lines := read_lines(self._text, room, self._line, self._name, _BLOCK_CHARACTERS)
        ):
            blocks.append(self._parse_plain(lines) or self._parse_any(lines))
            room, size = room - len(lines), size + sum(map(len, lines))
        if not blocks:
            return None
        cells, numbers = zip(*blocks, strict=True)
        return Page(self._header, pl.concat(cells), pl.concat(numbers, rechunk=True), self._name)

    def _parse_plain(self, lines: list[str]) -> tuple[pl.DataFrame, pl.Series] | None:
        """The quick way, for full rows of one line each."""
        if self._padded:
            return None
        content = "".join(lines).encode()
        quoted = b'"' in content
        cell = rf'(?:"(?:[^"]|"")*"|[^"{self._separator}]*)'
        whole_row = rf"^{cell}(?:{self._separator}{cell})*\r?\n?$"
        if quoted and not pl.Series(lines).str.contains(whole_row).all():
            return None
        try:
            cells = pl.read_csv(
                content,
                has_header=False,
                separator=self._separator,
                infer_schema=False,
                quote_char='"' if quoted else None,
            )
        except pl.exceptions.PolarsError:  # rows of different widths
            return None
        if cells.shape != (len(lines), len(self._header.names)):
            return None
        cells = cells.select(pl.all().replace("", None)) if quoted else cells
        unsure = (~cells.to_series(0).str.contains(r"\S").fill_null(False)).arg_true()
        cells.columns = self._header.names
        numbers = pl.int_range(self._line, self._line + len(lines), eager=True)
        self._line += len(lines)
        if blank := [row for row in unsure if self._is_blank(lines[row])]:
            kept = ~numbers.is_in(numbers[blank].implode())
            return cells.filter(kept), numbers.filter(kept)
        return cells, numbers

    def _is_blank(self, line: str) -> bool:
        return not line.replace('""', "").strip(f"{self._separator} \t\r\n")

    def _parse_any(self, lines: list[str]) -> tuple[pl.DataFrame, pl.Series]:
        if self._separator == " ":
            lines = [line.strip() + "\n" for line in lines]
        # A quoted cell may run on past the block's last line.
        reader = csv.reader(
            chain(lines, self._text), delimiter=self._separator, skipinitialspace=self._padded, strict=True
        )
        rows, numbers = [], []
        while (place := reader.line_num) < len(lines):
            line = self._line + place
            try:
                cells = next(reader)
            except csv.Error as error:
                if reader.line_num > place + 1 or self._separator != "\t":
                    raise InputError(
                        f"Line {line} of {self._name} has a quote that is not closed."
                    ) from error
                cells = lines[place].rstrip("\r\n").split("\t")  # search engines do not escape quotes
            if "\ufffd" in (joined := "".join(cells)):
                raise _undecodable(line, self._name)
            if joined.strip():
                rows.append(fit_row(cells, self._header, line, self._name))
                numbers.append(line)
        self._line += reader.line_num
        return as_cells(rows, self._header), pl.Series(numbers, dtype=pl.Int64)
