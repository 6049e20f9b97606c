"""API keys. A server stores only their digests."""

import hashlib
import re
import secrets

KEY_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@-]{0,99}")


def new_key() -> str:
    return f"lysite_{secrets.token_urlsafe(32)}"


def digest(key: str) -> str:
    """A plain hash is enough: unlike a password, a key is too random to guess."""
    return hashlib.sha256(key.encode(errors="replace")).hexdigest()
