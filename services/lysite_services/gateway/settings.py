"""The settings that only the gateway reads."""

from pydantic import FilePath, PositiveFloat, PositiveInt, SecretStr

from lysite_services.runtime.settings import EnvironmentSettings


class GatewaySettings(EnvironmentSettings):
    """docs/api.md describes each field."""

    api_keys: SecretStr = SecretStr("")
    api_keys_file: FilePath | None = None
    anonymous: bool = False
    allowed_hosts: str = ""

    max_streams: PositiveInt = 8
    client_timeout: PositiveFloat = 30
    client_min_rate: PositiveInt = 16 << 10  # bytes a second
