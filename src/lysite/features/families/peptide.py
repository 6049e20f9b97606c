"""The tryptic peptide that would carry the site. It decides whether a mass spectrometer can see the site.

Each encoding has a twin, `Window...`, that digests the window alone. Its peptides end where the window does.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from lysite.arrays import Bytes, Indices
from lysite.features import chemistry
from lysite.features.chemistry import ACIDIC, BASIC, LENGTH, MASS, RETENTION, any_of
from lysite.features.columns import Features
from lysite.features.measures import Measure, Measures, side_by_side, to_bytes
from lysite.features.registry import encoding
from lysite.sequences.alphabet import AMINO_ACIDS, PAD, PADDING
from lysite.sequences.digestion import tryptic_peptides
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

REACH = 60  # residues on each side of the site, past which a peptide is simply too long


class Stretch(NamedTuple):
    start: Indices
    stop: Indices


def carrier(sites: SiteBatch, cut_before_proline: bool = False, missed: int = 0) -> Stretch:
    peptides = tryptic_peptides(sites, cut_before_proline, missed, REACH)
    return Stretch(peptides.start, peptides.stop)


class Digest:
    """The peptides that could carry each site, as ranges of `codes`."""

    def __init__(self, sites: SiteBatch) -> None:
        self.codes, self.site = sites.proteins.codes, sites.index
        self.protein = Stretch(*(sites.proteins.offsets[sites.protein + end] for end in (0, 1)))
        self.usual, self.one_missed, self.two_missed = (carrier(sites, missed=count) for count in range(3))
        self.shortest = carrier(sites, cut_before_proline=True)
        self.with_previous = Stretch(self.one_missed.start, self.usual.stop)
        self.with_next = Stretch(self.usual.start, self.one_missed.stop)

    def code_at(self, index: Indices) -> Bytes:
        inside = (index >= self.protein.start) & (index < self.protein.stop)
        return np.where(inside, self.codes.take(index, mode="clip"), np.uint8(PAD))


def _digest_windows(sites: SiteBatch) -> Digest:
    """Each window, without its padding, stands in for its protein."""
    is_residue = sites.window_letters != ord(PADDING)
    fragments = Proteins(sites.window_letters[is_residue], np.append(0, is_residue.sum(axis=1).cumsum()))
    return Digest(SiteBatch(fragments, np.arange(len(sites)), is_residue[:, : sites.width // 2].sum(axis=1)))


def _once_for_each_batch(digest: Callable[[SiteBatch], Digest]) -> Callable[[SiteBatch], Digest]:
    made: WeakKeyDictionary[SiteBatch, Digest] = WeakKeyDictionary()
    return lambda sites: made.get(sites) or made.setdefault(sites, digest(sites))


_of_proteins, _of_windows = _once_for_each_batch(Digest), _once_for_each_batch(_digest_windows)
OfDigest = Callable[[Digest], Features]


def _peptide_encoding(name: str, columns: Sequence[str]) -> Callable[[OfDigest], OfDigest]:
    def register(compute: OfDigest) -> OfDigest:
        encoding(name, columns, needs="protein")(lambda sites: compute(_of_proteins(sites)))
        encoding(f"Window{name}", columns)(lambda sites: compute(_of_windows(sites)))
        return compute

    return register


_NESTED = ("usual", "shortest", "one_missed", "two_missed")
_LIKELY = ("usual", "shortest", "with_previous", "with_next")


@_peptide_encoding(
    "Cuts",
    columns=[
        *(f"{peptide}.{side}" for peptide in _NESTED for side in ("before", "after")),
        *(f"{peptide}.length" for peptide in (*_LIKELY, "previous", "next")),
    ],
)
def cuts(digest: Digest) -> Features:
    """Residues from the site to trypsin's cuts, and the lengths of the peptides between them."""
    site, usual, wider = digest.site, digest.usual, digest.one_missed
    nested = (usual, digest.shortest, wider, digest.two_missed)
    counts = [
        *(count for start, stop in nested for count in (site - start, stop - site - 1)),
        *(stop - start for start, stop in _likely_peptides(digest)),
        usual.start - wider.start,
        wider.stop - usual.stop,
    ]
    return np.array(counts).astype(np.uint8).T


