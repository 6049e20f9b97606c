"""What the clients saw."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import polars as pl

from lysite.errors import OverloadedError, UnavailableError

Result = TypeVar("Result")

_MOST_SECONDS_REFUSED = 120


class Refusal(NamedTuple):
    time: float
    error: OverloadedError | UnavailableError


class Ledger:
    def __init__(self) -> None:
        self.right: Counter[str] = Counter()  # answers, by the way that they were asked for
        self.wrong: list[str] = []
        self.refusals: list[Refusal] = []
        self.unclean: list[str] = []  # every other failure
        self.accepted: dict[str, str] = {}  # each job's sample id, which is unique, by its id
        self._lock = threading.Lock()

    def persist(self, call: Callable[[], Result]) -> Result:
        """Repeats a call that was cleanly refused, which shows that a retry does succeed."""
        deadline = time.monotonic() + _MOST_SECONDS_REFUSED
        while True:
            try:
                return call()
            except (OverloadedError, UnavailableError) as error:
                self.refusals.append(Refusal(time.monotonic(), error.with_traceback(None)))
                if time.monotonic() > deadline:
                    raise TimeoutError(f"still refused after {_MOST_SECONDS_REFUSED} s: {error}") from error
                time.sleep(getattr(error, "retry_after", 1))

    def compare(self, way: str, found: pl.DataFrame, expected: pl.DataFrame) -> None:
        if found.schema == expected.schema and found.equals(expected):
            with self._lock:
                self.right[way] += 1
        else:
            self.wrong.append(f"{way}: {len(found):,} rows differ from the library's {len(expected):,}")

    def refusals_between(self, start: float, stop: float) -> list[Refusal]:
        return [refusal for refusal in self.refusals if start <= refusal.time <= stop]
