"""From rows of sites, or of labelled windows, to a dataset. A row that does not fit is named and left out."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lysite.arrays import Flags
from lysite.errors import InputError
from lysite.formats.fasta import pad_window
from lysite.formats.results import Problem
from lysite.sequences.alphabet import PADDING, to_codes
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite.training.dataset import ABSENT, Dataset
from lysite.training.folds import Folds, place_sites


class Site(NamedTuple):
    """A modified lysine, as a table reports it."""

    protein: str
    position: int | None  # 1-based
    modification: str
    species: str | None
    line: int = 0
    window: str | None = None


class LabelledWindow(NamedTuple):
    protein: str
    position: int  # 1-based
    window: str
    modified: bool
    line: int = 0


def label_lysines(
    rows: Iterable[Site],
    proteins: Mapping[str, str],
    folds: Folds | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> tuple[Dataset, list[Problem]]:
    """For each task, every lysine of the proteins that have a site of it. Those not listed are negatives.

    Without `folds`, the proteins' families are found and dealt into folds.
    """
    found: dict[Task, set[tuple[str, int]]] = defaultdict(set)
    problems = []
    for row in rows:
        if reason := _mismatch(proteins.get(row.protein), row.position or 0, row.window):
            problems.append(Problem(row.protein, row.line, reason))
        elif row.species is None:
            problems.append(Problem(row.protein, row.line, "nothing names its species (--species)"))
        else:
            found[Task(row.modification, row.species)].add((row.protein, row.position or 0))
    if not found:
        raise InputError(f"There is no usable site{f'; the first is {problems[0]}' if problems else ''}.")

    names, tasks = sorted({name for places in found.values() for name, _ in places}), sorted(found)
    number = {name: index for index, name in enumerate(names)}
    sites = SiteBatch.lysines(Proteins.pack([proteins[name] for name in names]))
    labels = np.full((len(sites), len(tasks)), ABSENT, np.int8)
    for column, task in enumerate(tasks):
        protein, position = np.array([(number[name], position - 1) for name, position in found[task]]).T
        labels[np.isin(sites.protein, protein), column] = 0
        labels[np.searchsorted(sites.index, sites.proteins.offsets[protein] + position), column] = 1
    everywhere = np.ones(len(sites), bool)
    family, fold = place_sites(sites, names, everywhere, labels, folds, seed, threads)
    return Dataset(sites, tuple(names), tuple(tasks), labels, family, fold, everywhere, everywhere), problems


class Located(NamedTuple):
    sites: SiteBatch  # one for each row, in order
    names: list[str]  # of `sites.proteins`
    whole: Flags  # by row: its protein is there. If not, its window stands in for the protein
    problems: list[Problem]  # the rows whose protein is not there


def locate_windows(rows: Sequence[LabelledWindow], proteins: Mapping[str, str] | None) -> Located:
    """Find each window in its protein, if proteins are given at all."""
    keys, positions, problems = [], [], []
    for row in rows:
        window = pad_window(row.window)
        if len(window) % 2 == 0 or window[len(window) // 2] != "K":
            raise InputError(f"The window of {row.protein} (line {row.line}) has no K in its middle.")
        reason = _mismatch((proteins or {}).get(row.protein), row.position, window)
        if proteins is not None and reason:
            problems.append(Problem(row.protein, row.line, reason))
        keys.append((row.protein, window if reason else ""))
        positions.append(len(window) // 2 if reason else row.position - 1)
    number = {key: index for index, key in enumerate(sorted(set(keys)))}
    sites = SiteBatch(
        Proteins.pack([window or (proteins or {})[name] for name, window in number]),
        np.array([number[key] for key in keys], np.int64),
        np.array(positions, np.int64),
        whole_proteins=proteins is not None,
    )
    whole = np.array([not window for _, window in keys], bool)
    return Located(sites, [name for name, _ in number], whole, problems)


def label_windows(
    rows: Sequence[LabelledWindow],
    task: Task,
    proteins: Mapping[str, str] | None = None,
    folds: Folds | None = None,
    seed: int = 0,
    known_sites: Iterable[tuple[str, int]] = (),
    threads: int | None = None,
) -> tuple[Dataset, list[Problem]]:
    """Train on just these windows. With `proteins`, their other lysines come along to calibrate on.

    Those count as unmodified, unless they are among the `known_sites` (protein, position). The problems are
    the rows whose protein is missing or differs: they are kept, as bare windows.
    """
    located = locate_windows(rows, proteins)
    given, offsets = located.sites, located.sites.proteins.offsets
    is_protein = np.bincount(given.protein, located.whole, len(located.names)) > 0
    lysines = SiteBatch.lysines(given.proteins)
    index = np.union1d(given.index, lysines.index[is_protein[lysines.protein]])
    protein = np.searchsorted(offsets, index, side="right") - 1
    sites = SiteBatch(given.proteins, protein, index - offsets[protein], whole_proteins=given.whole_proteins)

    trainable, whole = np.isin(index, given.index), is_protein[protein]
    modified = np.isin(index, given.index[[row.modified for row in rows]])
    known = set(known_sites)
    for site in np.flatnonzero(~trainable):
        modified[site] = (located.names[protein[site]], sites.position[site] + 1) in known
    labels = modified.astype(np.int8)[:, None]
    family, fold = place_sites(sites, located.names, whole, labels, folds, seed, threads)
    dataset = Dataset(sites, tuple(located.names), (task,), labels, family, fold, trainable, whole)
    return dataset, located.problems


def _mismatch(sequence: str | None, position: int, window: str | None) -> str | None:
    if not sequence:
        return "its protein is not among those given (--proteins)"
    if not 1 <= position <= len(sequence):
        return f"position {position} is outside the protein's {len(sequence):,} residues"
    if sequence[position - 1] != "K":
        return f"residue {position} is {sequence[position - 1]}, not K"
    if window:
        half = len(window) // 2
        before = sequence[max(0, position - 1 - half) : position - 1].rjust(half, PADDING)
        actual = (before + sequence[position - 1 : position + half]).ljust(len(window), PADDING)
        if not window.isascii() or not np.array_equal(to_codes(actual), to_codes(window)):
            return f"its window differs from the protein's at position {position}, {actual}"
    return None