_AROUND_CUT = {"P3": -3, "P2": -2, "P1": -1, "P1'": 0, "P2'": 1}


@_peptide_encoding("CutResidues", columns=[f"{end}.{place}" for end in "NC" for place in _AROUND_CUT])
def cut_residues(digest: Digest) -> Features:
    """The letters around the cuts at both ends, numbered as in `Residues`. They set how well trypsin cuts."""
    offsets = np.array(list(_AROUND_CUT.values()))[:, None]
    return side_by_side(*(chemistry.LIKENESS.take(digest.code_at(cut + offsets)).T for cut in digest.usual))


_VISIBILITY = Measures(
    {
        "mass": Measure(MASS, 0, 6000),
        "mass_to_charge": Measure(MASS, 0, 3000, per=BASIC),  # the acylated K stands in for the N terminus
        "retention": Measure(RETENTION, -10, 150),
    }
)


@_peptide_encoding("Visibility", columns=[*_VISIBILITY.labels(*_LIKELY), "usual.elution"])
def visibility(digest: Digest) -> Features:
    """Whether each likely peptide is in the range of the instrument and of the column's gradient."""
    measured = (_VISIBILITY(digest.codes, *peptide) for peptide in _likely_peptides(digest))
    return side_by_side(*measured, _elution(digest))


# In formic acid, bases elute earlier and acids later than in the ion-pairing acid of the published scale.
_ELUTION = Measures({"retention": Measure(RETENTION - 3 * BASIC + 1.2 * ACIDIC)})
_SHIELDED_BY_N_TERMINUS = (0.42, 0.22)


def _elution(digest: Digest) -> Bytes:
    """Retention, with corrections for the N terminus and the length after Krokhin et al. (2004)."""
    start, stop = digest.usual
    retention = _ELUTION.exact(digest.codes, start, stop)[:, 0].astype(np.float64)
    for place, share in enumerate(_SHIELDED_BY_N_TERMINUS):
        retention -= share * RETENTION.take(digest.code_at(start + place))
    return to_bytes(retention * np.interp(stop - start, (0, 10, 20, 55), (0.73, 1, 1, 0.51)), -15, 100)


_WHOLE = Measures(
    {
        **{letter: Measure(any_of(letter)) for letter in AMINO_ACIDS},
        "acidic": Measure(ACIDIC),
        "basic": Measure(BASIC),
        "aromatic": Measure(chemistry.AROMATIC),
        "charge": Measure(chemistry.CHARGE, -12, 5),
        "mean_retention": Measure(RETENTION, -2, 8, per=LENGTH),
        "mean_hydropathy": Measure(chemistry.HYDROPATHY, -4.5, 3, per=LENGTH),
        "mean_mass": Measure(MASS, 70, 160, per=LENGTH),
        "mean_helix_cost": Measure(chemistry.HELIX_COST, 0, 2, per=LENGTH),
        "mean_strand": Measure(chemistry.STRAND, 0.5, 1.5, per=LENGTH),
    }
)
_PART = Measures({"retention": Measure(RETENTION, -10, 100), "acidic": Measure(ACIDIC)})


@_peptide_encoding("Peptide", columns=[*_WHOLE.names, *_PART.labels("before", "after", "previous", "next")])
def peptide(digest: Digest) -> Features:
    """The peptide's make-up, and that of its two halves and its two neighbours."""
    (start, stop), site, wider = digest.usual, digest.site, digest.one_missed
    parts = [(start, site), (site + 1, stop), (wider.start, start), (stop, wider.stop)]
    return side_by_side(_WHOLE(digest.codes, start, stop), *(_PART(digest.codes, *part) for part in parts))


def _likely_peptides(digest: Digest) -> tuple[Stretch, ...]:
    return digest.usual, digest.shortest, digest.with_previous, digest.with_next
