"""Peptides with their modifications written inline, as in `AK(Acetyl (K))R` or `AK[+42.0106]R`."""

import polars as pl

from lysite.formats.tables.claims import at_offsets, with_modifications
from lysite.formats.tables.spreading import check_repeats, spread

_ROUND = r"\((?:[^()]|\([^()]*\))*\)"
_SQUARE = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
TAG = f"(?:{_ROUND}|{_SQUARE})"
_MAY_OPEN_LYSINE_TAG = r"[)\]][(\[]|K[(\[]"  # after K, or after another tag
# Global and labile modifications, and the charge.
NOT_OF_A_RESIDUE = rf"<[^>]*>|\{{[^}}]*\}}|/-?[0-9]+{TAG}?$"


def without_flanks(peptide: pl.Expr) -> pl.Expr:
    """`[K].LEAGLk.[Q]` and `K.LEAGLK.Q` name the residues on either side."""
    return peptide.str.replace(r"^(?:\[[A-Z-]+\]|[A-Z-])\.(.+)\.(?:\[[A-Z-]+\]|[A-Z-])$", "$1")


def tagged_lysines(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each tag on a lysine of `modified`. A tag before the first residue is the N-terminus's.

    >>> rows = pl.DataFrame({"row": [0], "modified": ["_(ac)KM(ox)K(Acetyl (K))R_"]})
    >>> tagged_lysines(rows).select("peptide", "offset", "modification").rows()
    [('KMKR', 3, 'acetylation')]
    """
    # A report lists a peptide once for each run and charge.
    tags = _tags_on_lysines(rows.select("modified").unique())
    rows = rows.drop("peptide", "offset", "label", strict=False)
    check_repeats(rows, rows["modified"].str.count_matches(_MAY_OPEN_LYSINE_TAG))
    sites = rows.join(tags, "modified", maintain_order="left_right")
    return at_offsets(with_modifications(sites))


def strangely_marked(rows: pl.DataFrame) -> pl.DataFrame:
    """Marks such as K*, acK or K<ace> in `modified` mean what their author chose: they may well be sites."""
    modified = pl.col("modified")
    untagged = modified.str.replace_all(f"{NOT_OF_A_RESIDUE}|{TAG}", "")
    is_strange = untagged.str.contains(r"[a-mo-z]K|K[^A-Z_?c-]|K[c-][a-z]|k") | modified.str.contains("K[<{]")
    return rows.filter(is_strange).with_columns(
        problem=pl.lit("the peptide is not written as AK[Acetyl]R or AK[+42.0106]R is")
    )


def _tags_on_lysines(peptides: pl.DataFrame) -> pl.DataFrame:
    modified, piece, length = pl.col("modified"), pl.col("piece"), pl.col("length")
    before = length.cum_sum() - length
    return (
        peptides.filter(modified.str.contains(r"K[(\[]"))
        .with_row_index("row")
        .with_columns(
            peptide=modified.str.replace_all(f"{TAG}|[^A-Z]", ""),
            piece=modified.str.extract_all(f"[A-Z]*{TAG}+|[A-Z]+"),
        )
        .pipe(spread, "piece")
        .with_columns(length=piece.str.find(r"[^A-Z]|$").cast(pl.Int64))
        .with_columns(
            offset=length.cum_sum() - pl.when(pl.col("row").is_first_distinct()).then(before).forward_fill()
        )
        .filter(piece.str.contains(r"^[A-Z]*K[(\[]"))
        .select("modified", "peptide", "offset", label=piece.str.extract_all(TAG))
        .pipe(spread, "label")
        .with_columns(pl.col("label").str.slice(1).str.head(-1))
    )
