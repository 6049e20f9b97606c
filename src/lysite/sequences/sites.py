"""Batches of lysines, and the windows around them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Bytes, Indices, kernel
from lysite.sequences.alphabet import PADDING, codes_of
from lysite.sequences.proteins import Proteins

DEFAULT_WIDTH = 21


@dataclass(frozen=True, eq=False)
class SiteBatch:
    """Lysines of some proteins. Sites may come in any order.

    A window that came without its protein is held as a short sequence of its own, padding included,
    and `whole_proteins` is false.

    >>> sites = SiteBatch.lysines(Proteins.pack(["MKAK", "RK"]), width=3)
    >>> sites.protein.tolist(), sites.position.tolist(), sites.window_letters.tobytes()
    ([0, 0, 1], [1, 3, 1], b'MKAAK_RK_')
    """

    proteins: Proteins
    protein: Indices  # of each site, in `proteins`
    position: Indices  # 0-based, in its protein
    width: int = DEFAULT_WIDTH
    whole_proteins: bool = True
    profiles: NDArray[np.int8] | None = None  # 20 log-odds for each of `proteins.letters`

    @classmethod
    def lysines(cls, proteins: Proteins, width: int = DEFAULT_WIDTH) -> "SiteBatch":
        index = proteins.lysines
        protein = np.repeat(np.arange(len(proteins)), np.diff(np.searchsorted(index, proteins.offsets)))
        return cls(proteins, protein, index - proteins.offsets[protein], width)

    @classmethod
    def centres(cls, windows: Sequence[str], width: int = DEFAULT_WIDTH) -> "SiteBatch":
        """The middle residue of each window."""
        packed = Proteins.pack(windows)
        return cls(packed, np.arange(len(packed)), packed.lengths // 2, width, whole_proteins=False)

    def __len__(self) -> int:
        return len(self.protein)

    @cached_property
    def index(self) -> Indices:
        """Where each site is in `proteins.letters`."""
        return self.proteins.offsets[self.protein] + self.position

    @cached_property
    def window_letters(self) -> Bytes:
        """Sites by `width` ASCII letters, padded past the ends."""
        windows = np.full((len(self), self.width), ord(PADDING), np.uint8)
        _fill_windows(self.proteins.letters, self.proteins.offsets, self.protein, self.position, windows)
        return windows

    @cached_property
    def windows(self) -> Bytes:
        """Sites by `width` residue codes."""
        return codes_of(self.window_letters)

    @property
    def flanks(self) -> Bytes:
        """The windows without their central lysine."""
        return np.delete(self.windows, self.width // 2, axis=1)

    def with_width(self, width: int) -> "SiteBatch":
        return self if width == self.width else replace(self, width=width)

    def take(self, rows: NDArray[np.integer] | NDArray[np.bool_] | slice) -> "SiteBatch":
        return replace(self, protein=self.protein[rows], position=self.position[rows])

    def split(self, size: int) -> Iterator["SiteBatch"]:
        """Batches of at most `size` sites, each with just the run of proteins that it needs."""
        offsets = self.proteins.offsets
        for start in range(0, len(self), size):
            part = self.take(slice(start, start + size))
            first, stop = int(part.protein.min()), int(part.protein.max()) + 1
            yield replace(
                part,
                proteins=self.proteins.between(first, stop),
                protein=part.protein - first,
                profiles=None if self.profiles is None else self.profiles[offsets[first] : offsets[stop]],
            )

    def window_fingerprints(self) -> NDArray[np.uint64]:
        """64-bit FNV-1a of each window's codes. Bundles store these, so they cannot change."""
        hashes = np.full(len(self), 0xCBF29CE484222325, np.uint64)
        for column in self.windows.T:
            hashes = (hashes ^ column) * np.uint64(0x100000001B3)
        return hashes


@kernel
def _fill_windows(letters: Bytes, offsets: Indices, protein: Indices, position: Indices, out: Bytes) -> None:
    width = out.shape[1]
    for site in range(len(protein)):
        start, stop = offsets[protein[site]], offsets[protein[site] + 1]
        first = start + position[site] - width // 2
        for residue in range(max(first, start), min(first + width, stop)):
            out[site, residue - first] = letters[residue]
