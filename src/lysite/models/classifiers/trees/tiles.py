"""A few rows' features, copied side by side.

In a batch, columns lie a power of two apart, so that one row's values would all compete for one cache set.
"""

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lysite.arrays import Indices, Matrix, kernel
from lysite.models.classifiers.vectors import load, store

LANES = 128  # rows in a tile
_CACHE_LINE = 64


def used_columns(columns: NDArray[np.int32]) -> tuple[Indices, NDArray[np.uint32]]:
    """The distinct columns, which make up a tile, and where each of `columns` starts in that tile."""
    is_used = np.bincount(columns, minlength=1) > 0
    places = (np.cumsum(is_used) - 1) * LANES
    return np.flatnonzero(is_used), places.astype(np.uint32)[columns]


def aligned(count: int, dtype: DTypeLike) -> Matrix:
    """Zeros, `count` by LANES, placed so that no vector straddles two cache lines."""
    size = count * LANES * np.dtype(dtype).itemsize
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.ctypes.data % _CACHE_LINE
    return memory[start : start + size].view(dtype).reshape(count, LANES)


@kernel
def fill_tile(columns: Matrix, used: Indices, start: int, tile: Matrix) -> int:
    """Copy in the rows from `start` on, and say how many there are."""
    rows = min(LANES, columns.shape[1] - start)
    for place, column in enumerate(used):
        if rows == LANES:
            store(tile, place * LANES, load(columns, column * columns.shape[1] + start, LANES))
        else:
            for row in range(rows):
                tile[place, row] = columns[column, start + row]
    return rows
