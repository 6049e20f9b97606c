"""Finds each reported site in its protein or window, and checks it against what else the row says."""

import polars as pl

from lysite.formats.fasta import MAX_RESIDUES
from lysite.formats.protein_index import ProteinIndex
from lysite.formats.tables.spreading import spread
from lysite.sequences.alphabet import PADDING

_FLANK_COMPARED = 10
_RESIDUES_SEARCHED = 1 << 23  # at once

_position, _sequence, _peptide, _window = map(pl.col, ("position", "sequence", "peptide", "window"))


def locate(
    claims: pl.DataFrame, proteins: ProteinIndex | None, max_residues: int = MAX_RESIDUES
) -> pl.DataFrame:
    """The claims, with `position`, `sequence` and `problem` filled in as far as they can be.

    Adds `header`, `accession`, `gene`, and `entry`, a number that is the same for the same protein. Without
    a problem, a site has a checked `sequence`, or one padded `window`, or neither if the table offers none.
    """
    sites = _with_own_sequences(claims, max_residues)
    if proteins is not None:
        sites = _with_proteins(sites, proteins)
    says_where = (sites["peptide"].is_not_null() & sites["position"].is_not_null()).any()
    if sites["offset"].is_not_null().any():
        sites = _place_peptides(sites)
    residue = _part(_sequence, _position - 1, 1)
    sites = refuse(
        sites,
        (_sequence.is_not_null() & _position.is_null(), pl.lit("the row has no position")),
        (
            (_position < 1) | (_position > _sequence.str.len_bytes()),
            pl.format("position {} is outside the protein", _position),
        ),
        (residue != "K", pl.format("the protein has {} at {}, not K", residue, _position)),
    )
    if says_where:
        sites = refuse(
            sites, (~_peptide_fits(), pl.format("the protein has another peptide at {}", _position))
        )
    return _check_windows(sites) if sites["window"].is_not_null().any() else sites


def refuse(sites: pl.DataFrame, *checks: tuple[pl.Expr, pl.Expr]) -> pl.DataFrame:
    """Give each site that has no `problem` yet the reason of the first check that it fails."""
    for fails, reason in checks:
        failing = sites.select(fails & pl.col("problem").is_null()).to_series().arg_true()
        if len(failing):
            reasons = sites[failing].with_columns(problem=reason)["problem"]
            sites = sites.with_columns(sites["problem"].clone().scatter(failing, reasons))
    return sites


def in_pieces(rows: pl.DataFrame, residues: int) -> list[pl.DataFrame]:
    """Runs of rows whose `sequence`s have about so many residues together. There is always one."""
    piece = _sequence.str.len_bytes().cast(pl.Int64).fill_null(0).cum_sum() // residues
    return rows.with_columns(piece=piece).partition_by("piece", include_key=False) or [rows]


def _part(letters: pl.Expr, start: pl.Expr, length: pl.Expr | int) -> pl.Expr:
    """Slicing text would count its characters from the first."""
    return letters.cast(pl.Binary).bin.slice(start, length).cast(pl.String, strict=False)


def _with_own_sequences(claims: pl.DataFrame, max_residues: int) -> pl.DataFrame:
    is_first = claims["row"].is_first_distinct()  # a row's sequence is tidied once for all of its sites
    rows = claims.select(_sequence.filter(is_first)).select(
        # Sequences are sliced by the byte, even those that are refused.
        _sequence.str.strip_chars_end("*").str.replace_all("[^[:ascii:]]", "?").str.to_uppercase()
    )
    rows = refuse(
        rows.with_columns(entry=_sequence.rank("dense").cast(pl.UInt32), problem=pl.lit(None, pl.String)),
        (_sequence.str.contains("[^A-Z*]"), pl.lit("the sequence has characters that are not residues")),
        (
            _sequence.str.len_bytes() > max_residues,
            pl.lit(f"it is over the limit of {max_residues:,} residues"),
        ),
    )[is_first.cum_sum() - 1]
    return claims.with_columns(
        *rows.drop("problem"),
        problem=pl.coalesce("problem", rows["problem"]),
        **dict.fromkeys(("header", "accession", "gene"), pl.lit(None, pl.String)),
    )


def _with_proteins(sites: pl.DataFrame, proteins: ProteinIndex) -> pl.DataFrame:
    found = proteins.look_up(sites["protein"])
    # A sequence in the table may be an older version of the protein, so it serves as a window to check.
    before = (_position - 1).clip(0, _FLANK_COMPARED)
    own_window = (
        pl.lit("").str.pad_end(_FLANK_COMPARED - before, PADDING)
        + _part(_sequence, _position - 1 - before, before + 1 + _FLANK_COMPARED)
    ).str.pad_end(2 * _FLANK_COMPARED + 1, PADDING)
    return sites.with_columns(
        *found.drop("species", "problem"),
        window=pl.coalesce(_window, own_window),
        species=pl.coalesce("species", found["species"]),
        problem=pl.coalesce("problem", found["problem"]),
    )


