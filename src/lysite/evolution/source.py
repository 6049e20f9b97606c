"""What the rest of lysite knows of profiles, wherever they come from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Flags
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.sites import SiteBatch


class Profile(NamedTuple):
    scores: NDArray[np.int8]  # residues by 20 log-odds, columns in the order of AMINO_ACIDS
    has_homologue: bool  # if not, the scores are BLOSUM62 rows


class SearchSetup(msgspec.Struct, frozen=True):
    """What a set of profiles was searched against, and how."""

    database: str  # its name, for people; never a path
    checksum: str  # of its content
    sequences: int
    blast_version: str
    flags: str


class ProfileSource(Protocol):
    @property
    def setup(self) -> SearchSetup | None:
        """None for ready-made files that do not say where they came from."""

    def profiles(self, sequences: Sequence[str]) -> list[Profile]: ...

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        """How many searches `profiles` would have to start."""


def describe_protein(sequence: str) -> str:
    """For messages: a source of profiles knows proteins only by their sequences."""
    return f"the protein of {len(sequence):,} residues that starts {sequence[:15]}"


def attach_profiles(sites: SiteBatch, source: ProfileSource) -> tuple[SiteBatch, Flags]:
    """The sites with their proteins' profiles, and whether each site's protein has no homologue."""
    proteins = sites.proteins
    scores = np.zeros((len(proteins.letters), len(AMINO_ACIDS)), np.int8)
    no_homologue = np.zeros(len(proteins), bool)
    needed = np.unique(sites.protein).tolist()
    for index, profile in zip(needed, source.profiles([proteins[index] for index in needed]), strict=True):
        scores[proteins.offsets[index] : proteins.offsets[index + 1]] = profile.scores
        no_homologue[index] = not profile.has_homologue
    return replace(sites, profiles=scores), no_homologue[sites.protein]
