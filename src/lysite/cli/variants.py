"""`lysite variants`."""

from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False)


@app.command()
def variants(
    table: Annotated[
        Path, typer.Argument(help="Substitutions such as 'P12345 K67R' or p.Lys67Arg; - for standard input.")
    ],
    proteins: opt.Proteins = None,
    species: opt.Species = None,
    modification: opt.Modifications = None,
    model: opt.Model = "default",
    specificity: opt.Specificity = None,
    cutoff: opt.Cutoff = None,
    called_only: opt.CalledOnly = False,
    format: opt.Format = None,
    output: opt.Output = None,
    threads: opt.Threads = None,
    server: opt.Server = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
    max_residues: opt.MaxResidues = 100_000,
) -> None:
    """Show how substitutions change the scores of the lysines near them."""
    from lysite.cli.output import refuse_to_overwrite, write_results
    from lysite.cli.running import run_query
    from lysite.formats.writers import choose_format
    from lysite.pipeline.options import Limits, Options
    from lysite.pipeline.session import Resources
    from lysite.remote.query import Query

    chosen = choose_format(format, output)
    refuse_to_overwrite(output, table, proteins)
    options = Options(species, tuple(modification or ()), specificity, cutoff, called_only=called_only)
    resources = Resources(threads, database, profiles, Limits(residues=max_residues))
    with run_query(Query("variants", model, options), table, proteins, resources, server) as results:
        write_results(results, chosen, output)
