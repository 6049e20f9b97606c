"""What the user may add to a paper's published windows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from lysite.errors import UsageError
from lysite.evolution.opening import open_profiles
from lysite.evolution.source import ProfileSource
from lysite.features.feature_set import FeatureSet
from lysite.formats.headers import accession
from lysite.formats.protein_index import ProteinIndex
from lysite.formats.results import Report
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input
from lysite.training.folds import Folds, read_folds
from lysite.training.labelling import LabelledWindow
from lysite.training.profiles import required_source
from lysite.training.recipes import find_recipe
from lysite.training.reproduce.papers import Paper

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    proteins: ProteinIndex | None = None
    known_sites: frozenset[tuple[str, int]] = frozenset()  # for calibration alone
    folds: Folds | None = None
    profiles: ProfileSource | None = None

    def sequences(self, rows: Sequence[LabelledWindow]) -> dict[str, str] | None:
        """Those of the rows' proteins that are known."""
        if self.proteins is None:
            return None
        names = pl.Series([row.protein for row in rows]).unique()
        found = zip(names, self.proteins.look_up(names)["sequence"], strict=True)
        return {name: sequence for name, sequence in found if sequence}


def read_context(
    paper: Paper,
    proteins: Path | None,
    sites: Path | None,
    folds: Path | None,
    database: Path | None,
    profiles: Path | None,
    threads: int,
) -> Context:
    recipe = find_recipe(paper.recipe)
    features = FeatureSet.of(recipe.encodings, recipe.width)
    if proteins is None and (features.needs_proteins or sites):
        needing = "--sites" if sites else paper.title
        raise UsageError(f"{needing} needs the whole proteins: name their FASTA with --proteins.")
    placements = None
    if folds:
        with open_input(folds) as file:
            placements = read_folds(file)
    return Context(
        _read_proteins(proteins) if proteins else None,
        _read_known_sites(sites, proteins, paper.modification) if sites and proteins else frozenset(),
        placements,
        required_source(open_profiles(database, profiles, threads)) if features.needs_profiles else None,
    )


def _read_proteins(path: Path) -> ProteinIndex:
    with open_input(path) as file:
        return ProteinIndex(file)


def _read_known_sites(path: Path, proteins: Path, modification: str) -> frozenset[tuple[str, int]]:
    report = Report()
    with open_input(path) as table, open_input(proteins) as fasta:
        sites = read_sites(table, fasta, report, (modification,)).sites
    for problem in report.problems:
        log.warning("Skipped %s", problem)
    return frozenset((accession(name) or name, at) for name, at in sites["protein", "position"].iter_rows())
