"""`lysite explain`."""

from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False)


@app.command()
def explain(
    input: Annotated[Path, typer.Argument(help="FASTA; - for standard input.")],
    position: Annotated[
        int | None, typer.Option(min=1, help="The lysine to explain. Default: every one.")
    ] = None,
    heat_map: Annotated[
        Path | None, typer.Option(help="Also draw the result, in this .png or .svg file.")
    ] = None,
    species: opt.Species = None,
    modification: opt.Modifications = None,
    model: opt.Model = "default",
    specificity: opt.Specificity = None,
    cutoff: opt.Cutoff = None,
    windows: opt.Windows = False,
    whole_proteins: opt.WholeProteins = False,
    keep_decoys: opt.KeepDecoys = False,
    called_only: opt.CalledOnly = False,
    format: opt.Format = None,
    output: opt.Output = None,
    threads: opt.Threads = None,
    server: opt.Server = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
    max_residues: opt.MaxResidues = 100_000,
) -> None:
    """Show which residues around a site drive its score, by substituting each in turn."""
    from lysite.cli.output import refuse_to_overwrite, write_results
    from lysite.cli.running import run_query
    from lysite.formats.writers import choose_format
    from lysite.formats.writers.heat_map import with_heat_map
    from lysite.pipeline.options import Limits, Options
    from lysite.pipeline.session import Resources
    from lysite.remote.query import Query

    chosen = choose_format(format, output)
    refuse_to_overwrite(output, input)
    refuse_to_overwrite(heat_map, input)
    options = Options(
        species,
        tuple(modification or ()),
        specificity,
        cutoff,
        opt.windows_choice(windows, whole_proteins),
        keep_decoys,
        called_only,
        position=position,
    )
    resources = Resources(threads, database, profiles, Limits(residues=max_residues))
    with run_query(Query("explain", model, options), input, None, resources, server) as results:
        write_results(with_heat_map(results, heat_map) if heat_map else results, chosen, output)
