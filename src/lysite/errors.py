"""Failures that users can act on. Each message is one line, safe to show to a remote caller."""


class LysiteError(Exception):
    """Base of every expected failure."""


class InputError(LysiteError, ValueError):
    """The input cannot be read or scored."""


class UsageError(LysiteError, ValueError):
    """The call itself is wrong: an unknown species, a task that the model lacks, options that conflict."""


class NotFoundError(LysiteError, LookupError):
    """No model or job has that name."""


class BundleError(LysiteError, ValueError):
    """A model bundle is damaged, or from a later release."""


class LimitError(LysiteError, ValueError):
    """The input is past a stated limit, so retrying cannot help."""


class SetupError(LysiteError, RuntimeError):
    """A program, package or database that the work needs is missing or is the wrong one."""


class OutputError(LysiteError, OSError):
    """A result cannot be written."""


class OverloadedError(LysiteError, RuntimeError):
    """A bounded queue is full. The same call can succeed later."""

    def __init__(self, message: str, retry_after: float = 1.0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class UnavailableError(LysiteError, ConnectionError):
    """A stage, server or database cannot be reached. The same call can succeed later."""


class CancelledError(LysiteError, RuntimeError):
    """The caller no longer wants the result."""


class DeadlineError(LysiteError, TimeoutError):
    """The work ran out of time."""


class AuthenticationError(LysiteError, PermissionError):
    """The server needs a key, and none or a wrong one was given."""


class ForbiddenError(LysiteError, PermissionError):
    """The server does not do this for this caller."""


class ConflictError(LysiteError, ValueError):
    """An idempotency key was already used for another request."""


class StateError(LysiteError, RuntimeError):
    """A job is not in the state that the call needs."""


class SlowClientError(LysiteError, TimeoutError):
    """The caller sent or read so slowly that the server gave its place to others."""


class ServerError(LysiteError, RuntimeError):
    """A server failed in a way that only its log explains."""


class SkippedRecordWarning(UserWarning):
    """Part of the input was not scored."""
