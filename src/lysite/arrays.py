"""Array types that every layer shares, and the decorator for compiled kernels."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Matrix = NDArray[Any]  # sites by columns, uint8 or float32, each column contiguous
Arrays = Mapping[str, NDArray[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk and free of the GIL so that threads scale."""
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


@cache
def _announce_compilation() -> None:
    logging.getLogger("lysite").info("Compiling scoring code for this machine; later runs skip this step.")


class _CompilationListener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce_compilation()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())
