"""mzTab 1.0. The PSM section is the table, and every line is kept so that the file can be written back."""

import re
from collections.abc import Iterator
from itertools import chain
from tempfile import SpooledTemporaryFile

import polars as pl

from lysite.errors import InputError
from lysite.formats.tables.claims import at_offsets, is_marked, with_modifications
from lysite.formats.tables.delimited import bounded_lines, fit_row, read_lines
from lysite.formats.tables.page import Header, Layout, Page, Table, as_cells
from lysite.formats.tables.spreading import spread
from lysite.formats.text import Input

_BYTES_HELD = 1 << 20
_NEEDED = ("sequence", "accession", "modifications")
_PARAMETER = r'\[(?:[^\]"]|"[^"]*")*\]'  # may hold commas, dashes and bars


def open_mztab(file: Input) -> Table | None:
    return Table(_PSMS, _pages(file)) if re.search(r"(?m)^MTD\t", file.head) else None


def _pages(file: Input) -> Iterator[Page]:
    text = bounded_lines(file)
    # Every page needs the columns, so the sections above the PSMs wait for their header.
    with SpooledTemporaryFile(_BYTES_HELD, "w+", encoding="utf-8", newline="") as above:
        last = ""
        for last in text:
            above.write(last)
            if last.startswith(("PSH\t", "PSM\t")):
                break
        header = Header(last.rstrip().split("\t")[1:] if last.startswith("PSH") else _NEEDED)
        if last.startswith("PSM") or not header.has(*_NEEDED):
            raise InputError(f"The PSMs of {file.name} need a PSH line with {', '.join(_NEEDED)}.")
        above.seek(0)
        yield from _pages_of(chain(above, text), header, file)


def _pages_of(remaining: Iterator[str], header: Header, file: Input) -> Iterator[Page]:
    first_line = 1
    while lines := read_lines(remaining, header.page_rows, first_line, file.name):
        verbatim = pl.DataFrame({"text": lines})
        is_psm = verbatim["text"].str.starts_with("PSM\t")
        numbers = is_psm.arg_true().cast(pl.Int64) + first_line
        rows = [
            fit_row(lines[number - first_line].rstrip("\r\n").split("\t")[1:], header, number, file.name)
            for number in numbers.to_list()
        ]
        verbatim = verbatim.with_columns(row=pl.when(is_psm).then(is_psm.cum_sum() - 1))
        yield Page(header, as_cells(rows, header), numbers, file.name, verbatim)
        first_line += len(lines)


def _read(page: Page) -> pl.DataFrame:
    rows = page.select(
        peptide="sequence",
        protein="accession",
        start="start",
        entry="modifications",
        decoy="optglobalcvms1002217decoypeptide",
    )
    entry, peptide, place = pl.col("entry"), pl.col("peptide"), pl.col("place")
    number = place.cast(pl.Int64, strict=False)
    unquoted = entry.str.strip_chars('"')  # a spreadsheet quotes the cells that have commas
    sites = (
        rows.with_columns(unquoted.str.replace_all(_PARAMETER, "").str.split(","))
        .pipe(spread, "entry")
        .with_columns(entry.str.extract_groups(r"^\s*(?:(?<places>[0-9|]+|null)-)?(?<label>[A-Za-z].*)$"))
        .unnest("entry")
        .drop_nulls("label")
        .with_columns(place=pl.col("places").fill_null("null").str.split("|"))
        .pipe(spread, "place")
        # Position 0 is the N-terminus.
        .filter(
            pl.when(number.is_null())
            .then(peptide.str.contains("K"))
            .otherwise((number > 0) & (peptide.str.slice(number - 1, 1) == "K"))
        )
        .with_columns(is_marked(pl.col("decoy")), offset=pl.col("places").cast(pl.Int64, strict=False))
    )
    return at_offsets(with_modifications(sites)).sort("row", "offset")


_PSMS = Layout("mzTab", lambda header: header.has(*_NEEDED), _read)
