"""`lysite profile`."""

from collections import defaultdict
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False)


@app.command()
def profile(
    input: Annotated[Path, typer.Argument(help="FASTA of whole proteins; - for standard input.")],
    database: Annotated[
        Path, typer.Option("--database", envvar="LYSITE_DATABASE", help="From `lysite database build`.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for one ASCII PSSM file a protein.")],
    threads: opt.Threads = None,
    max_residues: opt.MaxResidues = 100_000,
) -> None:
    """Search for each protein's PSI-BLAST profile, and write the files that --profiles reads."""
    from lysite.cli.console import progress
    from lysite.cli.output import ConsoleReport, finish, tidy_on_sigterm
    from lysite.concurrency import available_cores
    from lysite.evolution.folder import ORIGIN_FILE, FolderWriter, file_names
    from lysite.evolution.opening import open_searches
    from lysite.formats.fasta import read_fasta, usable_records
    from lysite.formats.text import open_input

    report = ConsoleReport()
    with open_input(input) as file:  # all of it first, so that the time estimate covers the whole run
        records = list(usable_records(read_fasta(file, False, max_residues), report))
    files = defaultdict(list)
    for record, name in zip(records, file_names(record.name for record in records), strict=True):
        files[record.sequence].append(name)

    alone = 0
    with (
        tidy_on_sigterm(),
        closing(open_searches(database, threads or available_cores())) as source,
        progress("Searching") as advance,
    ):
        writer = FolderWriter(output, source.setup)
        try:
            for done, (sequence, search) in enumerate(source.searches(list(files)), 1):
                for name in files[sequence]:
                    writer.write(name, search)
                    alone += not search.profile.has_homologue
                advance(done / len(files), f"{done:,} proteins")
        finally:
            writer.save_origin()
    report.note(f"Profiles written: {len(records):,}; new searches: {source.statistics().searches:,}.")
    if alone:
        report.note(
            f"With no homologue, so given BLOSUM62 rows: {alone:,}. {output / ORIGIN_FILE} lists them."
        )
    finish(report)
