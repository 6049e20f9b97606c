"""How hydrophobic, polar and charged residues build up along the window."""

import numpy as np

from lysite.features.columns import Features
from lysite.features.registry import encoding
from lysite.sequences.alphabet import ALPHABET
from lysite.sequences.sites import SiteBatch

HYDROPHOBIC = "AFGILMPVW"
TRACKS = {"polar": HYDROPHOBIC + "CNQSTY", "positive": HYDROPHOBIC + "HKR", "negative": HYDROPHOBIC + "DE"}
PREFIXES = range(1, 12)

_ON_TRACK = np.array([[letter in track for letter in ALPHABET] for track in TRACKS.values()], np.uint8)


@encoding("EBGW", columns=[f"hydrophobic-or-{track}.{prefix}" for track in TRACKS for prefix in PREFIXES])
def grouped_weights(sites: SiteBatch) -> Features:
    """Share of each track's residues in the first 1 to 11 elevenths of the window."""
    lengths = np.array([max(1, round(prefix * sites.width / len(PREFIXES))) for prefix in PREFIXES])
    running = [track.take(sites.windows).cumsum(axis=1, dtype=np.uint16) for track in _ON_TRACK]
    return np.hstack([counts[:, lengths - 1] / lengths.astype(np.float32) for counts in running])
