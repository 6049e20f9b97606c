"""From a raw score to a probability and a false-positive rate."""

from dataclasses import dataclass

import numpy as np

from lysite.arrays import Floats


@dataclass(frozen=True, eq=False)
class Calibration:
    """Measured on held-out lysines."""

    raw: Floats  # rising knots of a piecewise-linear curve
    probability: Floats  # at each knot
    negatives: Floats  # sorted raw scores of the unmodified lysines

    def __post_init__(self) -> None:
        if not (self.raw.ndim == self.negatives.ndim == 1 and self.raw.shape == self.probability.shape):
            raise ValueError("the calibration's arrays do not fit together")
        if not (self.raw.size and self.negatives.size):
            raise ValueError("the calibration is empty")
        for values in (self.raw, np.sort(self.probability), self.negatives):
            if values.dtype.kind != "f" or not (np.diff(values, prepend=0, append=1) >= 0).all():
                raise ValueError("the calibration's values must rise from 0 to 1")

    def probabilities(self, raw: Floats) -> Floats:
        return np.interp(raw, self.raw, self.probability)

    def false_positive_rates(self, raw: Floats) -> Floats:
        """Share of the unmodified lysines that score at least as high."""
        return 1 - np.searchsorted(self.negatives, raw, side="left") / len(self.negatives)
