"""Published properties of the residue at each position. Padding is 0."""

from lysite.features.columns import Features, Lookup, per_position
from lysite.features.registry import encoding
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.sites import SiteBatch
from lysite.sequences.tables import BLOSUM62, read_table

# Chosen one at a time, without labels, from the 531 scales of AAindex that have no missing value:
# each most raises the mean, over all 531, of the best absolute correlation with a chosen scale.
REPRESENTATIVE_SCALES = (
    "NISK860101", "AURR980114", "FASG760101", "EISD840101", "FINA910102", "JOND920101", "ISOY800103",
    "ROBB760101", "WOLS870101", "KANM800102", "ISOY800108", "FAUJ880112", "NAKH920105", "GEOR030106",
    "WEBA780101", "QIAN880109", "OOBM770101", "GEIM800109", "YUTK870104", "CHOP780101", "QIAN880115",
    "VELV850101", "KIMC930101", "AURR980119", "FUKS010104",
)  # fmt: skip
PHYSICOCHEMICAL_SCALES = (
    "JOND750101", "GRAR740102", "CHAM820101", "WOLR810101", "PONP800107", "KLEP840101", "FASG760101",
    "FASG760104", "FASG760105", "FASG760102", "FASG760103", "HUTJ700103", "HUTJ700101", "HUTJ700102",
)  # fmt: skip
Z_SCALES = ("z1", "z2", "z3", "z4", "z5")

_REPRESENTATIVE = read_table("aaindex", REPRESENTATIVE_SCALES).T
_PHYSICOCHEMICAL = read_table("aaindex", PHYSICOCHEMICAL_SCALES).T
_Z = read_table("zscales", Z_SCALES).T


@encoding("AAI", columns=per_position(REPRESENTATIVE_SCALES))
def representative_scales(sites: SiteBatch) -> Features:
    """Twenty-five scales that stand for the whole of AAindex."""
    return Lookup(sites.windows, _REPRESENTATIVE)


@encoding("AAINDEX", columns=per_position(PHYSICOCHEMICAL_SCALES, centre=False))
def physicochemical_scales(sites: SiteBatch) -> Features:
    """Fourteen properties from AAindex, from hydrophobicity to absolute entropy."""
    return Lookup(sites.flanks, _PHYSICOCHEMICAL)


@encoding("Zscale", columns=per_position(Z_SCALES))
def z_scales(sites: SiteBatch) -> Features:
    """Sandberg's five principal properties."""
    return Lookup(sites.windows, _Z)


@encoding("BLOS", columns=per_position(AMINO_ACIDS))
def substitution_scores(sites: SiteBatch) -> Features:
    """The residue's row of BLOSUM62."""
    return Lookup(sites.windows, BLOSUM62)
