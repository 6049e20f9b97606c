"""A table as its user made it, a page of rows at a time."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from lysite.errors import InputError
from lysite.formats.results import SITE_COLUMNS

PAGE_ROWS = 1 << 17  # many, since a page reads each of its proteins anew
_PAGE_CELLS = 1 << 21
ROWS_INSPECTED = 50  # for the header, which titles and notes may precede
_TELLING_WIDTH = 6

Keys = str | Sequence[str]

_MISSING = ["", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL"]


def column_key(name: str) -> str:
    """The same for a name as exported, and as R or a person respells it.

    >>> column_key("Acetyl (K) Probabilities"), column_key("Acetyl..K..Probabilities"), column_key("# PSMs")
    ('acetylkprobabilities', 'acetylkprobabilities', 'xpsms')
    """
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKC", name).lower().replace("# ", "x"))


def free_names(wanted: Iterable[str], taken: Iterable[str]) -> list[str]:
    """Names for lysite's columns that leave the user's own alone.

    >>> free_names(["position", "fpr"], ["position"]), free_names(["fpr"], ["fpr", "lysite_fpr"])
    (['lysite_position', 'fpr'], ['lysite_lysite_fpr'])
    """
    taken, names = set(taken), []
    for name in wanted:
        while name in taken:
            name = f"lysite_{name}"
        names.append(name)
    return names


class Header:
    """`names` are as typed, but that a repeat gets `_2`, `_3` and so on."""

    def __init__(self, typed: Sequence[str]) -> None:
        self._typed = list(typed)
        names: dict[str, None] = {}
        repeats = dict.fromkeys(typed, 1)
        for name in typed:
            free = name
            while free in names or (free != name and free in repeats):
                repeats[name] += 1
                free = f"{name}_{repeats[name]}"
            names[free] = None
        self.names = list(names)
        self.keys = [column_key(name) for name in _before_added_columns(self._typed)]

    @property
    def page_rows(self) -> int:
        return max(1, min(PAGE_ROWS, _PAGE_CELLS // max(len(self.names), 1)))

    def has(self, *columns: Keys) -> bool:
        """Whether each column is there, under its key or one of its keys."""
        return all(self._place(keys) is not None for keys in columns)

    def find(self, keys: Keys) -> int | None:
        place = self._place(keys)
        if place is not None and self._typed.count(name := self._typed[place]) > 1:
            raise InputError(f"The table has two columns named {name!r}. Rename the one that does not apply.")
        return place

    def _place(self, keys: Keys) -> int | None:
        choices = [keys] if isinstance(keys, str) else keys
        return next((self.keys.index(key) for key in choices if key in self.keys), None)


def _before_added_columns(names: list[str]) -> list[str]:
    """A table that lysite has already scored is read as it was before."""
    plain = [name.replace("lysite_", "") for name in names]
    starts = range(len(names) - len(SITE_COLUMNS) - 1, 0, -1)
    ours = list(SITE_COLUMNS)
    return names[: min((at for at in starts if plain[at : at + len(ours)] == ours), default=None)]


@dataclass(frozen=True, eq=False)
class Page:
    header: Header
    cells: pl.DataFrame
    lines: pl.Series  # where each row starts in the file, from 1
    file_name: str
    verbatim: pl.DataFrame | None = None  # of mzTab: see `Chunk.lines`

    def select(self, **columns: Keys) -> pl.DataFrame:
        """`row`, and these columns as trimmed text. What is absent or empty is null."""
        chosen = [pl.int_range(len(self.cells), dtype=pl.UInt32, eager=True).alias("row")]
        for name, keys in columns.items():
            place = self.header.find(keys)
            if place is None:
                chosen.append(pl.Series(name, dtype=pl.String).clear(len(self.cells)))
            else:
                text = self.cells.to_series(place).alias(name).rechunk().cast(pl.String).str.strip_chars()
                chosen.append(text.set(text.is_in(_MISSING), None))
        return pl.DataFrame(chosen)


class Layout(NamedTuple):
    """One kind of table. For sites, `read` gives some of `claims.COLUMNS`, a row for each site."""

    name: str
    matches: Callable[[Header], bool]
    read: Callable[[Page], pl.DataFrame]
    # For a kind that comes without a header: the names of its columns, if these cells are a row of it.
    name_columns: Callable[[Sequence[str]], Sequence[str] | None] = lambda cells: None


class Table(NamedTuple):
    """There is always at least one page."""

    layout: Layout
    pages: Iterator[Page]


class Start(NamedTuple):
    layout: Layout
    header: Header
    titles: int  # rows above the header
    first_row: int  # rows above the data


def find_header(rows: Sequence[Sequence[str]], layouts: Sequence[Layout]) -> Start | None:
    lone = None  # a header of one word, which may only be a title
    for number, cells in enumerate(rows):
        header = Header(cells)
        if layout := next((layout for layout in layouts if layout.matches(header)), None):
            start = Start(layout, header, number, number + 1)
            if sum(map(bool, header.keys)) > 1:
                return start
            lone = lone or start
    return lone or _without_header(rows, layouts)


def _without_header(rows: Sequence[Sequence[str]], layouts: Sequence[Layout]) -> Start | None:
    filled = [n for n, cells in enumerate(rows) if "".join(cells).strip()[:1] not in ("", "#", "`")]
    # A short row says too little to pass over what may be a header that we do not know.
    for number in (n for n in filled if n == filled[0] or len(rows[n]) >= _TELLING_WIDTH):
        for layout in layouts:
            if names := layout.name_columns([cell.strip() for cell in rows[number]]):
                first = next(n for n in filled if n == number or sum(map(bool, rows[n])) > 2)
                width = max(map(len, rows[first:]))
                unnamed = [f"column_{place + 1}" for place in range(len(names), width)]
                return Start(layout, Header([*names[:width], *unnamed]), first, first)
    return None


def as_cells(rows: Sequence[Sequence[str]], header: Header) -> pl.DataFrame:
    """From rows as wide as the header. Empty cells are null."""
    columns = zip(*rows, strict=True) if rows else [()] * len(header.names)
    cells = pl.DataFrame([pl.Series(str(n), column, pl.String) for n, column in enumerate(columns)])
    cells = cells.select(pl.all().replace("", None))
    cells.columns = header.names
    return cells
