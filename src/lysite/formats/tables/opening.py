"""Recognises a table by its content, whatever the file is called."""

from collections.abc import Sequence

from lysite.errors import InputError
from lysite.formats.results import Report
from lysite.formats.tables import (
    databases,
    diann,
    discoverer,
    fragpipe,
    maxquant,
    mztab,
    plain,
    proforma,
    spectronaut,
)
from lysite.formats.tables.delimited import open_delimited
from lysite.formats.tables.page import Layout, Table
from lysite.formats.tables.parquet import open_parquet
from lysite.formats.text import Input

# The more particular come first: most of these have a protein and a position, too.
SITE_LAYOUTS = (
    maxquant.SITES,
    fragpipe.PEPTIDES,
    fragpipe.SITES,
    spectronaut.SITES,
    spectronaut.PEPTIDES,
    diann.REPORT,
    discoverer.PEPTIDES,
    maxquant.EVIDENCE,
    databases.PLMD,
    databases.DBPTM,
    plain.SITES,
    proforma.PEPTIDES,
)


def open_table(file: Input, layouts: Sequence[Layout], report: Report) -> Table | None:
    """None if it has none of these layouts. A text file is then still unread."""
    signature = file.signature
    if signature.startswith(b"PK\x03\x04"):
        from lysite.formats.tables.workbook import open_workbook

        return open_workbook(file, layouts, report)
    return open_parquet(file, layouts) if signature.startswith(b"PAR1") else open_delimited(file, layouts)


def open_site_table(file: Input, report: Report) -> Table | None:
    return mztab.open_mztab(file) or open_table(file, SITE_LAYOUTS, report)


def not_a_table(file: Input, expected: str) -> InputError:
    if not file.signature.strip():
        return InputError(f"There is nothing in {file.name}: it is empty.")
    first_line = file.head.lstrip().partition("\n")[0].rstrip() if file.is_text else ""
    seen = f"It starts with {first_line[:80]!r}" if first_line else f"It looks like {file.media_type}"
    return InputError(f"{file.name} is not {expected}. {seen}.")


SITE_TABLE = "a table with `protein` and `position` columns, or a search engine's table of sites or peptides"
