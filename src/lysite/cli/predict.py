"""`lysite predict`."""

from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False)


@app.command()
def predict(
    input: Annotated[
        Path, typer.Argument(help="FASTA, or a table of sites or peptides; - for standard input.")
    ],
    species: opt.Species = None,
    modification: opt.Modifications = None,
    model: opt.Model = "default",
    specificity: opt.Specificity = None,
    cutoff: opt.Cutoff = None,
    proteins: opt.Proteins = None,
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
    """Score the lysines of proteins, or the sites of a table."""
    from lysite.cli.output import refuse_to_overwrite, write_results
    from lysite.cli.running import run_query
    from lysite.formats.writers import choose_format
    from lysite.pipeline.options import Limits, Options
    from lysite.pipeline.session import Resources
    from lysite.remote.query import Query

    chosen = choose_format(format, output)
    refuse_to_overwrite(output, input, proteins)
    as_windows = opt.windows_choice(windows, whole_proteins)
    options = Options(
        species, tuple(modification or ()), specificity, cutoff, as_windows, keep_decoys, called_only
    )
    resources = Resources(threads, database, profiles, Limits(residues=max_residues))
    with run_query(Query("predict", model, options), input, proteins, resources, server) as results:
        write_results(results, chosen, output)
