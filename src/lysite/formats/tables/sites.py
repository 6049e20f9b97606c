"""The lysine sites of any table as plain rows, for training and evaluation."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lysite.errors import InputError, UsageError
from lysite.formats.modifications import ACYLATIONS, AMBIGUOUS
from lysite.formats.protein_index import ProteinIndex
from lysite.formats.results import Problem, Report
from lysite.formats.sniff import unrecognised
from lysite.formats.tables.claims import read_claims
from lysite.formats.tables.locating import locate, refuse
from lysite.formats.tables.opening import SITE_TABLE, open_site_table
from lysite.formats.tables.page import Page
from lysite.formats.text import Input
from lysite.tasks import modification_key

_modification = pl.col("modification")


class SiteRows(NamedTuple):
    # line, protein, position, modification, species, sequence, window, and label as typed; unknown is null
    sites: pl.DataFrame
    proteins: dict[str, str]  # the sequences, by the names in `sites`


def read_sites(
    file: Input, proteins: Input | None, report: Report, modifications: Sequence[str] = ()
) -> SiteRows:
    """The sites that pass their checks, in the file's order. The report hears of the rest.

    `modifications` chooses among those that the table reports, or names that of a table that does not say.
    Without it, a table of peptides gives only its acylations, since the rest are mostly labels and artefacts.
    """
    if not (table := open_site_table(file, report)):
        raise unrecognised(file, SITE_TABLE)
    index = None if proteins is None else ProteinIndex(proteins)
    wanted = list(dict.fromkeys(map(modification_key, modifications)))
    left_out: Counter[str] = Counter()
    parts = []
    for page in table.pages:
        claims = read_claims(table.layout, page)
        genuine = claims.filter(~pl.col("decoy") & ~pl.col("contaminant"))
        chosen = _choose(_name_modification(genuine, wanted, file.name), wanted)
        left_out["Decoy and contaminant sites"] += len(claims) - len(genuine)
        left_out["Sites of other modifications"] += len(genuine) - len(chosen)
        sites = refuse(
            locate(refuse_ambiguous(chosen), index),
            (_modification.is_null(), pl.lit("the row names no modification")),
            (pl.col("protein").is_null() & pl.col("window").is_null(), pl.lit("the row names no protein")),
        )
        if index is None and (sites["offset"].is_not_null() & sites["position"].is_null()).any():
            raise needs_proteins(file.name)
        report_problems(sites, page, report)
        of_row = {"line": page.lines, "label": page.select(label="label")["label"]}
        parts.append(
            sites.filter(pl.col("problem").is_null()).with_columns(
                pl.lit(values).gather("row").alias(name) for name, values in of_row.items()
            )
        )

    for what, count in left_out.items():
        if count:
            report.note(f"{what} left out: {count:,}.")
    found = pl.concat(parts).select(
        "line", "protein", "position", "modification", "species", "sequence", "window", "label"
    )
    if found.is_empty():
        first = f" The first that was skipped is {report.problems[0]}." if report.problems else ""
        kind = " or ".join(wanted) or "acylation"
        raise InputError(f"There are no usable lysine {kind} sites in {file.name}.{first}")
    return _with_distinct_names(found)


def needs_proteins(file_name: str) -> UsageError:
    return UsageError(
        f"{file_name} has too little of the sequence around its sites. Give the FASTA file that was "
        "searched, with --proteins."
    )


def may_be(modifications: Sequence[str]) -> pl.Expr:
    """Whether a claim is of one of these, or has a mass that could be."""
    return _modification.str.split(AMBIGUOUS).list.eval(pl.element().is_in(modifications)).list.any()


def refuse_ambiguous(claims: pl.DataFrame) -> pl.DataFrame:
    reason = pl.format("the label could be {}", _modification)
    return refuse(claims, (_modification.str.contains(AMBIGUOUS, literal=True), reason))


def report_problems(sites: pl.DataFrame, page: Page, report: Report) -> pl.DataFrame:
    """Tells the report of each row that has a site with a problem, and returns their `row` and `problem`."""
    rows = (
        sites.filter(pl.col("problem").is_not_null())
        .group_by("row", maintain_order=True)
        .agg(pl.col("protein").first(), pl.col("problem").unique(maintain_order=True).str.join("; "))
    )
    for line, protein, problem in zip(page.lines[rows["row"]], rows["protein"], rows["problem"], strict=True):
        report.skip(Problem((protein or "row")[:200], line, problem))
    return rows.select("row", "problem")


def _name_modification(claims: pl.DataFrame, wanted: list[str], file_name: str) -> pl.DataFrame:
    if claims.is_empty() or claims["modification"].is_not_null().any():
        return claims
    if len(wanted) != 1:
        raise UsageError(
            f"{file_name} does not say which modification it lists. Name one with --modification."
        )
    return claims.with_columns(modification=pl.lit(wanted[0]))


def _choose(claims: pl.DataFrame, wanted: list[str]) -> pl.DataFrame:
    listed = pl.col("peptide").is_null() & (not wanted)
    return claims.filter(_modification.is_null() | listed | may_be(wanted or list(ACYLATIONS)))


def _with_distinct_names(sites: pl.DataFrame) -> SiteRows:
    """Databases list several versions of a protein under one accession; the later ones get `#2` and so on."""
    keys = ["protein", "hash"]  # as a key, the sequence itself would be copied for each site
    hashed = sites.with_columns(hash=pl.col("sequence").hash())
    named = hashed.select(*keys, "sequence").drop_nulls().unique(keys, maintain_order=True)
    version = pl.int_range(1, pl.len() + 1).over("protein")
    named = named.with_columns(
        name=pl.when(version > 1).then(pl.format("{}#{}", "protein", version)).otherwise("protein")
    )
    if (named["name"] != named["protein"]).any():
        sites = hashed.join(named.drop("sequence"), keys, "left", maintain_order="left")
        sites = sites.with_columns(protein=pl.coalesce("name", "protein")).drop("name", "hash")
    return SiteRows(sites, dict(named.select("name", "sequence").iter_rows()))
