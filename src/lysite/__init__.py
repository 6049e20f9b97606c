"""Predict which lysines of a protein are acetylated, malonylated or succinylated."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lysite.api import encode as encode
    from lysite.api import explain as explain
    from lysite.api import predict as predict
    from lysite.api import variants as variants
    from lysite.client import Client as Client

__version__ = "0.1.0"

# Imported on first use, so that the command line starts quickly.
_HOMES = {
    "predict": "lysite.api",
    "variants": "lysite.api",
    "explain": "lysite.api",
    "encode": "lysite.api",
    "Client": "lysite.client",
    "SiteEncoder": "lysite.transformers",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lysite' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
