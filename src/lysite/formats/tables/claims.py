"""The sites that a table reports, in one form for every search engine, before they are checked."""

from collections.abc import Callable

import polars as pl

from lysite.formats import headers
from lysite.formats.modifications import identify
from lysite.formats.tables.page import Layout, Page
from lysite.tasks import species_key

COLUMNS = {
    "row": pl.UInt32,  # of the page
    "protein": pl.String,  # the leading one
    "position": pl.Int64,  # in the protein, from 1
    "peptide": pl.String,  # plain letters
    "offset": pl.Int64,  # of the site in the peptide, from 1
    "window": pl.String,  # as typed; several are joined by ";"
    "sequence": pl.String,  # of the whole protein
    "modification": pl.String,  # null if the table does not say
    "species": pl.String,
    "decoy": pl.Boolean,
    "contaminant": pl.Boolean,
    "problem": pl.String,
}

NOT_LOCALISED = "the modification is not placed on one lysine"

_POSITION = r"(?i)^(?:(?:K|Lys)[ -]?)?([0-9]{1,9})(?:\.(?:00?|0{4,}))?(?:-?(?:ac|mal|succ?))?$"
_OTHER_RESIDUE = r"^(?:[AC-IL-NP-TVWY]|Ser|Thr|Tyr)-?[0-9]{1,4}$"


def read_claims(layout: Layout, page: Page) -> pl.DataFrame:
    """Every one of COLUMNS, in the order of the rows."""
    found = layout.read(page)
    found = found.select(
        pl.col(name).cast(kind) if name in found.columns else pl.lit(None, kind).alias(name)
        for name, kind in COLUMNS.items()
    )
    found = found.with_columns(leading(pl.col("protein")))
    protein = pl.col("protein")
    return (
        found.with_columns(
            species=species_keys(found["species"]),
            decoy=(pl.col("decoy") | protein.str.contains(f"^(?:{'|'.join(headers.DECOY_PREFIXES)})")),
            contaminant=pl.col("contaminant") | protein.str.contains(r"^(?:CON__|contam_|(?:sp\|)?Cont_)"),
        )
        .with_columns(pl.col("decoy", "contaminant").fill_null(False))
        .sort("row", maintain_order=True)
    )


def leading(names: pl.Expr) -> pl.Expr:
    return names.str.split(";").list.first().str.strip_chars_end().replace("", None)


def is_marked(flags: pl.Expr) -> pl.Expr:
    return flags.str.to_lowercase().is_in(["+", "true", "1", "yes"])


def is_lysine(residue: pl.Expr) -> pl.Expr:
    """Also true for acK or N6-acetyllysine, and where the table does not say."""
    return residue.str.contains(r"^[k0-9]|K|(?i:lys)").fill_null(True)


def map_distinct(values: pl.Series, function: Callable[[str], str | None]) -> pl.Series:
    distinct = values.drop_nulls().unique()
    results = pl.Series([function(value) for value in distinct.to_list()], dtype=pl.String)
    return values.replace_strict(distinct, results, default=None, return_dtype=pl.String)


def with_modifications(sites: pl.DataFrame) -> pl.DataFrame:
    """Turns `label` into `modification`, and drops the labels that are not of a side chain."""
    sites = sites.with_columns(modification=map_distinct(sites["label"], identify))
    return sites.filter(pl.col("modification").is_not_null() | pl.col("label").is_null())


def read_position(typed: pl.Expr) -> pl.Expr:
    """Null where it is no whole number, or where `1.000` or `1,234` could be read two ways."""
    scientific = (
        pl.when(typed.str.contains(r"^[0-9.]+[eE]\+?0?[0-8]$")).then(typed).cast(pl.Float64, strict=False)
    )
    whole = pl.when(scientific == scientific.round()).then(scientific).cast(pl.Int32, strict=False)
    return pl.coalesce(typed.str.extract(_POSITION).cast(pl.Int64), whole)


def with_positions(sites: pl.DataFrame) -> pl.DataFrame:
    """Reads `position` as people type it, and drops those that name a residue other than lysine."""
    typed = pl.col("position")
    number = pl.col("number")
    problem = (
        pl.when(typed.is_null())
        .then(pl.lit("the row has no position"))
        .when(number.is_null())
        .then(pl.format("the position '{}' is not a number such as 1234 or K1234", typed.str.head(40)))
    )
    lysines = sites.filter(~typed.str.contains(_OTHER_RESIDUE).fill_null(False))
    return lysines.with_columns(number=read_position(typed)).with_columns(position=number, problem=problem)


def at_offsets(sites: pl.DataFrame) -> pl.DataFrame:
    """Checks each `offset` in its `peptide`, and places it by the peptide's `start` where that is known."""
    offset = pl.col("offset")
    residue = pl.col("peptide").str.slice(offset - 1, 1)
    start = read_position(pl.col("start")) if "start" in sites else pl.lit(None)
    problem = (
        pl.when(offset.is_null())
        .then(pl.lit(NOT_LOCALISED))
        .when(pl.col("peptide").is_null())
        .then(pl.lit("the row has no peptide"))
        .when((offset < 1) | (residue != "K"))
        .then(pl.format("the peptide has no lysine at {}", offset))
    )
    return sites.with_columns(position=pl.when(start > 0).then(start + offset - 1), problem=problem)


def species_keys(names: pl.Series) -> pl.Series:
    return map_distinct(names, _species)


def _species(name: str) -> str | None:
    head = name.partition("(")[0]
    return species_key(name) if any(letter.isascii() and letter.isalnum() for letter in head) else None
