"""`lysite models`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt
from lysite.cli.console import say

app = typer.Typer(
    add_completion=False, no_args_is_help=True, help="List, describe, import and export models."
)

_BENTOML = "bentoml:"

Name = Annotated[str, typer.Argument(help="An installed model's name, or a bundle's path.")]


@app.command("list")
def list_models(as_json: opt.AsJson = False) -> None:
    """List the installed models and their tasks."""
    from lysite.cli.tables import print_json, print_table
    from lysite.models.info import SHORT_HASH
    from lysite.pipeline.session import local_store

    models = [model.info for model in local_store().models()]
    if as_json:
        return print_json(models)
    rows = []
    for model in models:
        for modification in dict.fromkeys(task.modification for task in model.tasks):
            species = " ".join(task.species for task in model.tasks if task.modification == modification)
            rows.append([model.name, model.hash[:SHORT_HASH], model.provenance.recipe, modification, species])
    return print_table(["model", "hash", "recipe", "modification", "species"], rows)


@app.command()
def show(model: Name = "default", as_json: opt.AsJson = False) -> None:
    """Describe a model: how it was trained, and its held-out figures."""
    from lysite.cli.tables import print_json, print_table
    from lysite.pipeline.session import local_store

    info = local_store().resolve(model).info
    if as_json:
        return print_json(info)
    provenance = info.provenance
    facts: list[list[object]] = [
        ["hash", info.hash],
        ["recipe", provenance.recipe],
        ["seed", provenance.seed],
    ]
    facts += [["libraries", ", ".join(f"{name} {version}" for name, version in provenance.libraries.items())]]
    facts += [[f"{role} SHA-256", checksum] for role, checksum in provenance.data.items()]
    if setup := provenance.profiles:
        facts += [
            ["BLAST database", f"{setup.database} ({setup.sequences:,} sequences, {setup.checksum[:12]})"]
        ]
    print_table(["model", info.name], facts + [["note", note] for note in provenance.notes])
    print()
    headline = ["auc", "within_protein_auc", "average_precision"]
    rows = [
        [
            predictor.modification,
            predictor.species,
            "proteins" if predictor.needs_proteins else "windows",
            " ".join(predictor.members),
            predictor.calibrated_on,
            *map(predictor.metrics.get, headline),
        ]
        for predictor in info.predictors
    ]
    return print_table(["modification", "species", "reads", "members", "calibrated_on", *headline], rows)


@app.command("import")
def import_model(
    source: Annotated[str, typer.Argument(help="A bundle's path, or bentoml:NAME[:VERSION].")],
    name: Annotated[str | None, typer.Option(help="Default: the file's name.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace another model of that name.")] = False,
) -> None:
    """Copy a bundle into the model folder, where commands and servers find it by name."""
    from lysite.models.bundle import Bundle
    from lysite.pipeline.session import local_store

    if source.startswith(_BENTOML):
        from lysite.models.bento_store import import_bundle

        bundle = import_bundle(source.removeprefix(_BENTOML))
    else:
        bundle = Bundle.open(Path(source))
    say(f"Installed as {local_store().install(bundle, name or bundle.name, replace)}")


@app.command()
def export(
    model: Name,
    output: Annotated[str, typer.Option("--output", "-o", help="A file, -, or bentoml:NAME[:VERSION].")],
) -> None:
    """Write a model out as one bundle file, or into BentoML's model store."""
    from lysite.pipeline.session import local_store

    bundle = local_store().resolve(model).bundle
    if output.startswith(_BENTOML):
        from lysite.models.bento_store import export_bundle

        say(f"Saved as {_BENTOML}{export_bundle(bundle, output.removeprefix(_BENTOML))}")
    elif output == "-":
        sys.stdout.buffer.write(bundle.data)
    else:
        bundle.save(Path(output))
