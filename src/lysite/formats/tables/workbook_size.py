"""What a workbook will take in memory, from its XML. Calamine loads a sheet whole, and cannot say before."""

import re
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

_CELL_PLACE = re.compile(rb"""r(?<=\sr)\s*=\s*["']([A-Za-z]+)(\d{1,12})""")
_ROW_PLACE = re.compile(rb"""[^>]*?\sr\s*=\s*["'](\d{1,12})""")
_SHEET_START = re.compile(rb"<(\w{1,20}:|)sheetData[\s>]")
_STRING_END = re.compile(rb"</(?:\w{1,20}:)?si>|<(?:\w{1,20}:)?si/>")
_STRING_USE = re.compile(rb"""t=["']s["'][^>]{0,200}+>\s*<(?:\w{1,20}:)?v>(\d{1,9})""")
_LONGEST_CELL = 1 << 12  # of the XML of one that refers to a shared string


class WorkbookSize:
    """Show it the shared strings first. The figures grow as the blocks pass, so reading can stop early."""

    def __init__(self) -> None:
        self.cells = 0  # up to each sheet's furthest, filled or not
        self.shared_text = 0  # bytes, counted in each cell that shows them
        self._string_sizes = array("q")

    @property
    def strings(self) -> int:
        return len(self._string_sizes)

    def count_strings(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        unfinished = 0
        for block in _between_elements(blocks, b"si>"):
            sizes = [len(string) for string in _STRING_END.split(block)]
            sizes[0] += unfinished
            unfinished = sizes.pop()
            self._string_sizes.extend(sizes)
            yield block

    def count_cells(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        """Of any other part, since a sheet may have any name."""
        earlier_sheets, extent = self.cells, None
        for block in _between_elements(blocks, b"c>"):
            if extent is None and (start := _SHEET_START.search(block)):
                extent = _Extent(prefix=start[1])
            if extent is not None:
                self.cells = earlier_sheets + extent.grow(block)
                used = np.array(list(map(int, _STRING_USE.findall(block))), np.int64)
                self.shared_text += int(np.asarray(self._string_sizes)[used[used < self.strings]].sum())
            yield block


class _Extent:
    """A row or a cell that does not say where it is follows the one before, so they are counted as well."""

    def __init__(self, prefix: bytes) -> None:
        self._row_start = b"<%srow" % prefix
        self._cell_starts = [b"<%sc%s" % (prefix, after) for after in (b" ", b">", b"/")]
        self._height = self._width = self._row = self._cells_in_row = 0

    def grow(self, xml: bytes) -> int:
        """Gives the number of cells so far."""
        unfinished, *rows = xml.split(self._row_start)
        self._add_cells(unfinished)
        for row in rows:
            place = _ROW_PLACE.match(row)
            self._row, self._cells_in_row = int(place[1]) if place else self._row + 1, 0
            self._add_cells(row)
        if places := _CELL_PLACE.findall(xml):
            self._height = max(self._height, *map(int, {row for _, row in places}))
            self._width = max(self._width, *map(_column_number, {column for column, _ in places}))
        return self._height * self._width

    def _add_cells(self, xml: bytes) -> None:
        if cells := sum(map(xml.count, self._cell_starts)):  # a row may hold nothing but its style
            self._cells_in_row += cells
            self._height, self._width = max(self._height, self._row), max(self._width, self._cells_in_row)


def _column_number(letters: bytes) -> int:
    """
    >>> _column_number(b"A"), _column_number(b"XFD")
    (1, 16384)
    """
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters[:4].upper())))


def _between_elements(blocks: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    """The same bytes, cut after `end` where one is near, and otherwise before a tag."""
    rest = b""
    for block in blocks:
        block = rest + block
        near = max(len(block) - _LONGEST_CELL, 0)
        if (last := block.rfind(end, max(near - len(end), 0))) >= 0:
            cut = last + len(end)
        elif (cut := block.rfind(b"<", max(near - _LONGEST_CELL, 0), near)) < 0:
            cut = near
        rest = block[cut:]
        yield block[:cut]
    yield rest
