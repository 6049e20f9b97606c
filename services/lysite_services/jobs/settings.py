"""Settings of jobs. docs/jobs.md describes each field."""

from typing import Annotated

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import NoDecode

from lysite_services.runtime.settings import EnvironmentSettings

_MINUTE, _HOUR, _DAY = 60, 3600, 86_400
_DELIVERY_DELAYS = (5, 30, 2 * _MINUTE, 10 * _MINUTE, *(hours * _HOUR for hours in (0.5, 2, 5, 10, 24, 24)))


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


_CommaSeparated = BeforeValidator(_split)


class JobSettings(EnvironmentSettings):
    # Read by the gateway.
    max_stored_bytes: PositiveInt = 20 << 30  # of one key
    max_queued_jobs: PositiveInt = 100  # of one key, running ones included

    # Read by the gateway and by the jobs role.
    retention_days: Annotated[float, Field(gt=0, le=36_500)] | None = None
    webhook_hosts: Annotated[tuple[str, ...], NoDecode, _CommaSeparated] = ()
    mail_from: str | None = None

    # Read by the jobs role.
    runner_name: Annotated[str, Field(max_length=255)] | None = None
    job_concurrency: PositiveInt = 2  # in each queue
    adopt_seconds: PositiveFloat = 30
    delivery_delays: Annotated[tuple[PositiveFloat, ...], NoDecode, _CommaSeparated] = _DELIVERY_DELAYS
    webhook_secret: SecretStr | None = None
    smtp_url: SecretStr | None = None
    public_url: str | None = None

    @property
    def retention_seconds(self) -> float | None:
        return None if self.retention_days is None else self.retention_days * _DAY
