"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lysite.errors import UsageError

Species = Annotated[
    str | None,
    Option("--species", "-s", help="Such as ecoli, 'Homo sapiens' or 9606. Default: each record's OS=."),
]
Modifications = Annotated[
    list[str] | None,
    Option(
        "--modification",
        "-m",
        help="acetylation, malonylation or succinylation; may be repeated. Default: all.",
    ),
]
Model = Annotated[str, Option("--model", help="An installed model's name, or a bundle's path.")]
Specificity = Annotated[
    float | None, Option("--specificity", help="Share of unmodified lysines to leave uncalled. Default: 0.9.")
]
Cutoff = Annotated[
    float | None, Option("--cutoff", help="Call by this probability instead of by specificity.")
]
Proteins = Annotated[Path | None, Option("--proteins", help="FASTA of the proteins that a table refers to.")]
Windows = Annotated[bool, Option("--windows", help="Each record is a window, with its lysine in the middle.")]
WholeProteins = Annotated[
    bool, Option("--whole-proteins", help="Each record is a protein, however it looks.")
]
KeepDecoys = Annotated[bool, Option("--keep-decoys", help="Score decoy records too.")]
CalledOnly = Annotated[bool, Option("--called-only", help="Leave out the rows that are not called.")]
Format = Annotated[
    str | None,
    Option(
        "--format",
        "-f",
        help="tsv, csv, json, parquet, xlsx or html; for predict, gff3, peff or mztab; for explain, png or "
        "svg. Default: by the output's suffix, or tsv (mztab for mzTab).",
    ),
]
Output = Annotated[Path | None, Option("--output", "-o", help="Default: standard output.")]
Threads = Annotated[int | None, Option("--threads", min=1, help="Default: every core.")]
Database = Annotated[
    Path | None,
    Option("--database", envvar="LYSITE_DATABASE", help="BLAST database, where profiles are needed."),
]
Profiles = Annotated[Path | None, Option("--profiles", help="Folder of ready-made ASCII PSSM files.")]
Server = Annotated[
    str | None,
    Option(
        "--server",
        help="Run on a server: grpc(s)://HOST:PORT or http(s)://HOST:PORT. A key goes in LYSITE_API_KEY.",
    ),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON instead of a table.")]
MaxResidues = Annotated[
    int, Option("--max-residues", envvar="LYSITE_MAX_RESIDUES", min=1, help="Skip proteins longer than this.")
]


def windows_choice(windows: bool, whole_proteins: bool) -> bool | None:
    if windows and whole_proteins:
        raise UsageError("Give --windows or --whole-proteins, not both.")
    return windows if windows or whole_proteins else None
