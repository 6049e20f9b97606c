"""FragPipe's `psm.tsv`, `peptide.tsv` and `ion.tsv`, and its `combined_site_K_42.0106.tsv`."""

import re

import polars as pl

from lysite.formats.modifications import identify
from lysite.formats.tables.claims import at_offsets, with_modifications, with_positions
from lysite.formats.tables.page import Header, Layout, Page
from lysite.formats.tables.spreading import spread

_PEPTIDE = ("peptide", "peptidesequence")
_PROTEIN = ("protein", "proteinid")


def _read_peptides(page: Page) -> pl.DataFrame:
    # `Modified Peptide` rounds masses, so that acetyl and trimethyl look alike there.
    rows = page.select(
        peptide=_PEPTIDE, protein=_PROTEIN, start=("proteinstart", "start"), site="assignedmodifications"
    )
    site = pl.col("site")
    sites = (
        rows.with_columns(site.str.extract_all(r"[0-9]{1,6}K\([^)]*\)"))
        .pipe(spread, "site")
        .drop_nulls("site")
        .with_columns(
            offset=site.str.extract("^([0-9]+)").cast(pl.Int64), label=site.str.extract(r"\((.*)\)")
        )
    )
    return at_offsets(with_modifications(sites)).sort("row", "offset")


def _is_site_table(header: Header) -> bool:
    return header.has("index", "proteinid", ("peptide", "bestlocalizationprobability")) and not header.has(
        "position"
    )


def _read_sites(page: Page) -> pl.DataFrame:
    rows = page.select(index="index", protein=_PROTEIN, peptide="peptide")
    mass = re.search(r"site_[A-Z]+_(\d+\.\d+)[^/\\]*$", page.file_name)  # nothing inside the file has it
    return with_positions(
        rows.with_columns(
            position=pl.coalesce(pl.col("index").str.extract("_([A-Z][0-9]+)$"), "index"),
            peptide=pl.col("peptide").str.extract("^([A-Za-z]+)").str.to_uppercase(),
            modification=pl.lit(mass and identify(mass[1]), pl.String),
        )
    )


PEPTIDES = Layout(
    "FragPipe peptides",
    lambda header: header.has("assignedmodifications", _PEPTIDE, _PROTEIN),
    _read_peptides,
)
SITES = Layout("FragPipe site table", _is_site_table, _read_sites)
