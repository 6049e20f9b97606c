"""Converts between jobs and the public API's messages."""

from datetime import UTC, datetime

import msgspec

from lysite.errors import UsageError
from lysite.remote.job_types import STATES, Job, JobState
from lysite.remote.messages import ANALYSES, fields_of
from lysite.v1 import jobs_pb2 as pb

STATE_NUMBERS = {state: pb.JobState.Value(f"JOB_STATE_{state.upper()}") for state in STATES}

_TIMES = ("created_at", "started_at", "finished_at", "expires_at")


def state_of(number: int) -> JobState:
    for state, known in STATE_NUMBERS.items():
        if known == number:
            return state
    raise UsageError(f"There is no state number {number}.")


def job_message(job: Job) -> pb.Job:
    fields = msgspec.to_builtins(job, builtin_types=[datetime])
    fields["state"], fields["kind"] = STATE_NUMBERS[job.state], ANALYSES[job.kind]
    fields["metadata"] = msgspec.json.encode(job.metadata).decode()
    return pb.Job(**fields)


def job_of(message: pb.Job) -> Job:
    fields = fields_of(message)
    fields["state"] = state_of(message.state)
    fields["kind"] = next(name for name, number in ANALYSES.items() if number == message.kind)
    fields["metadata"] = msgspec.json.decode(message.metadata)
    fields |= {name: getattr(message, name).ToDatetime(UTC) for name in _TIMES if fields[name] is not None}
    return msgspec.convert(fields, Job)
