"""Downloads from PLMD and its successor CPLM, with whole proteins, and from dbPTM, with windows."""

import re
from collections.abc import Sequence

import polars as pl

from lysite.formats.tables.claims import with_modifications, with_positions
from lysite.formats.tables.page import Layout, Page

_PLMD = ("PLMD ID", "Uniprot Accession", "Position", "Type", "Sequence", "Species", "PMIDs")
_CPLM = (
    "CPLM ID",
    "Uniprot Accession",
    "Position",
    "Type",
    "Gene",
    "Species",
    "Sequence",
    "Evidence",
    "PMIDs",
)
_DBPTM = ("Entry name", "Accession", "Position", "Type", "PMIDs", "Window")

# The endings of UniProt's entry names.
_SPECIES_OF_MNEMONIC = {
    "ECOLI": "ecoli",
    "BACSU": "bsubtilis",
    "CORGL": "cglutamicum",
    "GEOKA": "gkaustophilus",
    "MYCTU": "mtuberculosis",
    "SALTY": "styphimurium",
    "HUMAN": "human",
    "MOUSE": "mouse",
}


def _read_plmd(page: Page) -> pl.DataFrame:
    rows = page.select(
        protein="uniprotaccession", position="position", label="type", sequence="sequence", species="species"
    )
    return with_positions(with_modifications(rows))


def _name_plmd_columns(cells: Sequence[str]) -> Sequence[str] | None:
    if len(cells) < 6 or not re.fullmatch(r"(?:CPLM|PLMD)-?\d+", cells[0]):
        return None
    sequence_is_seventh = len(cells) > 6 and len(cells[6]) > len(cells[4])
    return _CPLM if cells[0].startswith("CPLM") and sequence_is_seventh else _PLMD


def _read_dbptm(page: Page) -> pl.DataFrame:
    rows = page.select(
        entry="entryname", protein="accession", position="position", label="type", window="window"
    )
    window = pl.col("window")
    # Its files go by modification, so acetylated N-termini of any residue are among the lysines.
    lysines = rows.filter(~window.str.contains("^[A-Z-]{10}[A-JL-Z][A-Z-]{10}$").fill_null(False))
    species = pl.col("entry").str.extract("_([A-Z0-9]+)$").replace(_SPECIES_OF_MNEMONIC)
    return with_positions(with_modifications(lysines.with_columns(species=species)))


def _name_dbptm_columns(cells: Sequence[str]) -> Sequence[str] | None:
    is_row = len(cells) >= len(_DBPTM) and cells[2][:1].isdigit() and re.fullmatch("[A-Z-]{21}", cells[5])
    return _DBPTM if is_row else None


PLMD = Layout(
    "PLMD or CPLM download",
    lambda header: header.has("uniprotaccession", "position", "type", "sequence"),
    _read_plmd,
    _name_plmd_columns,
)
DBPTM = Layout(
    "dbPTM download",
    lambda header: header.has("entryname", "accession", "position", "type", "window"),
    _read_dbptm,
    _name_dbptm_columns,
)
