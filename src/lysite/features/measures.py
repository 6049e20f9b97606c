"""Sums and means of residue properties over stretches of sequence, rounded to bytes."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Bytes, Floats, Indices, kernel
from lysite.sequences.alphabet import ALPHABET

_CODES = len(ALPHABET)
_BLOCK = 64  # stretches that are weighed side by side


class Measure(NamedTuple):
    """The sum of `values` over a stretch, divided by that of `per` if given. `low` is byte 0, `high` 255."""

    values: Floats
    low: float = 0
    high: float = 255
    per: Floats | None = None


class Measures:
    """
    >>> from lysite.features.chemistry import ACIDIC, LENGTH
    >>> from lysite.sequences.alphabet import to_codes
    >>> acids = Measures({"count": Measure(ACIDIC), "share": Measure(ACIDIC, 0, 1, per=LENGTH)})
    >>> acids(to_codes("DEKAAR"), np.array([0, 1]), np.array([2, 6])).tolist()
    [[2, 255], [1, 51]]
    """

    def __init__(self, measures: Mapping[str, Measure]) -> None:
        self.names = list(measures)
        values, low, high, per = zip(*measures.values(), strict=True)
        divisors = [np.zeros(_CODES) if divisor is None else divisor for divisor in per]
        self._weights = np.array([values, divisors], np.float32)
        self._ranges = np.array([low, high], np.float32)

    def __call__(self, codes: Bytes, start: Indices, stop: Indices) -> Bytes:
        """Stretches by measures."""
        out = np.empty((len(self.names), len(start)), np.uint8)
        _rows_to_bytes(self.exact(codes, start, stop).T, self._ranges, out)
        return out.T

    def exact(self, codes: Bytes, start: Indices, stop: Indices) -> NDArray[np.float32]:
        """The same, in the measures' own units."""
        out = np.empty((len(self.names), len(start)), np.float32)
        _measure(codes, start, stop, self._weights, out)
        return out.T

    def labels(self, *stretches: str) -> list[str]:
        return [f"{stretch}.{name}" for stretch in stretches for name in self.names]


def to_bytes(values: NDArray[np.number], low: float = 0, high: float = 255) -> Bytes:
    """
    >>> to_bytes(np.array([-1, 0.2, 1, 7]), low=0, high=1).tolist()
    [0, 51, 255, 255]
    """
    out = np.empty((1, len(values)), np.uint8)
    _rows_to_bytes(np.array([values], np.float32), np.array([[low], [high]], np.float32), out)
    return out.ravel()


def side_by_side(*parts: Bytes) -> Bytes:
    """Single columns and matrices, joined so that each column stays contiguous."""
    return np.vstack([part.T for part in parts]).T


@kernel
def _rows_to_bytes(values: Floats, ranges: Floats, out: Bytes) -> None:
    zero, half, top = np.float32(0), np.float32(0.5), np.float32(255)
    for row in range(len(values)):
        low, gain = ranges[0, row], top / (ranges[1, row] - ranges[0, row])
        for place in range(values.shape[1]):
            out[row, place] = min(max((values[row, place] - low) * gain + half, zero), top)


@kernel
def _measure(codes: Bytes, start: Indices, stop: Indices, weights: Floats, out: Floats) -> None:
    counts, sums = np.empty((_CODES, _BLOCK), np.float32), np.empty((2, _BLOCK), np.float32)
    for first in range(0, len(start), _BLOCK):
        size = min(_BLOCK, len(start) - first)
        counts[:] = 0
        for stretch in range(size):
            for code in codes[start[first + stretch] : stop[first + stretch]]:
                counts[code, stretch] += 1
        for measure in range(len(out)):
            sums[:] = 0
            for side in range(2):
                for code in range(_CODES):
                    weight = weights[side, measure, code]
                    if weight:
                        for stretch in range(size):
                            sums[side, stretch] += weight * counts[code, stretch]
            target = out[measure, first : first + size]
            for stretch in range(size):
                target[stretch] = sums[0, stretch] / max(sums[1, stretch], np.float32(1))
