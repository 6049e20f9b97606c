"""The one table between lysite's errors and the statuses of gRPC and HTTP, in both directions."""

import errno
from typing import NamedTuple

from google.rpc import code_pb2 as codes
from google.rpc.error_details_pb2 import ErrorInfo, RetryInfo
from google.rpc.status_pb2 import Status

from lysite import errors

DOMAIN = "lysite"
_DISK_FULL = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Kind(NamedTuple):
    error: type[errors.LysiteError]
    reason: str
    code: int
    http_status: int
    retryable: bool = False


_INTERNAL = Kind(errors.ServerError, "INTERNAL", codes.INTERNAL, 500)

# A status that has no reason, such as a proxy's, means the first kind with its code.
KINDS = (
    Kind(errors.UsageError, "INVALID_REQUEST", codes.INVALID_ARGUMENT, 400),
    Kind(errors.InputError, "UNREADABLE_INPUT", codes.INVALID_ARGUMENT, 422),
    Kind(errors.SetupError, "NOT_SET_UP", codes.FAILED_PRECONDITION, 400),
    Kind(errors.AuthenticationError, "KEY_REQUIRED", codes.UNAUTHENTICATED, 401),
    Kind(errors.ForbiddenError, "FORBIDDEN", codes.PERMISSION_DENIED, 403),
    Kind(errors.NotFoundError, "NOT_FOUND", codes.NOT_FOUND, 404),
    Kind(errors.ConflictError, "CONFLICT", codes.ALREADY_EXISTS, 409),
    Kind(errors.StateError, "WRONG_STATE", codes.FAILED_PRECONDITION, 409),
    Kind(errors.LimitError, "OVER_LIMIT", codes.RESOURCE_EXHAUSTED, 413),
    Kind(errors.OverloadedError, "OVERLOADED", codes.RESOURCE_EXHAUSTED, 429, retryable=True),
    Kind(errors.CancelledError, "CANCELLED", codes.CANCELLED, 499),
    Kind(errors.UnavailableError, "UNAVAILABLE", codes.UNAVAILABLE, 503, retryable=True),
    Kind(errors.DeadlineError, "DEADLINE_EXCEEDED", codes.DEADLINE_EXCEEDED, 504),
    Kind(errors.SlowClientError, "CLIENT_TOO_SLOW", codes.DEADLINE_EXCEEDED, 408),
    _INTERNAL,
)


def _is_full_disk(error: BaseException) -> bool:
    """XlsxWriter wraps the system's error in its own, and polars gives the number only in words."""
    if any(isinstance(each, OSError) and each.errno in _DISK_FULL for each in (error, *error.args)):
        return True
    is_ours = isinstance(error, errors.LysiteError)  # and so may quote a caller's text
    return not is_ours and any(f"(os error {number})" in str(error) for number in _DISK_FULL)


class Failure(NamedTuple):
    """An error as it travels. Only the messages of the errors in KINDS leave a server."""

    kind: Kind
    message: str
    retry_after: float | None = None

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        """
        >>> Failure.of(errors.LimitError("Too big.")).kind.http_status, Failure.of(KeyError("secret")).message
        (413, 'The server failed; its log has the cause.')
        """
        if _is_full_disk(error):
            error = errors.UnavailableError("The server's disk is full; try again later.")
        kind = next((kind for kind in KINDS if isinstance(error, kind.error)), None)
        if kind is None:
            return cls(_INTERNAL, "The server failed; its log has the cause.")
        return cls(kind, str(error), getattr(error, "retry_after", 1.0) if kind.retryable else None)

    @classmethod
    def received(
        cls,
        message: str,
        reason: str | None,
        *,
        code: int | None = None,
        http_status: int | None = None,
        retry_after: float | None = None,
    ) -> "Failure":
        matches = [kind for kind in KINDS if kind.reason == reason]
        matches += [kind for kind in KINDS if kind.code == code or kind.http_status == http_status]
        return cls(matches[0] if matches else _INTERNAL, message, retry_after)

    @classmethod
    def from_status(cls, status: Status) -> "Failure":
        info, retry = ErrorInfo(), RetryInfo()
        for detail in status.details:
            if not detail.Unpack(info):
                detail.Unpack(retry)
        delay = retry.retry_delay.ToTimedelta().total_seconds() or None
        return cls.received(status.message, info.reason, code=status.code, retry_after=delay)

    @property
    def unexpected(self) -> bool:
        """Whether the server should log the exception, since the caller is not told of it."""
        return self.kind is _INTERNAL

    @property
    def code_name(self) -> str:
        return str(codes.Code.Name(self.kind.code))

    def status(self) -> Status:
        status = Status(code=self.kind.code, message=self.message)
        status.details.add().Pack(ErrorInfo(reason=self.kind.reason, domain=DOMAIN))
        if self.retry_after is not None:
            retry = RetryInfo()
            retry.retry_delay.FromMilliseconds(round(self.retry_after * 1000))
            status.details.add().Pack(retry)
        return status

    def error(self) -> errors.LysiteError:
        if self.kind.error is errors.OverloadedError:
            return errors.OverloadedError(self.message, self.retry_after or 1.0)
        return self.kind.error(self.message)
