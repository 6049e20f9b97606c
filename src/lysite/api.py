"""The Python calls that run in this process."""

from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

import polars as pl
from msgspec.structs import replace

from lysite.calls import Choices, to_frame, to_options
from lysite.formats.results import Report
from lysite.formats.sources import Given, as_source, as_variant_source
from lysite.formats.writers.heat_map import with_heat_map
from lysite.pipeline.encode import EncodeOptions, encode_locally
from lysite.pipeline.explanation import plan_explanation
from lysite.pipeline.predict import plan_prediction
from lysite.pipeline.session import Resources, run_locally
from lysite.pipeline.variants import plan_variants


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
    resources = _resources(threads, database, profiles)
    options = to_options(species, choices)
    whole_proteins = None if proteins is None else as_source(proteins)
    with run_locally(
        plan_prediction, as_source(source), whole_proteins, model, options, resources, Report()
    ) as results:
        return to_frame(results)


def variants(
    source: Given,
    proteins: Given,
    species: str | int | None = None,
    *,
    model: str | Path = "default",
    threads: int | None = None,
    database: str | Path | None = None,
    profiles: str | Path | None = None,
    **choices: Unpack[Choices],
) -> pl.DataFrame:
    """How substitutions change the scores of the lysines near them, as `lysite variants` reports it.

    `source` is a path, a table's text, a data frame, or a list such as `["P12345 K67R"]`.

    >>> mine = {"mine": "MAKEGLTRVLDAAKSGDTEALR"}
    >>> changes = variants(["mine K3R"], mine, "ecoli", modification="acetylation")
    >>> changes.select("variant", "position", "effect").row(0)
    ('K3R', 3, 'lost')
    """
    resources = _resources(threads, database, profiles)
    table, options = as_variant_source(source), to_options(species, choices)
    with run_locally(
        plan_variants, table, as_source(proteins), model, options, resources, Report()
    ) as results:
        return to_frame(results)


def explain(
    source: Given,
    species: str | int | None = None,
    *,
    position: int | None = None,
    heat_map: str | Path | None = None,
    model: str | Path = "default",
    threads: int | None = None,
    database: str | Path | None = None,
    profiles: str | Path | None = None,
    **choices: Unpack[Choices],
) -> pl.DataFrame:
    """The score of a lysine with each residue near it substituted in turn, as `lysite explain` gives it.

    Without `position`, every lysine is explained. `heat_map` names a PNG or SVG file to draw as well.

    >>> rows = explain("MAKEGLTR", "ecoli", position=3, modification="acetylation")
    >>> len(rows), rows.select("offset", "residue", "substitute").row(0)
    (133, (-2, 'M', 'A'))
    """
    resources = _resources(threads, database, profiles)
    options = replace(to_options(species, choices), position=position)
    with run_locally(
        plan_explanation, as_source(source), None, model, options, resources, Report()
    ) as results:
        return to_frame(results if heat_map is None else with_heat_map(results, Path(heat_map)))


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
    resources = _resources(threads, database, profiles)
    examples = [None if given is None else as_source(given) for given in (positives, negatives)]
    options = EncodeOptions(encoding, window, windows, *examples)
    with encode_locally(as_source(source), options, resources, Report()) as results:
        return to_frame(results)


def _resources(threads: int | None, database: str | Path | None, profiles: str | Path | None) -> Resources:
    return Resources(threads, Path(database) if database else None, Path(profiles) if profiles else None)
