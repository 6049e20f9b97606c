"""`lysite evaluate`."""

from typing import Annotated

import typer
from typer import Option

from lysite.cli import options as opt
from lysite.cli import training_options as shared
from lysite.errors import UsageError

app = typer.Typer(add_completion=False)


@app.command()
def evaluate(
    sites: shared.Sites,
    proteins: opt.Proteins = None,
    model: Annotated[
        str | None, Option(help="Judge this model, by name or path, on the proteins it has not seen.")
    ] = None,
    recipe: Annotated[str | None, Option(help="Cross-validate default, stallion or kmal-sp.")] = None,
    species: shared.Species = None,
    modification: shared.Modifications = None,
    folds: shared.Folds = None,
    search: shared.Search = "quick",
    seed: shared.Seed = 0,
    specificity: opt.Specificity = None,
    cutoff: opt.Cutoff = None,
    report: shared.Reports = None,
    as_json: opt.AsJson = False,
    checkpoints: shared.Checkpoints = None,
    threads: opt.Threads = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
) -> None:
    """Measure how well a model or a recipe finds known sites, with intervals."""
    from lysite.cli import training_run as steps
    from lysite.cli.output import ConsoleReport, finish
    from lysite.pipeline.options import Options
    from lysite.pipeline.session import Resources, local_store

    if (model is None) == (recipe is None):
        raise UsageError("Give either --model, to judge a trained model, or --recipe, to cross-validate.")
    if model is not None and (folds or checkpoints or search != "quick"):
        raise UsageError("--folds, --search and --checkpoints go with --recipe: a model is already trained.")
    steps.check_outputs(None, report or (), (sites, proteins, folds))
    options, notes = Options(species, tuple(modification or ()), specificity, cutoff), ConsoleReport()
    resources = Resources(threads, database, profiles)

    if model is not None:
        judged = local_store().resolve(model)
        table = steps.read_table(sites, proteins, judged.info.window_width, options, notes)
        evaluation = steps.judge_model(judged, table.unsplit(), options, resources, seed)
    else:
        from lysite.training.engine import cross_validate

        chosen, source = steps.prepare_recipe(str(recipe), search, resources)
        table = steps.read_table(sites, proteins, chosen.window_width, options, notes)
        dataset = steps.split_into_folds(table, folds, seed, threads)
        with steps.resumable_run(dataset, chosen, seed, threads, checkpoints) as run:
            held_out = cross_validate(dataset, chosen, run, source)
        evaluation = steps.judge_held_out(held_out, chosen, options, seed)
    steps.present(evaluation, report or (), as_json)
    finish(notes)
