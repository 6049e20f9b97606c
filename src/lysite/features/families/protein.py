"""The whole protein: what hints at its abundance and its compartment, and where the site lies in it."""

import numpy as np

from lysite.arrays import Bytes, Flags, Floats, Indices, kernel
from lysite.features import chemistry
from lysite.features.chemistry import HYDROPATHY, LENGTH, MASS, RETENTION, any_of
from lysite.features.columns import Features
from lysite.features.families.peptide import carrier
from lysite.features.families.surroundings import REGION
from lysite.features.measures import Measure, Measures, side_by_side, to_bytes
from lysite.features.registry import encoding
from lysite.sequences.alphabet import AMINO_ACIDS, PAD
from lysite.sequences.digestion import LONGEST_DETECTABLE, SHORTEST_DETECTABLE
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

_DOMAIN_REACH = 30
_LEADER_LENGTH = 25
_MEMBRANE_SPAN = 19

_COMPOSITION = {
    **{letter: Measure(any_of(letter), 0, 0.25, per=LENGTH) for letter in AMINO_ACIDS},
    "charge": Measure(chemistry.CHARGE, -0.15, 0.25, per=LENGTH),
    "hydropathy": Measure(HYDROPATHY, -2, 1, per=LENGTH),
    "disorder": Measure(chemistry.DISORDER, -0.1, 0.4, per=LENGTH),
    "K_of_KR": Measure(any_of("K"), 0, 1, per=any_of("KR")),
}
# Signal peptides are hydrophobic; mitochondrial ones are rich in R, A, L and S, and lack acids.
_LEADER = Measures(
    {
        "hydropathy": Measure(HYDROPATHY, -70, 60),
        **{group: Measure(any_of(group)) for group in ("DE", "R", "K", "ALS")},
    }
)
# Abundant proteins favour small, cheap residues. Trees cannot easily add up the single shares themselves.
_ECONOMY = {
    "mean_mass": Measure(MASS, 95, 125, per=LENGTH),
    **{group: Measure(any_of(group), 0, 0.5, per=LENGTH) for group in ("AGV", "CFHWY", "PQS", "DE")},
}
_WHOLE = Measures(_COMPOSITION | _ECONOMY)
_PEPTIDE = Measures({"mass": Measure(MASS), "retention": Measure(RETENTION)})


@encoding(
    "Protein",
    columns=[
        *_COMPOSITION,
        *_LEADER.labels("leader"),
        "second_residue_mass",
        "membrane_span",
        "log_length",
        *_ECONOMY,
    ],
    needs="protein",
)
def protein(sites: SiteBatch) -> Features:
    """Composition and length, which go with abundance, and signs of export or of a membrane."""
    codes, lengths = sites.proteins.codes, sites.proteins.lengths
    start, stop = sites.proteins.offsets[:-1], sites.proteins.offsets[1:]
    second = np.full(len(lengths), PAD)
    second[lengths > 1] = codes[start[lengths > 1] + 1]  # a small one lets the first methionine be removed
    composition, economy = np.hsplit(_WHOLE(codes, start, stop), [len(_COMPOSITION)])
    by_protein = side_by_side(
        composition,
        _LEADER(codes, start, np.minimum(start + _LEADER_LENGTH, stop)),
        to_bytes(MASS[second]),
        to_bytes(_most_hydrophobic_span(sites.proteins), 0, 65),
        to_bytes(np.log1p(lengths), 3.5, 9),
        economy,
    )
    return by_protein.T.take(sites.protein, axis=1).T


@encoding(
    "Place", columns=["log_before", "log_after", "share_before", *REGION.labels("domain")], needs="protein"
)
def place(sites: SiteBatch) -> Features:
    """How far the site is from each end, and the chemistry of the 61 residues around it."""
    length = sites.proteins.lengths[sites.protein]
    before, after = sites.position, length - sites.position - 1
    return side_by_side(
        to_bytes(np.log1p(before), 0, 9),
        to_bytes(np.log1p(after), 0, 9),
        to_bytes(before / length, 0, 1),
        REGION(
            sites.proteins.codes,
            sites.index - np.minimum(before, _DOMAIN_REACH),
            sites.index + np.minimum(after, _DOMAIN_REACH) + 1,
        ),
    )


@encoding(
    "Rivals",
    columns=["log_lysines", "log_detectable", "share_detectable", "log_ease", "own_ease", "log_own_share"],
    needs="protein",
)
def rivals(sites: SiteBatch) -> Features:
    """How easily each of the protein's lysines would be seen. The fewer, the likelier this one is."""
    lysines = SiteBatch.lysines(sites.proteins)
    start, stop = carrier(lysines)
    mass, retention = _PEPTIDE.exact(sites.proteins.codes, start, stop).T
    ease = _ease_of_detection(mass, retention)

    def in_protein(values: Floats | Flags | None = None) -> Floats:
        sums = np.bincount(lysines.protein, values, len(sites.proteins))
        return np.asarray(sums[sites.protein], np.float64)

    count, total_ease = in_protein(), in_protein(ease)
    detectable = in_protein((stop - start >= SHORTEST_DETECTABLE) & (stop - start <= LONGEST_DETECTABLE))
    own_ease = ease[np.searchsorted(lysines.index, sites.index)]
    return side_by_side(
        to_bytes(np.log(count), 0, 6.5),
        to_bytes(np.log1p(detectable), 0, 6.5),
        to_bytes(detectable / count, 0, 1),
        to_bytes(np.log(total_ease), -1, 6),
        to_bytes(own_ease, 0, 1),
        to_bytes(np.log(own_ease / total_ease), -9, 0),
    )


@kernel
def _ease_of_detection(mass: Floats, retention: Floats) -> Floats:
    """Near 1 for a peptide in the middle of the usual ranges of mass and retention, and never quite 0."""
    ease = np.empty(len(mass))
    for peptide in range(len(ease)):
        in_range = _plateau(mass[peptide], 700, 1100, 2000, 3500)
        in_gradient = _plateau(retention[peptide], 0, 16, 40, 80)
        ease[peptide] = 0.02 + 0.98 * in_range * in_gradient
    return ease


@kernel
def _plateau(value: float, foot: int, top: int, edge: int, end: int) -> float:
    """Rises from 0 at `foot` to 1 at `top`, and falls from `edge` to 0 at `end`."""
    return max(0.0, min((value - foot) / (top - foot), 1.0, (end - value) / (end - edge)))


def _most_hydrophobic_span(proteins: Proteins) -> Floats:
    return _highest_running_sums(proteins.codes, proteins.offsets, HYDROPATHY, _MEMBRANE_SPAN)


@kernel
def _highest_running_sums(codes: Bytes, offsets: Indices, values: Floats, span: int) -> Floats:
    highest = np.zeros(len(offsets) - 1)
    for index in range(len(highest)):
        residues = codes[offsets[index] : offsets[index + 1]]
        total = best = 0.0
        for code in residues[:span]:
            total += values[code]
            best = max(best, total)
        for behind, code in enumerate(residues[span:]):
            total += values[code] - values[residues[behind]]
            best = max(best, total)
        highest[index] = best
    return highest
