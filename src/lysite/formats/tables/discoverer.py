"""Proteome Discoverer's exports of PSMs (`K6(Acetyl)`) and of peptide groups (`2xAcetyl [K6(100); K9]`)."""

import polars as pl

from lysite.formats.tables.claims import at_offsets, is_marked, with_modifications
from lysite.formats.tables.page import Layout, Page
from lysite.formats.tables.peptides import TAG, without_flanks
from lysite.formats.tables.spreading import spread

_PEPTIDE = ("annotatedsequence", "sequence")
_PROTEIN = ("masterproteinaccessions", "proteingroupaccessions", "proteinaccessions")


def _read(page: Page) -> pl.DataFrame:
    rows = page.select(
        peptide=_PEPTIDE,
        master=_PROTEIN,
        every="proteinaccessions",
        entry="modifications",
        contaminant="contaminant",
    )
    entry, place = pl.col("entry"), pl.col("place")
    entries = (
        rows.with_columns(entry.str.extract_all(rf"\bK[0-9]+{TAG}|[0-9]+x[^\[;]+\[[^\]]*\]"))
        .pipe(spread, "entry")
        .drop_nulls("entry")
    )
    grouped = entry.str.contains("^[0-9]")
    sites = (
        entries.with_columns(
            label=pl.coalesce(entry.str.extract(r"^[0-9]+x([^\[]+)"), entry.str.extract(r"\((.*)\)")),
            place=pl.when(grouped)
            .then(entry.str.extract(r"\[(.*)\]"))
            .otherwise(entry.str.extract("^(K[0-9]+)"))
            .str.split(";"),
        )
        .pipe(spread, "place")
        .filter(place.str.contains("K"))
        .with_columns(
            is_marked(pl.col("contaminant")),
            offset=place.str.extract("K([0-9]{1,6})").cast(pl.Int64),
            peptide=without_flanks(pl.col("peptide")).str.to_uppercase(),
            protein=pl.coalesce("master", "every"),
        )
    )
    return at_offsets(with_modifications(sites)).sort("row", "offset")


PEPTIDES = Layout(
    "Proteome Discoverer export", lambda header: header.has(_PEPTIDE, "modifications", _PROTEIN), _read
)
