"""`lysite database`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False, no_args_is_help=True)


@app.callback()
def database() -> None:
    """Prepare the BLAST database that profiles are searched against."""


@app.command()
def build(
    fasta: Annotated[Path, typer.Argument(help="Proteins, such as uniref50.fasta.gz; - for standard input.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The database's name: its files start so.")],
    max_residues: opt.MaxResidues = 100_000,
) -> None:
    """Make a BLAST database from FASTA."""
    from lysite.cli.console import progress
    from lysite.cli.output import ConsoleReport, finish, tidy_on_sigterm
    from lysite.evolution.blast_database import build_database
    from lysite.formats.fasta import read_fasta, usable_records
    from lysite.formats.text import open_input

    report = ConsoleReport()
    with tidy_on_sigterm(), open_input(fasta) as file, progress("Indexing") as advance:

        def proteins() -> Iterator[tuple[str, str]]:
            for number, record in enumerate(usable_records(read_fasta(file, False, max_residues), report)):
                if number % 10_000 == 0:
                    advance(file.fraction_read(), f"{number:,} proteins")
                yield record.name, record.sequence

        built = build_database(proteins(), output)
    report.note(f"Built {output}: {built.sequences:,} proteins, {built.residues:,} residues.")
    finish(report)
