"""Hosts and ports: reading them, resolving them and listening on them."""

import socket
from urllib.parse import urlsplit

from lysite.errors import SetupError, UsageError

Address = tuple[str, int]


def parse_addresses(text: str) -> list[Address]:
    """
    >>> parse_addresses("windowing:50051, [::1]:7000")
    [('windowing', 50051), ('::1', 7000)]
    """
    addresses = []
    for entry in filter(None, map(str.strip, text.split(","))):
        try:
            parts = urlsplit(f"//{entry}")
            if not (parts.hostname and parts.port) or parts.path:
                raise ValueError(entry)
            addresses.append((parts.hostname, parts.port))
        except ValueError:
            raise UsageError(f"{entry!r} is not an address of the form HOST:PORT.") from None
    if not addresses:
        raise UsageError(f"{text!r} holds no address of the form HOST:PORT.")
    return addresses


def join_address(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def resolve(host: str) -> set[str]:
    """Every IP address of a name, such as the ready pods of a headless service. Empty on failure."""
    try:
        return {str(found[4][0]) for found in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)}
    except (OSError, UnicodeError):
        return set()


def listen(host: str, port: int) -> socket.socket:
    """For HTTP."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    both_families = host == "::" and socket.has_dualstack_ipv6()
    try:
        listener = socket.create_server((host, port), family=family, dualstack_ipv6=both_families)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise SetupError(
            f"Cannot listen for HTTP on {join_address(host, port)}: {reason}. Change --host or --http-port."
        ) from error
    # Connections inherit this. Without it, a reply's body waits for the acknowledgement of its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
