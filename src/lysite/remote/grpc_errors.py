"""Carries lysite's errors across a gRPC call."""

import grpc
from grpc_status import rpc_status

from lysite.errors import DeadlineError, LysiteError, UnavailableError
from lysite.remote.statuses import Failure

# A status travels twice in the trailers, which gRPC starts to refuse at 8 KiB.
_LONGEST_MESSAGE_BYTES = 1500


def to_grpc_status(error: BaseException) -> grpc.Status:
    """For `context.abort_with_status`."""
    failure = Failure.of(error)
    message = failure.message.encode(errors="replace")[:_LONGEST_MESSAGE_BYTES].decode(errors="ignore")
    status: grpc.Status = rpc_status.to_status(failure._replace(message=message).status())
    return status


def from_rpc_error(error: grpc.RpcError, peer: str) -> LysiteError:
    """The error that the peer raised, or one that names it, as in `peer="the windowing stage"`."""
    if status := rpc_status.from_call(error):
        return Failure.from_status(status).error()
    # gRPC's own text has addresses in it, so it stays out of messages that may be passed on.
    code = error.code()
    if code is grpc.StatusCode.UNAVAILABLE:
        return UnavailableError(f"Cannot reach {peer}.")
    if code is grpc.StatusCode.DEADLINE_EXCEEDED:
        return DeadlineError(f"The deadline passed while waiting for {peer}.")
    return Failure.received(f"The call to {peer} ended with {code.name}.", None, code=code.value[0]).error()
