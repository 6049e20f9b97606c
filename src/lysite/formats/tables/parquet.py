"""Tables in Parquet, whose columns keep their types."""

import json
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from lysite.errors import InputError
from lysite.formats.tables.page import Header, Layout, Page, Table
from lysite.formats.tables.parquet_size import DAMAGE, unpacked_size
from lysite.formats.text import Input, check_size


def open_parquet(file: Input, layouts: Sequence[Layout]) -> Table | None:
    pages = _pages(file)
    first = next(pages)
    layout = next((layout for layout in layouts if layout.matches(first.header)), None)
    return layout and Table(layout, chain([first], pages))


def _pages(file: Input) -> Iterator[Page]:
    # Its index comes last, and the input may be a pipe.
    with TemporaryDirectory(prefix="lysite-") as folder:
        path = Path(folder, "table.parquet")
        with path.open("wb") as copy:
            shutil.copyfileobj(file.binary(), copy)
        if file.max_bytes is not None:
            with _reading(file), path.open("rb") as stream:
                unpacked = unpacked_size(stream)
            check_size(unpacked, file.max_bytes)
        with _reading(file):
            table = pl.scan_parquet(path, glob=False)
            header = Header(table.collect_schema().names())
            rows = table.select(pl.len()).collect().item()
        check_size(rows * len(header.names), file.max_bytes)
        size = 0
        for start in range(0, max(rows, 1), header.page_rows):
            with _reading(file):
                cells = table.slice(start, header.page_rows).collect()
            cells = pl.DataFrame({column.name: _as_cell_values(column) for column in cells})
            # A dictionary can repeat one value any number of times.
            size += int(cells.estimated_size())
            check_size(size, file.max_bytes)
            yield Page(header, cells, pl.int_range(len(cells), eager=True) + start + 1, file.name)


@contextmanager
def _reading(file: Input) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, *DAMAGE) as error:
        raise InputError(f"Cannot read {file.name} as Parquet; it may be damaged or cut short.") from error


def _as_cell_values(column: pl.Series) -> pl.Series:
    """What no cell of another format could hold becomes JSON."""
    if column.dtype.is_nested() or column.dtype in (pl.Binary, pl.Duration):
        values = [None if value is None else json.dumps(value, default=str) for value in column.to_list()]
        return pl.Series(column.name, values, pl.String)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum) else column
