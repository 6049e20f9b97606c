"""`lysite train`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from lysite.cli import options as opt
from lysite.cli import training_options as shared
from lysite.cli.console import say
from lysite.errors import UsageError

app = typer.Typer(add_completion=False)


@app.command()
def train(
    sites: shared.Sites,
    proteins: opt.Proteins = None,
    output: Annotated[Path | None, Option("--output", "-o", help="The bundle to write.")] = None,
    install: Annotated[
        str | None, Option(metavar="NAME", help="Put it in the model folder, which servers read too.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace an installed model of that name.")] = False,
    species: shared.Species = None,
    modification: shared.Modifications = None,
    recipe: Annotated[str, Option(help="default, stallion or kmal-sp.")] = "default",
    folds: shared.Folds = None,
    search: shared.Search = "quick",
    seed: shared.Seed = 0,
    report: shared.Reports = None,
    as_json: opt.AsJson = False,
    checkpoints: shared.Checkpoints = None,
    threads: opt.Threads = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
) -> None:
    """Train a model on known sites, and report how it does on held-out protein families."""
    from lysite.cli import training_run as steps
    from lysite.cli.output import ConsoleReport, finish
    from lysite.pipeline.options import Options
    from lysite.pipeline.session import Resources, local_store
    from lysite.training import engine

    if output is None and install is None:
        raise UsageError("Say where the model goes: -o BUNDLE, --install NAME, or both.")
    if str(output) == "-":
        raise UsageError("The report goes to standard output, so -o needs a file.")
    if install is not None:
        local_store().place_for(install, replace)
    steps.check_outputs(output, report or (), (sites, proteins, folds))
    options, notes = Options(species, tuple(modification or ())), ConsoleReport()
    chosen, source = steps.prepare_recipe(recipe, search, Resources(threads, database, profiles))
    table = steps.read_table(sites, proteins, chosen.window_width, options, notes)
    dataset = steps.split_into_folds(table, folds, seed, threads)

    with steps.resumable_run(dataset, chosen, seed, threads, checkpoints) as run:
        bundle, held_out = engine.train(dataset, chosen, run, source)
        if output is not None:
            bundle.save(output)
            say(f"Wrote {output}")
        if install is not None:
            say(f"Installed as {local_store().install(bundle, install, replace)}")
    if any(predictor.calibrated_on != "proteins" for predictor in bundle.manifest.predictors):
        notes.note(
            "With no whole proteins to calibrate on, its probabilities hold only for samples like this."
        )
    steps.present(steps.judge_held_out(held_out, chosen, options, seed), report or (), as_json)
    finish(notes)
