"""Many sequences packed end to end."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Bytes, Flags, Indices, kernel
from lysite.sequences.alphabet import codes_of, to_letters


@dataclass(frozen=True, eq=False)
class Proteins:
    """Protein `i` is `letters[offsets[i]:offsets[i + 1]]`, in upper-case ASCII.

    >>> proteins = Proteins.pack(["MK", "AKR"])
    >>> len(proteins), proteins[1], proteins.lengths.tolist()
    (2, 'AKR', [2, 3])
    """

    letters: Bytes
    offsets: Indices

    @classmethod
    def pack(cls, sequences: Sequence[str]) -> "Proteins":
        offsets = np.cumsum([0, *map(len, sequences)], dtype=np.int64)
        return cls(to_letters("".join(sequences)), offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, index: int) -> str:
        return self.letters[self.offsets[index] : self.offsets[index + 1]].tobytes().decode("ascii")

    @cached_property
    def codes(self) -> Bytes:
        return codes_of(self.letters)

    @cached_property
    def lengths(self) -> Indices:
        return np.diff(self.offsets)

    @cached_property
    def lysines(self) -> Indices:
        """Where each K is in `letters`."""
        is_lysine = self.letters == ord("K")
        places = np.empty(np.count_nonzero(is_lysine) + 1, np.int64)
        _list_places(is_lysine, places)
        return places[:-1]

    def sequences(self) -> list[str]:
        return [self[index] for index in range(len(self))]

    def between(self, first: int, stop: int) -> "Proteins":
        if (first, stop) == (0, len(self)):
            return self  # with what is already known of it
        offsets = self.offsets[first : stop + 1]
        return Proteins(self.letters[offsets[0] : offsets[-1]], offsets - offsets[0])

    @cached_property
    def fingerprints(self) -> NDArray[np.uint64]:
        """The first 64 bits of each sequence's SHA-256. Bundles store these, so they cannot change."""
        letters, bounds = self.letters.data, self.offsets.tolist()
        digests = (hashlib.sha256(letters[a:b]).digest()[:8] for a, b in pairwise(bounds))
        return np.frombuffer(b"".join(digests), "<u8")


@kernel
def _list_places(flags: Flags, places: Indices) -> None:
    """As `np.flatnonzero`, which takes three times as long where few flags are set."""
    count = np.uint64(0)
    for place, flag in enumerate(flags):
        places[count] = place  # kept only if flagged; a branch would often be mispredicted
        count += np.uint64(flag)
