"""The Python calls that run in this process."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

import polars as pl

from lysite.calls import Choices, to_frame, to_options
from lysite.formats.results import Report
from lysite.formats.sources import Given, as_source
from lysite.pipeline.encode import EncodeOptions, encode_locally
from lysite.pipeline.predict import plan_prediction
from lysite.pipeline.session import Resources, run_locally


def predict(
    source: Given,
    species: str | int | None = None,
    *,
    model: str | Path = "default",
    proteins: Given | None = None,
    threads: int | None = None,
    database: str | Path | None = None,
    profiles: str | Path | None = None,
    **choices: Unpack[Choices],
) -> pl.DataFrame:
    """Score every lysine of some proteins, or the sites of a table, as `lysite predict` does.

    `source` is a path, FASTA text, one sequence, a list of sequences, a mapping of names to sequences, or a
    data frame. Records that cannot be scored each raise a `SkippedRecordWarning`.

    >>> sites = predict({"mine": "MAKEGLTRVLDAAKSGDTEALR"}, species="ecoli", modification="acetylation")
    >>> sites.select("protein", "position", "peptide").rows()
    [('mine', 3, 'MAKEGLTR'), ('mine', 14, 'VLDAAKSGDTEALR')]
    """
    resources = Resources(threads, Path(database) if database else None, Path(profiles) if profiles else None)
    options = to_options(species, choices)
    whole_proteins = None if proteins is None else as_source(proteins)
    with run_locally(
        plan_prediction, as_source(source), whole_proteins, model, options, resources, Report()
    ) as results:
        return to_frame(results)


def encode(
    source: Given,
    encoding: str | Iterable[str],
    *,
    window: int | None = None,
    windows: bool | None = None,
    positives: Given | None = None,
    negatives: Given | None = None,
    threads: int | None = None,
    database: str | Path | None = None,
    profiles: str | Path | None = None,
) -> pl.DataFrame:
    """The features of every lysine, in named columns, as `lysite encode` gives them.

    >>> encode({"mine": "MAKEGLTR"}, "NUM", window=3).to_dicts()
    [{'protein': 'mine', 'position': 3, 'window': 'AKE', 'NUM.-1': 1, 'NUM.+1': 4}]
    """
    resources = Resources(threads, Path(database) if database else None, Path(profiles) if profiles else None)
    examples = [None if given is None else as_source(given) for given in (positives, negatives)]
    options = EncodeOptions(encoding, window, windows, *examples)
    with encode_locally(as_source(source), options, resources, Report()) as results:
        return to_frame(results)
