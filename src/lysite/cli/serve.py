"""`lysite serve`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from lysite.cli import options as opt
from lysite.errors import UsageError

app = typer.Typer(add_completion=False)

Role = Literal["all", "gateway", "aggregator", "windowing", "evolution", "classifier", "jobs"]


@app.command()
def serve(
    role: Annotated[Role, typer.Argument(help="What this process does.")] = "all",
    kind: Annotated[
        list[str] | None,
        typer.Option(
            help="What a classifier serves, such as lightgbm; may be repeated. Default: every kind."
        ),
    ] = None,
    host: Annotated[str | None, typer.Option(help="Address to listen on. Default: 127.0.0.1.")] = None,
    http_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 8000.")] = None,
    grpc_port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: 50051.")] = None,
    data_dir: Annotated[
        Path | None,
        typer.Option(help="Folder for the database of jobs and profiles. Default: the user's own."),
    ] = None,
    threads: opt.Threads = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
) -> None:
    """Serve predictions over HTTP and gRPC. Further settings come from LYSITE_ variables."""
    from lysite.models.classifiers import KINDS
    from lysite_services.runtime.settings import Settings
    from lysite_services.serve import serve as run

    kinds = tuple(dict.fromkeys(kind or ()))
    if kinds and role != "classifier":
        raise UsageError("--kind goes with `lysite serve classifier`.")
    if unknown := [name for name in kinds if name not in KINDS]:
        raise UsageError(f"There is no kind {unknown[0]!r}. Choose from: {', '.join(KINDS)}.")
    settings = Settings.load(
        host=host,
        http_port=http_port,
        grpc_port=grpc_port,
        data_dir=data_dir,
        threads=threads,
        database=database,
        profiles=profiles,
    )
    run(settings, role, kinds)
