"""Any table with a protein and a peptide in ProForma, or in a search engine's notation like it."""

import re
from collections.abc import Sequence

import polars as pl

from lysite.errors import InputError
from lysite.formats.tables.claims import NOT_LOCALISED, with_modifications
from lysite.formats.tables.page import ROWS_INSPECTED, Layout, Page
from lysite.formats.tables.peptides import NOT_OF_A_RESIDUE, strangely_marked, tagged_lysines, without_flanks
from lysite.formats.tables.plain import PROTEIN, SPECIES
from lysite.formats.tables.spreading import spread

_MODIFIED = (
    *("proforma", "proformasequence", "peptidoform", "modifiedsequence", "modifiedpeptide"),
    *("modifiedpeptidesequence", "peptidemodifiedsequence"),
)
_PEPTIDE = (*_MODIFIED, "peptide", "peptidesequence", "sequence")
_TAGGED = re.compile(r"(?:\[[^\]]+\][-?])?[A-Z]+(?:\[[^\]]+\][-A-Z]*)+(?:/\d)?|\[[^\]]+\]-[A-Z]+")
# Somewhere in the peptide, somewhere in a range that has a lysine, or on every lysine.
_UNPLACED = r"^(?:\[[^\]]+\](?:\^[0-9]+)?)+\?|\([A-Z]*K[A-Z]*\)\[[^\]]+\]|<\[[^\]]+\]@[A-Z,]*K[A-Z,]*>"


def _read(page: Page) -> pl.DataFrame:
    modified = pl.col("modified")
    rows = page.select(modified=_PEPTIDE, protein=PROTEIN, species=SPECIES, start=("start", "proteinstart"))
    rows = rows.with_columns(without_flanks(modified))
    is_first_page = len(rows) and page.lines[0] <= ROWS_INSPECTED + 1
    if is_first_page and not (page.header.has(_MODIFIED) or rows["modified"].str.contains(r"[(\[]").any()):
        raise InputError(
            f"{page.file_name} has no `position` column, and marks no sites as AK[Acetyl]R does. "
            "To score every lysine, give the sequences as FASTA."
        )
    unplaced = (
        rows.with_columns(label=modified.str.extract(f"({_UNPLACED})").str.extract_all(r"\[[^\]]+\]"))
        .pipe(spread, "label")
        .drop_nulls("label")
        .with_columns(pl.col("label").str.strip_chars("[]"), problem=pl.lit(NOT_LOCALISED))
    )
    plain = modified.str.replace_all(NOT_OF_A_RESIDUE, "")
    placed = tagged_lysines(rows.with_columns(plain.str.replace_all(r"\(([A-Z]+)\)\[", "$1-[")))
    return pl.concat([placed, with_modifications(unplaced), strangely_marked(rows)], how="diagonal")


def _name_columns(cells: Sequence[str]) -> Sequence[str] | None:
    tagged = [bool(_TAGGED.fullmatch(cell[:1000])) for cell in cells]
    names = {
        (True,): ["peptide"],
        (True, False): ["peptide", "protein"],
        (False, True): ["protein", "peptide"],
    }
    return names.get(tuple(tagged))


PEPTIDES = Layout(
    "Table of modified peptides",
    lambda header: header.has(_PEPTIDE, PROTEIN) or header.has(_MODIFIED),
    _read,
    _name_columns,
)
