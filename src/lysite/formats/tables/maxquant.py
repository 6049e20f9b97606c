"""MaxQuant's site tables, such as `Acetyl (K)Sites.txt`, and its `evidence.txt` and `msms.txt`."""

import re
import unicodedata

import polars as pl

from lysite.formats.modifications import identify
from lysite.formats.tables.claims import is_lysine, is_marked, leading, with_positions
from lysite.formats.tables.page import Header, Layout, Page
from lysite.formats.tables.peptides import strangely_marked, tagged_lysines, without_flanks

_LEADING = ("leadingrazorprotein", "leadingproteins", "proteins")
_FLAGS = {"decoy": ("reverse", "decoy"), "contaminant": ("potentialcontaminant", "contaminant")}


def _is_site_table(header: Header) -> bool:
    return header.has("proteins", "positionswithinproteins") or header.has(
        "protein", "position", "sequencewindow", "localizationprob"
    )


def _read_sites(page: Page) -> pl.DataFrame:
    single = page.header.has("protein", "position")
    sites = page.select(
        protein="protein" if single else "proteins",
        position="position" if single else "positionswithinproteins",
        window="sequencewindow",
        residue="aminoacid",
        fasta="fastaheaders",
        **_FLAGS,
    )
    return with_positions(
        sites.filter(is_lysine(pl.col("residue"))).with_columns(
            is_marked(pl.col(*_FLAGS)),
            position=leading(pl.col("position")),
            modification=pl.lit(_modification(page), pl.String),
            # MaxQuant cuts long headers short, so a name counts only if the next field follows it.
            species=pl.col("fasta").str.extract(r"^[^;]*? OS=([^=;]+) [A-Z]{2}="),
        )
    )


def _modification(page: Page) -> str | None:
    """Only the names of some columns, and of the file, say which it is."""
    patterns = (r"(.+?)[\s._]*[(._]\w+[)._]+\s*Probabilities", r"(?:.*[/\\])?(.+?)\s*\(\w+\)\s*Sites.*")
    for pattern, names in zip(patterns, (page.header.names, [page.file_name]), strict=True):
        for name in names:
            if found := re.fullmatch(
                pattern, unicodedata.normalize("NFKC", name).strip()[-200:], re.IGNORECASE
            ):
                return identify(found[1])
    return None


def _is_evidence(header: Header) -> bool:
    return header.has("modifiedsequence", _LEADING) and not header.has("position")


def _read_evidence(page: Page) -> pl.DataFrame:
    rows = page.select(modified="modifiedsequence", protein=_LEADING, names="modifications", **_FLAGS)
    rows = _spelled_out(rows).with_columns(is_marked(pl.col(*_FLAGS)), without_flanks(pl.col("modified")))
    return pl.concat([tagged_lysines(rows), strangely_marked(rows)], how="diagonal")


def _spelled_out(rows: pl.DataFrame) -> pl.DataFrame:
    """Older releases write two letters of a name, which do not tell succinyl from SUMO. `names` may."""
    for letters in ("gl", "ma", "su"):
        tag = f"K({letters})"
        if rows["modified"].str.contains(tag, literal=True).any():
            fitting = pl.col("names").str.extract_all(rf"(?i)\b{letters}[a-z]*").list.unique()
            name = pl.when(fitting.list.len() == 1).then(fitting.list.first()).otherwise(pl.lit(letters))
            rows = rows.with_columns(pl.col("modified").str.replace_all(tag, "K(" + name + ")", literal=True))
    return rows


SITES = Layout("MaxQuant site table", _is_site_table, _read_sites)
EVIDENCE = Layout("MaxQuant evidence", _is_evidence, _read_evidence)
