"""Options that `train`, `evaluate` and `reproduce` share."""

from pathlib import Path
from typing import Annotated

from typer import Option

Sites = Annotated[
    Path, Option("--sites", help="Known sites: a plain table, a search engine's, or PLMD, CPLM or dbPTM.")
]
Species = Annotated[
    str | None, Option("--species", "-s", help="Names the species, or picks one of the table's.")
]
Modifications = Annotated[
    list[str] | None,
    Option(
        "--modification", "-m", help="Names the modification, or picks among the table's; may be repeated."
    ),
]
Folds = Annotated[
    Path | None, Option("--folds", help="Table of protein, family and fold. Default: find the families.")
]
Search = Annotated[str, Option("--search", help="quick, or paper, which can take days.")]
Seed = Annotated[int, Option("--seed", min=0, max=2**31 - 100, help="The same seed gives the same result.")]
Checkpoints = Annotated[
    Path | None,
    Option(
        "--checkpoints", help="Keep finished steps here. Default: in your cache, until the run ends well."
    ),
]
Reports = Annotated[
    list[Path] | None,
    Option("--report", help="Save figures (.json, .tsv) or plots (.png, .svg, .pdf); may be repeated."),
]
