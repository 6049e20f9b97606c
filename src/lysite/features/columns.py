"""What encodings are made of: per-position table look-ups and counts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Bytes, Indices, Matrix, kernel


@dataclass(frozen=True, eq=False)
class Lookup:
    """The table's row for each position in turn. Only the columns that are asked for get computed."""

    codes: Bytes  # sites by positions
    table: NDArray[Any]  # residue codes by scales

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.codes), self.codes.shape[1] * self.table.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.table.dtype


Features = Matrix | Lookup


def write_columns(features: Features, columns: Indices, out: Matrix) -> None:
    """Fill the column-major `out` with the chosen columns."""
    if isinstance(features, Lookup):
        scales = np.ascontiguousarray(features.table.T, out.dtype)
        _look_up(np.ascontiguousarray(features.codes.T), scales, columns, out.T)
    elif np.array_equal(columns, np.arange(features.shape[1])):
        out[:] = features
    else:
        out[:] = features.T[columns].T


def count_codes(codes: NDArray[np.integer], size: int) -> Matrix:
    """How often each code below `size` occurs in each row.

    >>> count_codes(np.array([[0, 2, 2]]), 3).tolist()
    [[1.0, 0.0, 2.0]]
    """
    counts = np.zeros((size, len(codes)), np.float32)
    _count(np.ascontiguousarray(codes.T, np.uint16), counts)
    return counts.T


def per_position(labels: Sequence[str] = ("",), centre: bool = True) -> Callable[[int], list[str]]:
    """Column labels of a `Lookup`.

    >>> per_position("xy", centre=False)(3)
    ['-1.x', '-1.y', '+1.x', '+1.y']
    """

    def label_columns(width: int) -> list[str]:
        offsets = [offset for offset in range(-(width // 2), width // 2 + 1) if offset or centre]
        return [f"{offset:+d}.{label}".rstrip(".") for offset in offsets for label in labels]

    return label_columns


@kernel
def _look_up(codes: Bytes, scales: Matrix, columns: Indices, out: Matrix) -> None:
    for place, column in enumerate(columns):
        residues, scale, target = codes[column // len(scales)], scales[column % len(scales)], out[place]
        for site in range(len(residues)):
            target[site] = scale[residues[site]]


@kernel
def _count(codes: NDArray[np.uint16], counts: Matrix) -> None:
    for row in codes:
        for site in range(len(row)):
            counts[row[site], site] += 1
