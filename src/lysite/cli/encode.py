"""`lysite encode`."""

from pathlib import Path
from typing import Annotated

import typer

from lysite.cli import options as opt

app = typer.Typer(add_completion=False)

_FORMATS = ("tsv", "csv", "json", "parquet")


@app.command()
def encode(
    input: Annotated[Path, typer.Argument(help="FASTA of proteins or windows; - for standard input.")],
    encoding: Annotated[
        list[str], typer.Option("--encoding", "-e", help="Such as AAC,BINA. A wrong name lists them all.")
    ],
    window: Annotated[
        int | None, typer.Option("--window", help="Odd width. Default: 21, or that of the input's windows.")
    ] = None,
    windows: opt.Windows = False,
    whole_proteins: opt.WholeProteins = False,
    positives: Annotated[
        Path | None, typer.Option("--positives", help="Windows of modified lysines, for LOGO and KNN.")
    ] = None,
    negatives: Annotated[
        Path | None, typer.Option("--negatives", help="Windows of unmodified lysines, for LOGO and KNN.")
    ] = None,
    format: Annotated[
        str | None,
        typer.Option("--format", "-f", help=f"{', '.join(_FORMATS)}. Default: by the output's suffix."),
    ] = None,
    output: opt.Output = None,
    threads: opt.Threads = None,
    database: opt.Database = None,
    profiles: opt.Profiles = None,
    max_residues: opt.MaxResidues = 100_000,
) -> None:
    """Write the features of each lysine, in named columns."""
    from lysite.cli.output import ConsoleReport, refuse_to_overwrite, write_results
    from lysite.errors import UsageError
    from lysite.formats.writers import FORMATS, choose_format
    from lysite.pipeline.encode import EncodeOptions, encode_locally
    from lysite.pipeline.options import Limits
    from lysite.pipeline.session import Resources

    suffixes = choose_format(None, output).suffixes
    name = (format or next(name for name in FORMATS if FORMATS[name].suffixes == suffixes)).lower()
    if name not in _FORMATS:
        raise UsageError(f"Features can be written as {', '.join(_FORMATS)}.")
    refuse_to_overwrite(output, input, positives, negatives)
    options = EncodeOptions(
        encoding, window, opt.windows_choice(windows, whole_proteins), positives, negatives
    )
    resources = Resources(threads, database, profiles, Limits(residues=max_residues))
    with encode_locally(input, options, resources, ConsoleReport()) as results:
        write_results(results, FORMATS[name], output, "Encoding")
