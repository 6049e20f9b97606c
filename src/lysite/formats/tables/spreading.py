"""From a row that lists several things to a row for each, without letting a small file fill memory."""

import polars as pl

from lysite.errors import LimitError

_MOST_REPEATED = 1 << 28  # bytes, in one page
_BYTES_A_ROW = 128  # beside its text


def spread(rows: pl.DataFrame, column: str) -> pl.DataFrame:
    """As `explode`."""
    check_repeats(rows, rows[column].list.len())
    return rows.explode(column)


def check_repeats(rows: pl.DataFrame, times: pl.Series) -> None:
    """Later steps work on each repeat of a row's text. Only a protein's `sequence` is handled once."""
    if (times > 1).any():
        texts = rows.select(pl.col(pl.String)).drop("sequence", strict=False)
        size = sum((text.str.len_bytes().fill_null(0) for text in texts), _BYTES_A_ROW)
        repeated = (times.cast(pl.Int64) - 1).clip(0) * size
        if repeated.sum() > _MOST_REPEATED:
            worst = repeated.arg_max() or 0
            cells = [text[worst][:20] for text in texts if text[worst]]
            raise LimitError(
                f"The table has rows with too many sites or windows: {times[worst]:,} in one"
                f"{f' with {cells}' if cells else ''}. Give each site a row of its own."
            )
