"""The residues around the site, as bytes. Enzymes, and the antibodies that enrich sites, both read them."""

from functools import cache

import numpy as np

from lysite.arrays import Bytes, Floats, kernel
from lysite.features import chemistry
from lysite.features.chemistry import ACIDIC, AROMATIC, HELIX_COST, HYDROPATHY, MASS, RETENTION, any_of
from lysite.features.columns import Features, Lookup, per_position
from lysite.features.measures import Measure, Measures, side_by_side, to_bytes
from lysite.features.registry import encoding
from lysite.sequences.sites import SiteBatch

_PROPERTY_WIDTH = 11
_PROPERTIES = {
    "hydropathy": Measure(HYDROPATHY, -4.5, 4.5),
    "mass": Measure(MASS),
    "charge": Measure(chemistry.CHARGE, -1, 1),
    "helix_cost": Measure(HELIX_COST, 0, 3.2),
}

REGION = Measures(
    {
        "hydropathy": Measure(HYDROPATHY, -4, 4, per=chemistry.LENGTH),
        "helix_cost": Measure(HELIX_COST, 0, 2, per=chemistry.LENGTH),
        "strand": Measure(chemistry.STRAND, 0, 1.6, per=chemistry.LENGTH),
        "disorder": Measure(chemistry.DISORDER, -0.4, 0.8, per=chemistry.LENGTH),
        **{
            group: Measure(any_of(group), 0, 1, per=chemistry.LENGTH)
            for group in ("K", "R", "DE", "AG", "FWY", "NQST")
        },
    }
)
_SIDE = Measures(
    {
        "aromatic": Measure(AROMATIC),
        "acidic": Measure(ACIDIC),
        "retention": Measure(RETENTION, -10, 50),
        "mass": Measure(MASS, 0, 900),
    }
)
_STRETCHES = [(REGION, -3, 3), (REGION, -10, 10), (_SIDE, -4, -1), (_SIDE, 1, 2), (_SIDE, 1, 5)]

# The turn from one residue to the next in degrees, and how many residues count on each side.
_STRUCTURES = {"helix": (100, 7), "strand": (180, 4)}
_TYPICAL_RETENTION = 2.5


@encoding("Residues", columns=per_position(centre=False))
def residues(sites: SiteBatch) -> Features:
    """Each letter's place in `_DENQSTGPAHYWFMLIVCRK`, where like residues are neighbours."""
    return Lookup(sites.flanks, chemistry.LIKENESS[:, None])


@encoding(
    "Properties",
    columns=lambda width: per_position(list(_PROPERTIES), centre=False)(min(width, _PROPERTY_WIDTH)),
)
def properties(sites: SiteBatch) -> Features:
    """Hydropathy, mass, charge and helix cost of the five nearest residues on each side."""
    return Lookup(sites.with_width(min(sites.width, _PROPERTY_WIDTH)).flanks, _property_table())


@cache
def _property_table() -> Bytes:
    return np.column_stack([to_bytes(each.values, each.low, each.high) for each in _PROPERTIES.values()])


@encoding(
    "Surroundings",
    columns=[
        label for measures, first, last in _STRETCHES for label in measures.labels(f"{first:+d}..{last:+d}")
    ],
)
def surroundings(sites: SiteBatch) -> Features:
    """The chemistry of short stretches around the site, and on each side of it."""
    half = sites.width // 2
    codes, centre = sites.windows.ravel(), np.arange(len(sites)) * sites.width + half
    return side_by_side(
        *(
            measures(codes, centre + max(first, -half), centre + min(last, half) + 1)
            for measures, first, last in _STRETCHES
        )
    )


@encoding("Face", columns=list(_STRUCTURES))
def face(sites: SiteBatch) -> Features:
    """How hydrophobic, and so how likely buried, the site's own face of a helix or a strand would be."""
    return side_by_side(*(_face(sites, turn, reach) for turn, reach in _STRUCTURES.values()))


def _face(sites: SiteBatch, turn: float, reach: int) -> Bytes:
    total = np.zeros(len(sites))
    _add_middles(sites.windows, _facing(turn, min(reach, sites.width // 2)), total)
    return to_bytes(total, -50, 40)


@cache
def _facing(turn: float, reach: int) -> Floats:
    """Positions by residue codes."""
    return np.outer(np.cos(np.radians(turn * np.arange(-reach, reach + 1))), RETENTION - _TYPICAL_RETENTION)


@kernel
def _add_middles(windows: Bytes, weights: Floats, total: Floats) -> None:
    first = (windows.shape[1] - len(weights)) // 2
    for place in range(len(weights)):
        for site in range(len(total)):
            total[site] += weights[place, windows[site, first + place]]
