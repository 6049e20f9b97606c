"""What both ways of reaching a server share."""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol, TypeVar

import tenacity

from lysite.errors import OverloadedError, SetupError, UnavailableError
from lysite.evolution.source import Profile
from lysite.formats.results import Report, Results
from lysite.models.info import ModelInfo
from lysite.remote.query import Document, Submission

Result = TypeVar("Result")

_MOST_SECONDS_UNREACHABLE = 5  # short, because a mistyped address looks the same
_BACK_OFF = tenacity.wait_random_exponential(multiplier=0.2, min=0.1, max=4)


class NamedProfile(NamedTuple):
    protein: str
    sequence: str
    profile: Profile


@dataclass(frozen=True)
class Connection:
    url: str
    key: str | None = field(repr=False)
    ca_file: Path | None
    timeout: float | None
    retry_seconds: float

    @property
    def credentials(self) -> dict[str, str]:
        return {"authorization": f"Bearer {self.key}"} if self.key else {}

    def explain_tls_failure(self, cause: str) -> None:
        """Both libraries report an untrusted server as a failed connection, in OpenSSL's words."""
        if "CERTIFICATE_VERIFY_FAILED" in cause:
            raise SetupError(
                f"The certificate of {self.url} is not valid for it, or not trusted. "
                "For a private authority, name its file in LYSITE_TLS_CA."
            )

    def retrying(self, attempt: Callable[[], Result]) -> Result:
        """Try again, less and less often, while the server is busy or out of reach."""
        return tenacity.Retrying(
            retry=tenacity.retry_if_exception_type((OverloadedError, UnavailableError)),
            wait=lambda state: max(_BACK_OFF(state), _asked_delay(state) * random.uniform(1, 1.5)),
            stop=self._out_of_time,
            reraise=True,
        )(attempt)

    def _out_of_time(self, state: tenacity.RetryCallState) -> bool:
        allowed = self.retry_seconds
        if not _asked_delay(state):
            allowed = min(allowed, _MOST_SECONDS_UNREACHABLE)
        return (state.seconds_since_start or 0) + state.upcoming_sleep > allowed


def _asked_delay(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.retry_after if isinstance(error, OverloadedError) else 0


class Transport(Protocol):
    def answer(self, submission: Submission) -> AbstractContextManager[Results]:
        """In one request, within the server's limits for those."""

    def stream_answer(self, submission: Submission) -> AbstractContextManager[Results]:
        """Leaving the block early stops the server's work."""

    def profiles(self, document: Document) -> tuple[list[NamedProfile], Report]: ...

    def models(self, page_token: str) -> tuple[list[ModelInfo], str]:
        """A page, and the next one's token if there is one."""

    def describe(self, model: str) -> ModelInfo: ...

    def close(self) -> None: ...
