"""Array types that every layer shares, and the decorator for compiled kernels."""

import logging
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Indices = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]
Matrix = NDArray[Any]  # sites by columns, uint8 or float32, each column contiguous
Arrays = Mapping[str, NDArray[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])


class _QuickCache(FunctionCache):
    """numba's cache sets up the whole compiler first, which doubles start-up. The runtime is enough."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def kernel(function: Function) -> Function:
    """Compile with numba, cached on disk and free of the GIL so that threads scale."""
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    compiled._cache = _QuickCache(function)
    return cast(Function, compiled)


@cache
def _announce_compilation() -> None:
    logging.getLogger("lysite").info("Compiling scoring code for this machine; later runs skip this step.")


class _CompilationListener(event.Listener):
    def on_start(self, _: event.Event) -> None:
        _announce_compilation()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _CompilationListener())
