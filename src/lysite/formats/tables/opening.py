"""Recognises a table by its content, whatever the file is called."""

from collections.abc import Sequence

from lysite.formats.results import Report
from lysite.formats.sniff import PARQUET, ZIP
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

SITE_TABLE = "a table with `protein` and `position` columns, or a search engine's table of sites or peptides"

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
    if file.signature.startswith(ZIP):
        from lysite.formats.tables.workbook import open_workbook

        return open_workbook(file, layouts, report)
    if file.signature.startswith(PARQUET):
        return open_parquet(file, layouts)
    return open_delimited(file, layouts)


def open_site_table(file: Input, report: Report) -> Table | None:
    return mztab.open_mztab(file) or open_table(file, SITE_LAYOUTS, report)
