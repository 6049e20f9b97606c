"""A memo that threads share."""

import threading
from collections.abc import Callable
from typing import TypeVar

Value = TypeVar("Value")


class Once:
    """Computes each value once, however many threads ask for it."""

    def __init__(self) -> None:
        self._locks: dict[str, threading.Lock] = {}
        self._values: dict[str, object] = {}

    def get(self, key: str, compute: Callable[[], Value]) -> Value:
        with self._locks.setdefault(key, threading.Lock()):
            if key not in self._values:
                self._values[key] = compute()
            return self._values[key]  # type: ignore[return-value]
