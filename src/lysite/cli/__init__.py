"""The `lysite` command. Each subcommand's module has a Typer `app`, and is imported only when called."""

import atexit
import gc
import importlib
import logging
import os
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lysite import __version__
from lysite.cli.console import ConsoleHandler, say
from lysite.errors import LysiteError, NotFoundError, UsageError

COMMANDS = (
    "predict",
    "variants",
    "explain",
    "train",
    "evaluate",
    "encode",
    "profile",
    "database",
    "reproduce",
    "models",
    "jobs",
    "keys",
    "serve",
)

_EXTRA_OF_PACKAGE = {
    **dict.fromkeys(("sklearn", "lightgbm", "xgboost", "jax", "optax", "scipy"), "train"),
    **dict.fromkeys(("fastapi", "uvicorn", "dbos", "bentoml", "pydantic", "pydantic_settings"), "serve"),
    **dict.fromkeys(("prometheus_client", "grpc_health", "opentelemetry", "psycopg"), "serve"),
}


class _Commands(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(importlib.import_module(f"lysite.cli.{cmd_name}").app)
        command.name = cmd_name
        return command

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except LysiteError as error:
            say(f"lysite: {error}")
            raise typer.Exit(2 if isinstance(error, UsageError | NotFoundError) else 1) from error
        except ModuleNotFoundError as error:
            if not (extra := _EXTRA_OF_PACKAGE.get((error.name or "").partition(".")[0])):
                raise
            say(f"lysite: This needs the `{extra}` extra. In lysite's folder, run: pip install '.[{extra}]'")
            raise typer.Exit(1) from error
        except BrokenPipeError:
            raise  # Typer ends quietly, as `| head` expects
        except OSError as error:
            say(f"lysite: {error}")
            raise typer.Exit(1) from error


app = typer.Typer(cls=_Commands, no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"lysite {__version__}")
        raise typer.Exit


@app.callback()
def lysite(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Predict which lysines of a protein are acetylated, malonylated or succinylated."""
    log = logging.getLogger("lysite")
    log.handlers = [ConsoleHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False


def main() -> None:
    # lysite runs batches side by side itself; thread pools inside the libraries would only contend.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    os.environ.setdefault("GRPC_VERBOSITY", "ERROR")  # its notes would break up the servers' JSON logs
    # Imports make many objects and no garbage: searching them again and again, and at exit, only costs time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    app(sys.argv[1:], prog_name="lysite")
