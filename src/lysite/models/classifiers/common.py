"""What the runtimes share: checks of stored arrays, the layout of their input, and the logistic link."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Arrays, Floats, Matrix


def checked(arrays: Arrays, name: str, dtype: type[np.generic], *shape: int | None) -> NDArray[Any]:
    """A stored array as `dtype`, provided that it is finite and has this shape. None is any length but 0."""
    if name not in arrays:
        raise ValueError(f"a classifier lacks its {name}")
    array = arrays[name]
    if not np.can_cast(array.dtype, dtype):
        raise ValueError(f"a classifier's {name} cannot be of type {array.dtype}")
    if array.ndim != len(shape) or any(
        length == 0 if wanted is None else length != wanted
        for length, wanted in zip(array.shape, shape, strict=True)
    ):
        raise ValueError(f"a classifier's {name} cannot have the shape {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"a classifier's {name} must be finite")
    return np.asarray(array, dtype, order="C")


def by_column(features: Matrix, column_count: int) -> Matrix:
    """Columns by rows, as bytes or float32. Always read-only, as numba would compile for each case."""
    if features.ndim != 2 or features.shape[1] != column_count:
        raise ValueError(f"expected {column_count} columns, not the shape {features.shape}")
    columns = np.ascontiguousarray(features.T, np.uint8 if features.dtype == np.uint8 else np.float32).view()
    columns.flags.writeable = False
    return columns


def sigmoid(margins: Floats) -> Floats:
    """Probabilities, as float32, from log-odds."""
    return (1 / (1 + np.exp(np.minimum(-margins, 700)))).astype(np.float32)
