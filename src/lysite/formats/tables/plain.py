"""Tables that people make, with a protein and a position or a window. lysite's own output is one."""

import re
from collections.abc import Sequence

import polars as pl

from lysite.formats.tables.claims import is_lysine, with_modifications, with_positions
from lysite.formats.tables.page import Header, Layout, Page
from lysite.formats.tables.spreading import spread

PROTEIN = (
    *("protein", "proteinid", "proteinaccession", "accession", "uniprot", "uniprotid", "uniprotaccession"),
    *("uniprotac", "uniprotkb", "accessionnumber", "acc", "accid", "entry", "proteins", "proteinids"),
    *("leadingprotein", "proteinname", "entryname", "id", "name", "gene", "genename"),
)
POSITION = (
    *("position", "positioninprotein", "proteinposition", "siteposition", "lysineposition", "kposition"),
    *("modifiedposition", "residuenumber", "pos", "positions", "site", "sites", "modifiedsite", "ksite"),
    *("lysine", "residue"),
)
SPECIES = ("species", "organism", "taxon", "taxid", "taxonid")
_WINDOW = ("window", "sequencewindow", "flankingsequence", "flankingregion")
_MODIFICATION = ("modification", "modificationtype", "ptm", "ptmtype", "mod", "modifications")


def _matches(header: Header) -> bool:
    return header.has(PROTEIN, POSITION) or header.has(_WINDOW)


def _read(page: Page) -> pl.DataFrame:
    rows = page.select(
        protein=PROTEIN,
        position=POSITION,
        residue=("aminoacid", "residue", "aa"),
        label=_MODIFICATION,
        species=SPECIES,
        window=_WINDOW,
        sequence="proteinsequence",  # a bare "sequence" is as often a peptide or a window
    )
    rows = with_modifications(rows.filter(is_lysine(pl.col("residue"))))
    if not page.header.has(POSITION):
        return rows
    position = pl.col("position")
    listed = position.str.replace_all(r"\s*[,/]\s*K", ";K").str.strip_chars("; ").str.split(";")
    # Beside several proteins, the positions are one site's in each of them.
    shared = pl.col("protein").str.contains(r";\s*\S")
    sites = rows.with_columns(position=pl.when(shared).then(listed.list.head(1)).otherwise(listed))
    return with_positions(spread(sites, "position").with_columns(position.str.strip_chars()))


def _name_columns(cells: Sequence[str]) -> Sequence[str] | None:
    is_site = len(cells) == 2 and re.fullmatch(r"K?\d+", cells[1]) and re.search(r"[A-Za-z_]\d", cells[0][:9])
    return ["protein", "position"] if is_site else None


SITES = Layout("Table of sites", _matches, _read, _name_columns)
