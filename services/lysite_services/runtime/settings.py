"""Typed settings. Each field is read from the variable LYSITE_ plus its name in capitals."""

import ipaddress
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    FilePath,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    SecretStr,
    ValidationError,
    field_validator,
    model_validator,
)
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from lysite.concurrency import available_cores
from lysite.errors import UsageError

MIB = 1 << 20

Port = Annotated[int, Field(ge=1, le=65535)]


class EnvironmentSettings(BaseSettings):
    """The base of every group of settings."""

    model_config = SettingsConfigDict(env_prefix="LYSITE_", env_ignore_empty=True, frozen=True)

    @classmethod
    def load(cls, **overrides: Any) -> Self:
        """From the environment, with those overrides that are not None. Errors never repeat a value."""
        try:
            return cls(**{name: value for name, value in overrides.items() if value is not None})
        except ValidationError as error:
            first = error.errors()[0]
            variable = f"LYSITE_{str(first['loc'][0]).upper()}: " if first["loc"] else ""
            raise UsageError(f"{variable}{first['msg'].removeprefix('Value error, ')}.") from None
        except SettingsError as error:
            field = next((name for name in cls.model_fields if f'"{name}"' in str(error)), "")
            raise UsageError(f"LYSITE_{field.upper()} must hold valid JSON.") from None


class Settings(EnvironmentSettings):
    """What every role reads. docs/services.md describes each field."""

    host: str = "127.0.0.1"
    http_port: Port = 8000
    grpc_port: Port = 50051
    threads: PositiveInt = Field(default_factory=available_cores)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    drain_delay: NonNegativeFloat = 0
    drain_timeout: NonNegativeFloat = 25

    data_dir: Path | None = None
    model_dir: Path | None = None
    database_url: SecretStr | None = None
    database: Path | None = None  # BLAST's
    profiles: Path | None = None

    aggregator_address: str | None = None
    windowing_address: str | None = None
    evolution_address: str | None = None
    classifier_address: str | None = None  # for the kinds that are not in `classifier_addresses`
    classifier_addresses: dict[str, str] = Field(default_factory=dict)
    batches_in_flight: PositiveInt = 4
    retry_seconds: NonNegativeFloat = 3
    resolve_seconds: PositiveFloat = 5

    token: SecretStr | None = None
    tls_cert: FilePath | None = None
    tls_key: FilePath | None = None
    tls_ca: FilePath | None = None
    tls_server_name: str | None = None

    max_residues: PositiveInt = 100_000
    max_request_bytes: PositiveInt = 8 * MIB
    max_request_rows: PositiveInt = 50_000
    max_request_searches: NonNegativeInt = 5
    max_job_bytes: PositiveInt = 512 * MIB  # of a stream too
    max_job_rows: PositiveInt = 100_000_000
    max_in_flight: PositiveInt = 64
    max_queued_batches: NonNegativeInt = 256
    max_queued_searches: NonNegativeInt = 64
    search_timeout: PositiveFloat | None = None

    @field_validator("token")
    @classmethod
    def _check_token(cls, token: SecretStr | None) -> SecretStr | None:
        if token is None:
            return None
        if not re.fullmatch(r"[!-~]+", text := token.get_secret_value().strip()):
            raise ValueError("A token is printable ASCII, without spaces")
        return SecretStr(text)

    @model_validator(mode="after")
    def _check_pairs(self) -> Self:
        if (self.tls_cert is None) != (self.tls_key is None):
            raise ValueError("Set both LYSITE_TLS_CERT and LYSITE_TLS_KEY, or neither")
        return self

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return self.host == "localhost"
