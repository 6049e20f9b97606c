"""The limit on a stream's bytes, for the inputs that take the most memory: tables, and their proteins."""

import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from functools import partial

import polars as pl

from benchmarks.endurance.limits.inputs import MIB, write_sparse
from benchmarks.endurance.limits.rig import SECONDS_TO_READ, Rig, stream
from benchmarks.endurance.program import Verdict
from lysite.errors import InputError
from lysite.formats.text import Source

_HEADER = b"protein,position,modification,comment\n"
_PROTEIN = b">p\nMAK\n"
_SHEET = "xl/worksheets/sheet1.xml"
_LONG_TEXTS_A_MIB = 32
_LONG_TEXT = "x" * (MIB // _LONG_TEXTS_A_MIB - 1)  # the most that Excel allows


def _workbook(most_bytes: int, most_rows: int = 1 << 20, comment: str = "") -> tuple[bytes, int]:
    """Rows of one site, twenty numbers and a comment, up to this size unpacked; and their number."""
    numbers = {f"sample {n}": 1234.5 for n in range(20)}
    row = {"protein": "p", "position": 3, "modification": "Acetyl", **numbers, "comment": comment}
    pl.DataFrame([row]).write_excel(small := io.BytesIO(), column_formats=dict.fromkeys(numbers, "General"))
    with (
        zipfile.ZipFile(small) as old,
        zipfile.ZipFile(large := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        for name in set(old.namelist()) - {_SHEET}:
            new.writestr(name, old.read(name))
        xml = old.read(_SHEET)
        start, stop = xml.index(b'<row r="2"'), xml.index(b"</sheetData>")
        pieces = re.split(rb'(?<=r=")2(?=")|(?<=r="[A-Z])2(?=")', xml[start:stop])
        with new.open(_SHEET, "w") as sheet:
            size, rows = sheet.write(xml[:start]), 0
            while size < most_bytes and rows < most_rows:
                size += sheet.write((b"%d" % (rows + 2)).join(pieces))
                rows += 1
            sheet.write(xml[stop:])
    return large.getvalue(), rows


def tables(rig: Rig) -> Iterator[Verdict]:
    path = rig.folder / "proteins.fasta"
    with rig.server("tables") as server:

        def ask(table: bytes, proteins: Source = _PROTEIN) -> int:
            return stream(server.grpc_url, table, "cheap", proteins)

        block = b"p,3,Acetyl,".ljust(511, b"x") + b"\n"
        table = gzip.compress(_HEADER) + gzip.compress(block * 2048) * 511
        yield rig.succeeds("a table of 511 MiB", partial(ask, table), 511 * 2048)
        endless = gzip.compress(_HEADER) + gzip.compress(b"p" * MIB) * 511
        yield rig.refuses("the same in one line", partial(ask, endless), "Line 2", error=InputError)
        workbook, rows = _workbook(511 * MIB)
        yield rig.succeeds("a workbook of 511 MiB unpacked", partial(ask, workbook), rows)
        workbook, rows = _workbook(511 * MIB, 490 * _LONG_TEXTS_A_MIB, _LONG_TEXT)
        yield rig.succeeds("a workbook that repeats one text to 490 MiB", partial(ask, workbook), rows)
        over = partial(ask, _workbook(511 * MIB, 505 * _LONG_TEXTS_A_MIB, _LONG_TEXT)[0])
        yield rig.refuses("the same to 505 MiB, beside its cells", over, "536,870,912", "TSV")

        count = write_sparse(path, 509 * MIB, length=530)  # the upload holds the table too
        # The last is in no protein's name, so every other kind of name is looked through too.
        sites = gzip.compress(_HEADER + b"".join(b"p%d,530,Acetyl,\n" % n for n in range(count + 1)))
        check = f"a table of {count:,} proteins, with their 509 MiB"
        yield rig.succeeds(check, partial(ask, sites, path), count + 1)
        write_sparse(path, 64 * MIB, length=20)
        over = partial(ask, sites, path)
        yield rig.refuses("the same with over a million", over, "1,000,000", within=SECONDS_TO_READ)
    path.unlink()
