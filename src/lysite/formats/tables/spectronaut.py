"""Spectronaut's PTM site report and its peptide reports."""

import polars as pl

from lysite.formats.tables.claims import is_lysine, is_marked, leading, with_modifications, with_positions
from lysite.formats.tables.page import Layout, Page
from lysite.formats.tables.peptides import tagged_lysines

_MODIFIED = ("egmodifiedsequence", "egmodifiedpeptide", "egprecursorid")
_PROTEIN = ("pgproteingroups", "pgproteinaccessions", "pepalloccurringproteinaccessions")


def _read_sites(page: Page) -> pl.DataFrame:
    rows = page.select(
        protein="ptmproteinid",
        position="ptmsitelocation",
        residue="ptmsiteaa",
        label="ptmmodificationtitle",
        window="ptmflankingregion",
        species="pgorganisms",
    )
    sites = rows.filter(is_lysine(pl.col("residue"))).with_columns(leading(pl.col("position", "species")))
    return with_positions(with_modifications(sites))


def _read_peptides(page: Page) -> pl.DataFrame:
    rows = page.select(modified=_MODIFIED, protein=_PROTEIN, species="pgorganisms", decoy="egisdecoy")
    return tagged_lysines(rows.with_columns(is_marked(pl.col("decoy")), leading(pl.col("species"))))


SITES = Layout(
    "Spectronaut site report", lambda header: header.has("ptmproteinid", "ptmsitelocation"), _read_sites
)
PEPTIDES = Layout("Spectronaut report", lambda header: header.has(_MODIFIED, _PROTEIN), _read_peptides)
