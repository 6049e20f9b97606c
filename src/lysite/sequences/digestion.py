"""The tryptic peptide that would carry a modified lysine."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Flags, Indices, kernel
from lysite.sequences.alphabet import PADDING
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

SHORTEST_DETECTABLE = 7
LONGEST_DETECTABLE = 30

_ANY_LENGTH = 1 << 40


class _Cuts(NamedTuple):
    places: Indices  # where peptides start, between two sentinels that lie outside every protein
    following: NDArray[np.int32]  # for each letter, the first of `places` that is past it


# Several encodings digest one batch, which is much of the work where proteins have few sites each.
_cuts_of: WeakKeyDictionary[Proteins, dict[tuple[bool, bool], _Cuts]] = WeakKeyDictionary()


class Peptides(NamedTuple):
    """One peptide for each site, as a range of `proteins.letters`."""

    start: Indices
    stop: Indices
    complete: Flags  # false where it runs off a window that came without its protein

    @property
    def lengths(self) -> Indices:
        return self.stop - self.start

    @property
    def detectable(self) -> Flags:
        return (self.lengths >= SHORTEST_DETECTABLE) & (self.lengths <= LONGEST_DETECTABLE)


def tryptic_peptides(
    sites: SiteBatch, cut_before_proline: bool = True, missed: int = 0, reach: int = _ANY_LENGTH
) -> Peptides:
    """From after the previous K or R to the next one, since trypsin does not cut at an acylated lysine.

    `missed` further cuts are passed over on each side, but no more than `reach` residues are taken.

    >>> peptides = tryptic_peptides(SiteBatch.lysines(Proteins.pack(["MRAAKGGRT"])))
    >>> "MRAAKGGRT"[peptides.start[0] : peptides.stop[0]]
    'AAKGGR'
    """
    letters, offsets = sites.proteins.letters, sites.proteins.offsets
    known = _cuts_of.setdefault(sites.proteins, {})
    rule = (cut_before_proline, sites.whole_proteins)
    cuts, following = known.get(rule) or known.setdefault(rule, _find_cuts(sites.proteins, *rule))
    start, stop = np.empty((2, len(sites)), np.int64)
    found = Peptides(start, stop, np.empty(len(sites), bool))
    _between_cuts(cuts, following, offsets, sites.protein, sites.index, missed, reach, *found)
    if sites.whole_proteins:
        found.complete[:] = True
    else:
        ends_protein = letters.take(sites.index + 1, mode="clip") == ord(PADDING)
        found.stop[ends_protein] = sites.index[ends_protein] + 1
    return found


@kernel
def _between_cuts(
    cuts: Indices,
    following: NDArray[np.int32],
    offsets: Indices,
    protein: Indices,
    index: Indices,
    missed: int,
    reach: int,
    start: Indices,
    stop: Indices,
    within_protein: Flags,
) -> None:
    for site, at in enumerate(index):
        first, last = offsets[protein[site]], offsets[protein[site] + 1]
        before = cuts[max(following[at] - 1 - missed, 0)]
        after = cuts[min(following[at + 1] + missed, len(cuts) - 1)]
        start[site], stop[site] = max(before, first, at - reach), min(after, last, at + 1 + reach)
        within_protein[site] = before > first and after <= last


def _find_cuts(proteins: Proteins, cut_before_proline: bool, whole_proteins: bool) -> _Cuts:
    letters, offsets = proteins.letters, proteins.offsets
    cuts_after = (letters == ord("K")) | (letters == ord("R"))
    if not cut_before_proline:
        cuts_after[:-1] &= letters[1:] != ord("P")
    if not whole_proteins:
        padding = letters == ord(PADDING)
        cuts_after |= padding
        cuts_after[:-1] |= padding[1:] & ~np.isin(np.arange(1, len(letters)), offsets)
    places = np.empty(np.count_nonzero(cuts_after) + 2, np.int64)
    cuts = _Cuts(places, np.empty(len(letters) + 1, np.int32))
    _list_cuts(cuts_after, *cuts)
    return cuts


@kernel
def _list_cuts(cuts_after: Flags, places: Indices, following: NDArray[np.int32]) -> None:
    places[0], count = -1, 1
    for letter in range(len(cuts_after)):
        following[letter] = count
        places[count] = letter + 1  # kept only if it is a cut; a branch would often be mispredicted
        count += cuts_after[letter]
    following[-1], places[-1] = count, len(cuts_after) + 1
