"""Who may call, and who is calling."""

import hmac
import ipaddress
import re
from typing import NamedTuple

from lysite.errors import AuthenticationError, ForbiddenError, UsageError
from lysite.formats.text import open_input
from lysite.remote.keys import KEY_NAME, digest
from lysite_services.gateway.settings import GatewaySettings

_ENTRY = re.compile(rf"({KEY_NAME.pattern}):([0-9a-fA-F]{{64}})")
_HOST_AND_PORT = re.compile(r"(?:\[([0-9a-f:.]+)\]|([a-z0-9._-]+))(?::[0-9]{1,5})?")


class Caller(NamedTuple):
    name: str  # of the key; empty without one
    trusted: bool  # false for a stranger on an anonymous server


class Access:
    """`exposed` is whether anything but this machine can reach the server."""

    def __init__(self, settings: GatewaySettings, exposed: bool) -> None:
        self._keys = _read_keys(settings)
        self._anonymous = settings.anonymous
        self._own_names = {"localhost", *settings.allowed_hosts.lower().replace(",", " ").split()}
        self._guards_loopback = not exposed and (self._anonymous or not self._keys)
        if exposed and not self._keys and not self._anonymous:
            raise UsageError(
                "A gateway that other machines can reach needs API keys. Make one with "
                "`lysite keys new NAME` and set LYSITE_API_KEYS, or set LYSITE_ANONYMOUS=true "
                "to let anyone call."
            )

    def identify(self, authorization: str | None) -> Caller:
        """From the value of the `authorization` header."""
        if not self._keys or (self._anonymous and not authorization):
            return Caller("", trusted=not self._anonymous)
        scheme, _, key = (authorization or "").partition(" ")
        if scheme.lower() != "bearer":
            raise AuthenticationError(
                "This server needs an API key: set LYSITE_API_KEY, or send `Authorization: Bearer KEY`."
            )
        offered = digest(key.strip())
        # Every digest is compared, so the time says nothing of which matched, or how nearly.
        names = [name for name, stored in self._keys if hmac.compare_digest(offered, stored)]
        if not names:
            raise AuthenticationError("This server does not know that API key.")
        return Caller(names[0], trusted=True)

    def check_origin(self, host: str, origin: str | None) -> None:
        """Any web page can make a browser call loopback, by a form or by pointing its own name there."""
        if not self._guards_loopback:
            return
        host = host.lower()
        if not _is_loopback(name := _name_in(host)) and name not in self._own_names:
            raise ForbiddenError(
                "Without API keys, this server answers only to localhost. "
                "Its operator can add other names to LYSITE_ALLOWED_HOSTS."
            )
        if origin is not None:
            page = origin.lower().partition("://")[2]
            if page != host and _name_in(page) not in self._own_names - {"localhost"}:
                raise ForbiddenError("Without API keys, this server does not answer other sites' pages.")


def _name_in(host: str) -> str:
    found = _HOST_AND_PORT.fullmatch(host)
    return (found[1] or found[2]) if found else ""


def _is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name).is_loopback
    except ValueError:
        return False


def _read_keys(settings: GatewaySettings) -> list[tuple[str, str]]:
    sources = {}
    if listed := settings.api_keys.get_secret_value():
        sources["LYSITE_API_KEYS"] = listed
    if settings.api_keys_file:
        with open_input(settings.api_keys_file) as file:
            sources["LYSITE_API_KEYS_FILE"] = file.text().read()
    keys = []
    for variable, text in sources.items():
        entries = re.sub(r"#.*", "", text).replace(",", " ").split()
        # A list that was emptied must not quietly turn the need for keys off.
        for number, entry in enumerate(entries or [""], 1):
            if not (found := _ENTRY.fullmatch(entry)):
                raise UsageError(
                    f"{variable}: entry {number} is not NAME:DIGEST, as `lysite keys new NAME` prints it. "
                    "The key itself does not go there."
                )
            keys.append((found[1], found[2].lower()))
    return keys
