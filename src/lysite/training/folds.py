"""Each site's family and fold: from the user's table, or found by alignment."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lysite.arrays import Flags, Indices
from lysite.concurrency import available_cores
from lysite.errors import InputError
from lysite.formats.headers import accession
from lysite.formats.results import Report
from lysite.formats.sniff import unrecognised
from lysite.formats.tables.opening import open_table
from lysite.formats.tables.page import Layout
from lysite.formats.text import Input
from lysite.sequences.sites import SiteBatch
from lysite.training.dataset import ABSENT, Labels
from lysite.training.families import assign_folds, find_families

FOLDS = 5


class Placement(NamedTuple):
    family: str
    fold: int


Folds = Mapping[str, Placement]  # by accession, or by name where there is none


_PROTEIN = ("protein", "accession")
_LAYOUT = Layout(
    "folds",
    lambda header: header.has(_PROTEIN, "fold"),
    lambda page: page.select(protein=_PROTEIN, family="family", fold="fold").with_columns(line=page.lines),
)


def read_folds(file: Input) -> Folds:
    """Without a `family` column, each protein counts as a family."""
    if not (table := open_table(file, [_LAYOUT], Report())):
        raise unrecognised(file, "a table with `protein` and `fold` columns")
    folds: dict[str, Placement] = {}
    for page in table.pages:
        for _, name, family, fold, line in _LAYOUT.read(page).iter_rows():
            if not (name or family or fold):
                continue
            if not (name and (number := re.fullmatch(r"([0-9]{1,9})(\.0*)?", fold or ""))):
                raise InputError(
                    f"Line {line} of {file.name} needs a protein, and a whole number as its fold."
                )
            placement = Placement(family or name, int(number[1]))
            if folds.setdefault(_key(name), placement) != placement:
                raise InputError(f"Line {line} of {file.name} gives {name} a second family or fold.")
    return folds


def _key(name: str) -> str:
    return accession(name) or name


def _key_in(folds: Folds, name: str) -> str:
    """A database's later versions of a protein, which are numbered `#2` and so on, go with the first."""
    return name if name in folds else _key(re.sub(r"#\d+$", "", name))


def place_sites(
    sites: SiteBatch,
    names: Sequence[str],
    whole: Flags,
    labels: Labels,
    folds: Folds | None,
    seed: int,
    threads: int | None = None,
) -> tuple[Indices, Indices]:
    """Each site's family and fold. Bare windows go with their protein's name."""
    names = [_key(name) if folds is None else _key_in(folds, name) for name in names]
    proteins = np.unique(sites.protein[whole]).tolist()
    named = [names[index] for index in proteins]
    if folds is None:
        sequences = [sites.proteins[index] for index in proteins]
        found = find_families(sequences, threads or available_cores(), named).tolist()
        folds = {name: Placement(str(family), -1) for name, family in zip(named, found, strict=True)}
    elif missing := sorted(set(named) - folds.keys()):
        raise InputError(f"The folds table lacks {len(missing):,} of the proteins, such as {missing[0]}.")
    placements = [folds.get(name, Placement(f"alone {name}", -1)) for name in names]
    family = np.unique([placement.family for placement in placements], return_inverse=True)[1][sites.protein]
    fold = np.array([placement.fold for placement in placements], np.int64)[sites.protein]
    _check_families_are_whole(placements)
    if (unplaced := fold < 0).any():
        choices = np.arange(FOLDS) if unplaced.all() else np.unique(fold[~unplaced])
        site, task = np.nonzero((labels != ABSENT) & unplaced[:, None])
        fold[site] = choices[assign_folds(family[site], task, labels[site, task] == 1, len(choices), seed)]
    return family, fold


def _check_families_are_whole(placements: Iterable[Placement]) -> None:
    fold_of: dict[str, int] = {}
    for family, fold in placements:
        if fold_of.setdefault(family, fold) != fold:
            raise InputError(
                f"The family {family} is in folds {fold_of[family]} and {fold}, so held-out figures would be "
                "too good. Give each family one fold."
            )
