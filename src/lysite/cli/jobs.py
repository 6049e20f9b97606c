"""`lysite jobs`."""

from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from lysite.cli import options as opt
from lysite.cli.console import printable, progress, say
from lysite.cli.tables import print_json, print_table

if TYPE_CHECKING:
    from lysite.client import Client
    from lysite.remote.job_types import Job

app = typer.Typer(add_completion=False, no_args_is_help=True, help="Run predictions that a server keeps.")

_LOCAL = "http://127.0.0.1:8000"

Server = Annotated[
    str, Option("--server", envvar="LYSITE_SERVER", help="Its address. Any key goes in LYSITE_API_KEY.")
]
JobId = Annotated[str, Argument(metavar="ID", help="As `lysite jobs submit` printed it.")]
Wait = Annotated[bool, Option("--wait", help="Wait for the job to end, and fail unless it succeeds.")]
State = Literal["queued", "running", "succeeded", "failed", "cancelled"]


@app.command()
def submit(
    input: Annotated[Path, Argument(help="FASTA or a table; - for standard input.")],
    species: opt.Species = None,
    modification: opt.Modifications = None,
    model: Annotated[str, Option(help="One of the server's models.")] = "default",
    specificity: opt.Specificity = None,
    cutoff: opt.Cutoff = None,
    proteins: opt.Proteins = None,
    windows: opt.Windows = False,
    whole_proteins: opt.WholeProteins = False,
    keep_decoys: opt.KeepDecoys = False,
    called_only: opt.CalledOnly = False,
    kind: Annotated[Literal["predict", "variants"], Option(help="Which command the job runs.")] = "predict",
    sample_id: Annotated[str | None, Option(help="Your name for the sample.")] = None,
    metadata: Annotated[str, Option(help="A JSON object, returned with the results.")] = "{}",
    webhook: Annotated[str | None, Option(help="A URL to call when the job ends.")] = None,
    email: Annotated[str | None, Option(help="An address to write to when the job ends.")] = None,
    idempotency_key: Annotated[str | None, Option(help="Repeating it returns the same job.")] = None,
    wait: Wait = False,
    server: Server = _LOCAL,
) -> None:
    """Send an input to the server, and print the job's id."""
    from lysite.remote.job_types import parse_metadata

    with _connect(server) as client:
        job = client.jobs.submit(
            input,
            species,
            model=model,
            proteins=proteins,
            kind=kind,
            sample_id=sample_id,
            metadata=parse_metadata(metadata),
            webhook=webhook,
            email=email,
            idempotency_key=idempotency_key,
            modification=modification,
            specificity=specificity,
            cutoff=cutoff,
            windows=opt.windows_choice(windows, whole_proteins),
            keep_decoys=keep_decoys,
            called_only=called_only,
        )
        print(job.id, flush=True)
        if job.counts.skipped:
            say(f"Records that will be skipped: {job.counts.skipped:,}. The first is {job.problems[0]}.")
        if wait:
            _wait(client, job.id).check_succeeded()


@app.command()
def status(id: JobId, wait: Wait = False, as_json: opt.AsJson = False, server: Server = _LOCAL) -> None:
    """Show a job's state and progress."""
    with _connect(server) as client:
        job = _wait(client, id) if wait else client.jobs.status(id)
    if as_json:
        print_json(job)
    else:
        for name, value in _facts(job):
            if value is not None:
                print(f"{name + ':':<11}{printable(str(value))}")
    if wait:
        job.check_succeeded()


@app.command()
def results(
    id: JobId,
    format: opt.Format = None,
    output: opt.Output = None,
    wait: Annotated[bool, Option(help="Wait for a job that has not finished.")] = True,
    server: Server = _LOCAL,
) -> None:
    """Write a job's rows, as `lysite predict` would have."""
    from lysite.cli.output import write_results
    from lysite.formats.writers import choose_format

    chosen = choose_format(format, output)
    with _connect(server) as client, client.jobs.stream(_wait(client, id) if wait else id) as found:
        write_results(found, chosen, output)


@app.command()
def cancel(id: JobId, server: Server = _LOCAL) -> None:
    """Stop a job that has not finished."""
    with _connect(server) as client:
        say(f"Cancelled {client.jobs.cancel(id).id}.")


@app.command()
def delete(id: JobId, server: Server = _LOCAL) -> None:
    """Remove a job, with its input and results."""
    with _connect(server) as client:
        client.jobs.delete(id)
    say(f"Deleted {id}.")


@app.command("list")
def list_jobs(
    state: Annotated[State | None, Option(help="Only jobs in this state.")] = None,
    sample_id: Annotated[str | None, Option(help="Only jobs of this sample.")] = None,
    limit: Annotated[int | None, Option(min=1, help="Only the newest so many.")] = None,
    as_json: opt.AsJson = False,
    server: Server = _LOCAL,
) -> None:
    """List your key's jobs, the newest first."""
    with _connect(server) as client:
        jobs = list(islice(client.jobs.list(state, sample_id), limit))
    if as_json:
        print_json(jobs)
        return
    rows = [(job.id, job.state, _percent(job), job.counts.rows, _created(job), job.sample_id) for job in jobs]
    print_table(["id", "state", "progress", "rows", "created", "sample"], rows)


@app.command()
def migrate(data_dir: Annotated[Path | None, Option(help="As for `lysite serve`.")] = None) -> None:
    """Create or upgrade the tables at LYSITE_DATABASE_URL. Servers do this too, when they start."""
    from lysite.storage.database import default_url, open_database
    from lysite_services.jobs.workflows import migrate_workflows

    engine = open_database(default_url(data_dir))
    migrate_workflows(engine.url)
    engine.dispose()
    say("The database is up to date.")


def _connect(server: str) -> "Client":
    from lysite.client import Client

    return Client(server)


def _wait(client: "Client", job_id: str) -> "Job":
    with progress("Waiting") as advance:
        return client.jobs.wait(
            job_id, on_progress=lambda job: advance(job.progress, job.waiting or job.state)
        )


def _facts(job: "Job") -> list[tuple[str, object]]:
    counts, model = job.counts, job.provenance.model
    return [
        ("id", job.id),
        ("state", job.state),
        ("progress", f"{_percent(job)} ({counts.scored:,} of {counts.planned:,} rows scored)"),
        ("waiting", job.waiting),
        ("error", job.error),
        ("sample", job.sample_id),
        ("input", job.provenance.input.name),
        ("model", f"{model.name} ({model.hash})"),
        ("calls", f"{counts.calls:,}"),
        ("skipped", f"{counts.skipped:,}"),
        ("created", _created(job)),
        ("expires", job.expires_at and job.expires_at.astimezone().isoformat(timespec="seconds")),
        *(
            (each.channel, f"{each.state}. {each.error}" if each.error else each.state)
            for each in job.deliveries
        ),
    ]


def _percent(job: "Job") -> str:
    return f"{int(job.progress * 100)}%"


def _created(job: "Job") -> str:
    return job.created_at.astimezone().isoformat(timespec="seconds")
