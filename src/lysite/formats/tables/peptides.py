"""Peptides with their modifications written inline, as in `AK(Acetyl (K))R` or `AK[+42.0106]R`."""

import polars as pl

from lysite.formats.tables.claims import at_offsets, with_modifications

_ROUND = r"\((?:[^()]|\([^()]*\))*\)"
_SQUARE = r"\[(?:[^\[\]]|\[[^\[\]]*\])*\]"
TAG = f"(?:{_ROUND}|{_SQUARE})"


def without_flanks(peptide: pl.Expr) -> pl.Expr:
    """`[K].LEAGLk.[Q]` and `K.LEAGLK.Q` name the residues on either side."""
    return peptide.str.replace(r"^(?:\[[A-Z-]+\]|[A-Z-])\.(.+)\.(?:\[[A-Z-]+\]|[A-Z-])$", "$1")


def tagged_lysines(rows: pl.DataFrame) -> pl.DataFrame:
    """A row for each tag on a lysine of `modified`. A tag before the first residue is the N-terminus's.

    >>> rows = pl.DataFrame({"row": [0], "modified": ["_(ac)KM(ox)K(Acetyl (K))R_"]})
    >>> tagged_lysines(rows).select("peptide", "offset", "modification").rows()
    [('KMKR', 3, 'acetylation')]
    """
    modified, piece, length = pl.col("modified"), pl.col("piece"), pl.col("length")
    before = length.cum_sum() - length
    sites = (
        rows.filter(modified.str.contains(r"K[(\[]"))
        .with_columns(
            peptide=modified.str.replace_all(f"{TAG}|[^A-Z]", ""),
            piece=modified.str.extract_all(f"[A-Z]*{TAG}+|[A-Z]+"),
        )
        .explode("piece")
        .with_columns(length=piece.str.find(r"[^A-Z]|$").cast(pl.Int64))
        .with_columns(
            offset=length.cum_sum() - pl.when(pl.col("row").is_first_distinct()).then(before).forward_fill()
        )
        .filter(piece.str.contains(r"^[A-Z]*K[(\[]"))
        .with_columns(label=piece.str.extract_all(TAG))
        .explode("label")
        .with_columns(pl.col("label").str.slice(1).str.head(-1))
    )
    return at_offsets(with_modifications(sites))
