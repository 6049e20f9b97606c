"""Tables and lists of substitutions: `P12345 K67R`, `NP_000537.3:p.Lys120Arg`, or a column for each part."""

import re
from collections.abc import Sequence

import polars as pl

from lysite.formats.tables.claims import leading, read_position, species_keys
from lysite.formats.tables.page import Header, Layout, Page
from lysite.formats.tables.plain import POSITION, PROTEIN, SPECIES
from lysite.sequences.alphabet import AMINO_ACIDS

_THREE_LETTERS = "ALA CYS ASP GLU PHE GLY HIS ILE LYS LEU MET ASN PRO GLN ARG SER THR VAL TRP TYR"
_LETTER = dict(zip([*AMINO_ACIDS, *_THREE_LETTERS.split()], AMINO_ACIDS * 2, strict=True))

_VARIANT = (
    *("hgvsp", "hgvspshort", "proteinchange", "aachange", "aminoacidchange", "substitution", "variant"),
    *("mutation", "variants", "mutations", "substitutions", "hgvs", "mutant", "change"),
)
_REFERENCE = ("reference", "ref", "refaa", "wildtype", "wt", "wtaa", "from", "original")
_SUBSTITUTE = ("substitute", "alternative", "alternate", "alt", "altaa", "mutant", "mut", "mt", "mutaa", "to")

_NOTATION = (
    r"(?i)^(?:p\.\s?)?\(?(?<reference>[A-Z]{3}|[A-Z])\s?"
    r"(?<position>[0-9]{1,9})\s?(?<substitute>[A-Z]{3}|[A-Z=])\)?$"
)
_CHANGE = r"(?:p\.)?\(?[A-Za-z]{1,3}\d+[A-Za-z*=_][^\s:]*"  # any, so that a list may start with one we refuse
_TOGETHER = rf"^(?<name>\S+?)(?:\s*[:,]\s*|\s+|_)(?<change>{_CHANGE})$"


def _has_parts(header: Header) -> bool:
    return header.has(POSITION, _REFERENCE, _SUBSTITUTE) and not header.has(_VARIANT[:5])


def _matches(header: Header) -> bool:
    alone = len([key for key in header.keys if key]) == 1
    return _has_parts(header) or (header.has(_VARIANT) and (alone or header.has(PROTEIN)))


def _from_parts(page: Page) -> pl.DataFrame:
    rows = page.select(protein=PROTEIN, species=SPECIES, old=_REFERENCE, at=POSITION, new=_SUBSTITUTE)
    at = pl.coalesce(read_position(pl.col("at")), "at")
    return rows.with_columns(variant=pl.concat_str("old", at, "new", ignore_nulls=True))


def _from_text(page: Page) -> pl.DataFrame:
    """One cell may hold both the protein and the change, as HGVS and typed lists have it."""
    rows = page.select(protein=PROTEIN, species=SPECIES, variant=_VARIANT, after=("column2", "column3"))
    protein, variant, after = pl.col("protein"), pl.col("variant"), pl.col("after")
    named = pl.when(variant.is_not_null()).then(protein)
    may_hold_both = named.is_null() | variant.str.contains(":", literal=True)
    cell = pl.when(may_hold_both).then(pl.coalesce(variant, protein))
    rows = rows.with_columns(both=cell.str.extract_groups(_TOGETHER)).unnest("both")
    splits, change = pl.col("name").is_not_null(), pl.coalesce("change", variant)
    # In a list without a header, a second change on the line must not pass for a comment.
    another = pl.when(after.str.contains(f"^{_CHANGE}$")).then(after)
    return rows.filter(~pl.coalesce(protein, variant).str.starts_with("#").fill_null(False)).with_columns(
        protein=pl.when(splits).then(pl.coalesce(named, "name")).otherwise(protein),
        variant=pl.concat_str(change, another, separator=" ", ignore_nulls=True),
    )


def _read(page: Page) -> pl.DataFrame:
    """Each `variant` with its `reference`, `position` and `substitute`, or else a `problem`."""
    rows = _from_parts(page) if _has_parts(page.header) else _from_text(page)
    protein, variant = pl.col("protein"), pl.col("variant")
    reference, substitute = pl.col("reference"), pl.col("substitute")
    rows = rows.with_columns(parts=variant.str.extract_groups(_NOTATION)).unnest("parts")
    rows = rows.with_columns(substitute=pl.when(substitute == "=").then(reference).otherwise(substitute))
    rows = rows.with_columns(
        pl.col("reference", "substitute").str.to_uppercase().replace_strict(_LETTER, default=None),
        pl.col("position").cast(pl.Int64),
    )
    understood = reference.is_not_null() & substitute.is_not_null()
    reason = pl.format(
        "'{}' is not one substitution such as K67R or p.Lys67Arg", variant.fill_null("").str.head(60)
    )
    return rows.select(
        "row",
        "reference",
        "position",
        "substitute",
        protein=leading(protein),
        species=species_keys(rows["species"]),
        variant=pl.when(understood).then(pl.concat_str(reference, "position", substitute)).otherwise(variant),
        problem=pl.when(~understood).then(reason),
    )


def _name_columns(cells: Sequence[str]) -> Sequence[str] | None:
    if len(cells) > 1 and re.fullmatch(_CHANGE, cells[1][:200]):
        return ["protein", "variant"]
    alone = not any(cells[1:]) and re.fullmatch(rf"(?:[^\s,;]+(?:\s*:\s*|\s+|_))?{_CHANGE}", cells[0][:200])
    return ["variant"] if alone else None


SUBSTITUTIONS = Layout("Table of variants", _matches, _read, _name_columns)
