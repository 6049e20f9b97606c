"""`lysite reproduce`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lysite.cli import options as opt
from lysite.cli import training_options as shared
from lysite.cli.console import say

app = typer.Typer(add_completion=False)


@app.command()
def reproduce(
    paper: Annotated[str, typer.Argument(help="stallion or kmal-sp.")],
    output: Annotated[
        Path,
        Option("--output", "-o", help="Folder for the bundle, report and tables. A rerun resumes there."),
    ],
    data: Annotated[
        Path | None, Option(help="A local copy of the published data. Default: download it.")
    ] = None,
    proteins: Annotated[
        Path | None, Option(help="FASTA of the whole proteins: for profiles, families and calibration.")
    ] = None,
    sites: Annotated[
        Path | None, Option(help="Table of further known sites in those proteins, for calibration alone.")
    ] = None,
    folds: shared.Folds = None,
    species: Annotated[
        list[str] | None, Option("--species", "-s", help="May be repeated. Default: all of the paper's.")
    ] = None,
    search: shared.Search = "quick",
    seed: shared.Seed = 0,
    threads: opt.Threads = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
    report_only: Annotated[
        bool, Option("--report-only", help="Write the report again from the folder's tables.")
    ] = False,
) -> None:
    """Train a paper's method on its own data, and report our figures beside the published ones."""
    from lysite.cli.training_progress import training_progress
    from lysite.cli.training_run import cancelled_on_exit
    from lysite.concurrency import available_cores
    from lysite.training.recipes import find_recipe
    from lysite.training.reproduce.context import read_context
    from lysite.training.reproduce.download import download, read_copy
    from lysite.training.reproduce.experiment import run_experiment
    from lysite.training.reproduce.papers import find_paper
    from lysite.training.reproduce.report import write_report
    from lysite.training.run import Run

    found = find_paper(paper)
    if not report_only:
        recipe, chosen = find_recipe(found.recipe, search), found.choose_species(species or ())
        context = read_context(
            found, proteins, sites, folds, database, profiles, threads or available_cores()
        )
        files = read_copy(found, data) if data else download(found, output / "data")
        output.mkdir(parents=True, exist_ok=True)
        with cancelled_on_exit(), training_progress() as report:
            run = Run(seed, threads, output / "checkpoints", report)
            run_experiment(found, recipe, chosen, files, context, run, output)
    say(f"Wrote {write_report(output)}.")
