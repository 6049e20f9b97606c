"""What one caller may take: size, a place among the requests in flight, and time."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lysite.errors import LimitError, OverloadedError, SlowClientError
from lysite_services.gateway.settings import GatewaySettings

# What JSON, a form or a message may add to files that are just under the limit.
ENVELOPE_BYTES = 64 << 10


class Allowance(NamedTuple):
    bytes: int
    rows: int
    advice: str  # what to do past it
    limits_searches: bool = False

    @contextmanager
    def advising(self) -> Iterator[None]:
        try:
            yield
        except LimitError as error:
            raise LimitError(f"{error} {self.advice}") from error


def check_size(size: int, max_bytes: int) -> None:
    if size > max_bytes + ENVELOPE_BYTES:
        raise LimitError(f"The request is over the limit of {max_bytes:,} bytes.")


class Slots:
    """Refuses at once when all are taken, since a caller can wait more cheaply than a server can."""

    def __init__(self, count: int, what: str, retry_after: float) -> None:
        self.taken = 0
        self._count = count
        self._lock = threading.Lock()
        self._refusal = f"The server has all the {what} that it can take ({count}). Try again shortly."
        self._retry_after = retry_after

    @contextmanager
    def slot(self) -> Iterator[None]:
        with self._lock:
            if self.taken == self._count:
                raise OverloadedError(self._refusal, self._retry_after)
            self.taken += 1
        try:
            yield
        finally:
            with self._lock:
                self.taken -= 1


class Patience:
    """How long to wait for a client. Waiting spends time, and bytes moved earn it back, up to the time-out.

    So neither a client that stalls nor one that trickles can keep its slot.
    """

    def __init__(self, settings: GatewaySettings) -> None:
        self._most = self._left = settings.client_timeout
        self._rate = settings.client_min_rate

    def seconds_for(self, size: int) -> float:
        return max(self._left, 0) + size / self._rate

    def spend(self, seconds: float, size: int) -> None:
        self._left = min(self._most, self._left - seconds + size / self._rate)

    def exhausted(self) -> SlowClientError:
        return SlowClientError(
            f"The connection stalled for {self._most:g} s, or fell below {self._rate:,} bytes a second."
        )