def _isobaric(letters: pl.Expr) -> pl.Expr:
    """A spectrum cannot tell I from L, so search engines match either."""
    return letters.str.replace_all("I", "L", literal=True)


def _place_peptides(sites: pl.DataFrame) -> pl.DataFrame:
    wanted = _position.is_null() & pl.col("offset").is_not_null() & _sequence.is_not_null()
    start, keys = pl.col("start"), ["entry", "peptide"]
    pairs = sites.filter(wanted).select(*keys, "sequence").unique(keys)
    # A search copies the protein for each of its peptides.
    found = pl.concat(map(_find_peptides, in_pieces(pairs, _RESIDUES_SEARCHED)))
    found = sites.select(keys).join(found, keys, "left", maintain_order="left")
    sites = refuse(
        sites.with_columns(found["start"], found["repeated"]),
        (wanted & start.is_null(), pl.lit("the peptide is not in the protein")),
        (
            wanted & pl.col("repeated"),
            pl.lit("the peptide is in the protein more than once, and the row does not say where"),
        ),
    )
    placed = pl.when(wanted & pl.col("problem").is_null()).then(start + pl.col("offset"))
    return sites.with_columns(position=pl.coalesce(_position, placed)).drop("start", "repeated")


def _find_peptides(pairs: pl.DataFrame) -> pl.DataFrame:
    """Where each `peptide` has its `start` in its `sequence`, from 0, and whether it is `repeated` there."""
    start = pl.col("start")
    pairs = pairs.with_columns(start=_sequence.str.find(_peptide, literal=True))
    if pairs["start"].has_nulls():
        lost = pl.when(start.is_null()).then(_sequence)
        pairs = pairs.with_columns(
            start.fill_null(_isobaric(lost).str.find(_isobaric(_peptide), literal=True))
        )
    repeated = _sequence.str.slice(start + 1).str.contains(_peptide, literal=True)
    return pairs.select("entry", "peptide", "start", repeated=repeated)


def _peptide_fits() -> pl.Expr:
    """At its offset if that is known, else anywhere that covers the site."""
    length, offset = _peptide.str.len_bytes().cast(pl.Int64), pl.col("offset")
    first = (_position - pl.coalesce(offset, length)).clip(0)
    stop = (_position - pl.coalesce(offset, 1) + length).clip(0)
    stretch = _part(_sequence, first, (stop - first).clip(0))
    return _isobaric(stretch).str.contains(_isobaric(_peptide), literal=True)


def _check_windows(sites: pl.DataFrame) -> pl.DataFrame:
    """Where a row lists several, the protein must have one of them."""
    length, before, residues = pl.col("length"), pl.col("before"), pl.col("residues")
    first = _position - 1 - length // 2 + before
    windows = (
        sites.select("position", "sequence", _window.str.to_uppercase().str.split(";"))
        .with_row_index("site")
        .pipe(spread, "window")
        .with_columns(
            length=_window.str.len_chars().cast(pl.Int64),
            before=_window.str.find("[^-_OX]").cast(pl.Int64),
            residues=_window.str.strip_chars("-_OX"),
        )
        .with_columns(
            window=(pl.lit("").str.pad_end(before, PADDING) + residues).str.pad_end(length, PADDING),
            valid=(length % 2 == 1)
            & (_window.str.slice(length // 2, 1) == "K")
            & ~residues.str.contains("[^A-Z*]"),
            fits=(first >= 0) & (_part(_sequence, first, residues.str.len_bytes()) == residues),
        )
        .group_by("site", maintain_order=True)
        .agg(_window.first(), pl.col("valid").all(), pl.col("fits").any(), choices=_window.n_unique())
    )
    has_window, has_protein = _window.is_not_null(), _sequence.is_not_null()
    checked = refuse(
        sites.with_columns(*windows.drop("site", "window"), padded=windows["window"]),
        (
            has_window & ~pl.col("valid"),
            pl.lit("a window must be residues of odd length, with K in the middle"),
        ),
        (
            has_window & has_protein & ~pl.col("fits"),
            pl.format("the protein has another window at {}", _position),
        ),
        (
            ~has_protein & (pl.col("choices") > 1),
            pl.lit("the row has several windows, and only --proteins can tell which is this protein's"),
        ),
    )
    return checked.with_columns(window="padded").select(sites.columns)
