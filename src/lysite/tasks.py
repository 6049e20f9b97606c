"""Species and modifications, under the names that users and databases give them."""

import re
from functools import lru_cache
from typing import NamedTuple

from lysite.errors import UsageError


class Task(NamedTuple):
    """A modification in a species."""

    modification: str
    species: str

    def __str__(self) -> str:
        return f"{self.modification} in {self.species}"


class Species(NamedTuple):
    scientific_name: str
    taxa: tuple[int, ...]  # NCBI ids: the species first, then its common strains
    synonyms: tuple[str, ...] = ()


SPECIES = {
    "ecoli": Species("Escherichia coli", (562, 83333, 511145, 316407, 83334, 199310, 469008, 511693)),
    "bsubtilis": Species("Bacillus subtilis", (1423, 224308, 135461)),
    "cglutamicum": Species("Corynebacterium glutamicum", (1718, 196627, 340322)),
    "gkaustophilus": Species("Geobacillus kaustophilus", (1462, 235909)),
    "mtuberculosis": Species("Mycobacterium tuberculosis", (1773, 83332, 83331, 419947)),
    "styphimurium": Species(
        "Salmonella typhimurium",
        (90371, 99287, 588858, 216597),
        (
            "Salmonella enterica subsp. enterica serovar Typhimurium",
            "Salmonella enterica serovar Typhimurium",
        ),
    ),
    "human": Species("Homo sapiens", (9606,)),
    "mouse": Species("Mus musculus", (10090,)),
}

_MODIFICATION_SYNONYMS = {
    "acetylation": ("acetyl", "ac", "kac", "kace"),
    "malonylation": ("malonyl", "mal", "kmal"),
    "succinylation": ("succinyl", "suc", "succ", "ksuc", "ksucc"),
}


def _words(name: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", name.lower())


@lru_cache(maxsize=4096)
def species_key(name: str) -> str:
    """The name that models use for a species. A strain counts as its species.

    >>> [species_key(name) for name in ("E. coli", "Escherichia coli (strain K12)", "9606", "Bos taurus")]
    ['ecoli', 'ecoli', 'human', 'bos_taurus']
    """
    # pandas writes taxon ids as 9606.0 in a column with gaps.
    words = _words(re.sub(r"^(\d+)\.0$", r"\1", name.partition("(")[0]))
    if not words:
        raise UsageError(f"{name!r} is not a species name.")
    if any(word.endswith(("virus", "phage")) for word in words):
        return "_".join(words)  # named after a host, but not a strain of it
    for key, species in SPECIES.items():
        genus, epithet = _words(species.scientific_name)
        long_names = [[genus, epithet], [genus[0], epithet], *map(_words, species.synonyms)]
        if "".join(words) in (key, *map(str, species.taxa)):
            return key
        if any(words[: len(long_name)] == long_name for long_name in long_names):
            return key
    return "_".join(words)


def modification_key(name: str) -> str:
    """The name that models use for a modification.

    >>> modification_key("Acetyl"), modification_key("Crotonylation")
    ('acetylation', 'crotonylation')
    """
    key = "_".join(_words(name))
    if not key:
        raise UsageError(f"{name!r} is not a modification name.")
    return next((known for known, synonyms in _MODIFICATION_SYNONYMS.items() if key in synonyms), key)
