"""`lysite keys`."""

from typing import Annotated

import typer

from lysite.cli.console import say
from lysite.errors import UsageError

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def keys() -> None:
    """Make API keys for a server."""


@app.command()
def new(name: Annotated[str, typer.Argument(help="Whose key it is. Jobs belong to this name.")]) -> None:
    """Print a new key for its holder, and its digest for the server."""
    from lysite.remote.keys import KEY_NAME, digest, new_key

    if not KEY_NAME.fullmatch(name):
        raise UsageError(f"{name!r} cannot name a key: use letters, digits, '.', '_', '@' and '-'.")
    key = new_key()
    print(f"LYSITE_API_KEY={key}")
    print(f"LYSITE_API_KEYS={name}:{digest(key)}")
    say("Give the first line to the key's holder and the second to the server. Neither is saved.")
