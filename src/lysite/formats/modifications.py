"""Lysine modifications, under the names, accessions and masses that search engines and standards use."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from lysite.tasks import modification_key

AMBIGUOUS = " or "  # joins the keys of a label that fits several modifications

_LYSINE_MASS = 128.094963
_MASS_ERROR = 0.005


class Chemistry(NamedTuple):
    mass: float
    unimod: int | None = None
    psi_mod: tuple[str, str] | None = None  # accession and name


ACYLATIONS = {
    "acetylation": Chemistry(42.010565, 1, ("MOD:00064", "N6-acetyl-L-lysine")),
    "malonylation": Chemistry(86.000394, 747, ("MOD:01893", "N6-malonyl-L-lysine")),
    "succinylation": Chemistry(100.016044, 64, ("MOD:01819", "N6-succinyl-L-lysine")),
    "formylation": Chemistry(27.994915, 122),
    "propionylation": Chemistry(56.026215, 58),
    "crotonylation": Chemistry(68.026215, 1363),
    "butyrylation": Chemistry(70.041865, 1289),
    "lactylation": Chemistry(72.021129, 2114),
    "2_hydroxyisobutyrylation": Chemistry(86.036779, 1849),
    "glutarylation": Chemistry(114.031694),
}
OTHER_MODIFICATIONS = {
    "methylation": Chemistry(14.015650, 34),
    "dimethylation": Chemistry(28.031300, 36),
    "trimethylation": Chemistry(42.046950, 37),
    "carbamylation": Chemistry(43.005814, 5),
    "phosphorylation": Chemistry(79.966331, 21),
    "ubiquitination": Chemistry(114.042927, 121),
}
_KNOWN = ACYLATIONS | OTHER_MODIFICATIONS
_BY_ACCESSION = {
    **{f"unimod:{found.unimod}": key for key, found in _KNOWN.items() if found.unimod},
    **{found.psi_mod[0].lower(): key for key, found in _KNOWN.items() if found.psi_mod},
    "mod:00394": "acetylation",  # of any residue, as mzTab writers have it
}
_SYNONYMS = {
    **dict.fromkeys(("gg", "glygly", "gl", "ubiquitylation"), "ubiquitination"),
    **dict.fromkeys(("phospho", "ph"), "phosphorylation"),
    "su": f"succinylation{AMBIGUOUS}sumoylation",
    "ma": f"malonylation{AMBIGUOUS}maleimide",
    "ack": "acetylation",
    "hydroxyisobutyrylation": "2_hydroxyisobutyrylation",
}
_MASS = re.compile(r"(?:chemmod:|obs:|[um]:)?([+-]?)(\d{1,5}(?:\.(\d*))?)")
_TERMINUS = r"(?:protein |peptide |any )?n[- _]?term[a-z]*"
_K_OR_TERMINUS = re.compile(rf"\bk ?[/,&] ?{_TERMINUS}|{_TERMINUS} ?[/,&] ?k\b")
_DECORATION = re.compile(
    r"^[um]:|\([a-z]{1,4}\)$|\b(?:n6|n-?epsilon|l-lysine|lysine|lys|k)\b|(?<=yl)(?:lysine|k)$"
)


@lru_cache(maxsize=4096)
def identify(label: str) -> str | None:
    """The key of the modification that a label puts on a lysine's side chain, or None if it puts none.

    >>> [identify(label) for label in ("Acetyl (K)", "UniMod:747", "+42.047", "Acetyl (Protein N-term)")]
    ['acetylation', 'malonylation', 'trimethylation', None]
    >>> identify("170"), identify("Acetyl (K/N-term)"), identify("Succinyl (Protein N-term, K)")
    ('acetylation or trimethylation', 'acetylation', 'succinylation')
    """
    text = _K_OR_TERMINUS.sub("k", unicodedata.normalize("NFKC", label).lower().strip())
    if re.search(r"[nc][- _]?term", text):
        return None
    # ProForma lists synonyms with "|", and ends with "#" and a group's name.
    keys = [_identify_one(part.partition("#")[0].strip()) for part in text.split("|")]
    return next((key for key in keys if key in _KNOWN), keys[0])


def _identify_one(text: str) -> str | None:
    if text in _BY_ACCESSION:
        return _BY_ACCESSION[text]
    if mass := _MASS.fullmatch(text):
        shift = float(mass[1] + mass[2])
        if not mass[1] and shift <= 1:  # a localisation probability, as in K(0.98)
            return f"acetylation{AMBIGUOUS}another modification"
        error = max(_MASS_ERROR, 0.5 * 10 ** -len(mass[3] or ""))
        shifts = [shift] if mass[1] else [shift, shift - _LYSINE_MASS]
        fits = [key for key, known in _KNOWN.items() if any(abs(known.mass - s) <= error for s in shifts)]
        return AMBIGUOUS.join(fits) or text
    name = _DECORATION.sub("", text.replace("_", " "))
    if not re.search("[a-z0-9]", name):
        return text or None
    key = re.sub("(?<=yl)(?:ated)?$", "ation", modification_key(name))
    return _SYNONYMS.get(key, key)
