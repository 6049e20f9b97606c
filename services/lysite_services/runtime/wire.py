"""Arrays, sites and profiles as messages, and back.

Kernels do not check their indices, so whatever is unpacked here is checked here.
"""

import math
import string
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lysite.arrays import Flags, Matrix
from lysite.errors import InputError
from lysite.evolution.source import Profile
from lysite.pipeline.stages import MOST_SITES
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.v1 import internal_pb2 as pb

FLOATS = (np.float32, np.float64)
LARGEST_MESSAGE = 1100 << 20  # a bundle of the largest size, beside a batch

_DTYPES: dict[pb.PackedType.ValueType, np.dtype[Any]] = {
    pb.PACKED_TYPE_BOOL: np.dtype("?"),
    pb.PACKED_TYPE_UINT8: np.dtype("u1"),
    pb.PACKED_TYPE_INT8: np.dtype("i1"),
    pb.PACKED_TYPE_INT64: np.dtype("<i8"),
    pb.PACKED_TYPE_FLOAT32: np.dtype("<f4"),
    pb.PACKED_TYPE_FLOAT64: np.dtype("<f8"),
}
_TYPES = {dtype: packed for packed, dtype in _DTYPES.items()}
_LETTERS = f"{string.ascii_uppercase}*_".encode()
_LENGTH_DELIMITED = 2  # protobuf's wire type for bytes and messages


def require(condition: object, fault: str) -> None:
    if not condition:
        raise InputError(f"A message between services is malformed: {fault}.")


def pack_array(array: NDArray[Any], message: pb.PackedArray) -> None:
    """Fills the field in place: a message that is passed to a constructor gets copied."""
    message.type = _TYPES[array.dtype]
    message.shape[:] = array.shape
    message.data = array.tobytes("F")


class WithFeatures(NamedTuple):
    """Stands in for a message with its `features` filled in. Their bytes are copied once, not four times.

    That saves little time, but the copies would add a third to the memory of a busy aggregator.
    """

    message: Any
    features: Matrix

    @property
    def model(self) -> Any:
        return self.message.model

    def SerializeToString(self) -> bytes:
        """Fields may be joined on to a serialised message, as if they had been in it."""
        columns = np.ascontiguousarray(self.features.T)
        array = pb.PackedArray(type=_TYPES[columns.dtype], shape=self.features.shape)
        head = array.SerializeToString() + _field_opening(array, "data", columns.nbytes)
        opening = _field_opening(self.message, "features", len(head) + columns.nbytes)
        return b"".join([self.message.SerializeToString(), opening, head, columns.data])


def serialise(message: Any) -> bytes:
    """A message, or what stands in for one."""
    return bytes(message.SerializeToString())


def _field_opening(message: Any, field: str, size: int) -> bytes:
    """Its tag and its size, each as a varint: seven bits a byte, the lowest first."""
    opening = bytearray()
    for number in (message.DESCRIPTOR.fields_by_name[field].number << 3 | _LENGTH_DELIMITED, size):
        while number > 0x7F:
            opening.append(number & 0x7F | 0x80)
            number >>= 7
        opening.append(number)
    return bytes(opening)


def unpack_array(message: pb.PackedArray, dtypes: Collection[type], *shape: int | None) -> NDArray[Any]:
    """A read-only view of the message's bytes. None in `shape` allows any length."""
    require(message.type in _DTYPES and _DTYPES[message.type].type in dtypes, "an array has the wrong type")
    dtype, found, data = _DTYPES[message.type], tuple(message.shape), message.data
    require(
        len(found) == len(shape) and all(wanted in (None, found[axis]) for axis, wanted in enumerate(shape)),
        "an array has the wrong shape",
    )
    require(math.prod(found) * dtype.itemsize == len(data), "an array's bytes do not fill its shape")
    array = np.frombuffer(data, dtype).reshape(found, order="F")
    require(dtype.kind != "f" or np.isfinite(array).all(), "a number is not finite")
    return array


def unpack_flags(message: pb.PackedArray, *shape: int) -> Flags:
    flags: Flags = unpack_array(message, [np.bool_], *shape).view(np.uint8) != 0
    return flags


def unpack_features(message: pb.PackedArray, sites: int | None = None) -> Matrix:
    features = unpack_array(message, (np.uint8, np.float32), sites, None)
    _require_batch(len(features))
    return features


def pack_proteins(proteins: Proteins, message: pb.PackedProteins) -> None:
    message.letters = proteins.letters.tobytes()
    pack_array(proteins.offsets, message.offsets)


def unpack_proteins(message: pb.PackedProteins) -> Proteins:
    letters, offsets = message.letters, _unpack_indices(message.offsets)
    require(not letters.translate(None, _LETTERS), "a sequence holds something other than capital letters")
    require(
        len(offsets)
        and offsets[0] == 0
        and offsets[-1] == len(letters)
        and (offsets[:-1] <= offsets[1:]).all(),
        "the offsets do not divide the letters",
    )
    return Proteins(np.frombuffer(bytearray(letters), np.uint8), offsets)


def pack_sites(sites: SiteBatch, message: pb.PackedSites) -> None:
    """Without the window's width, which the model decides."""
    pack_proteins(sites.proteins, message.proteins)
    pack_array(sites.protein.astype(np.int64, copy=False), message.protein)
    pack_array(sites.position.astype(np.int64, copy=False), message.position)
    message.whole_proteins = sites.whole_proteins


def unpack_sites(message: pb.PackedSites) -> SiteBatch:
    proteins = unpack_proteins(message.proteins)
    protein = _unpack_indices(message.protein)
    position = _unpack_indices(message.position, len(protein))
    _require_batch(len(protein))
    require(protein.min() >= 0 and protein.max() < len(proteins), "a site's protein is not in the batch")
    require(
        position.min() >= 0 and (position < proteins.lengths[protein]).all(), "a site is outside its protein"
    )
    sites = SiteBatch(proteins, protein, position, whole_proteins=message.whole_proteins)
    require((proteins.letters[sites.index] == ord("K")).all(), "a site is not a lysine")
    return sites


def pack_profiles(profiles: Sequence[Profile], message: pb.PackedProfiles) -> None:
    no_rows = np.empty((0, len(AMINO_ACIDS)), np.int8)
    pack_array(np.concatenate([no_rows, *(profile.scores for profile in profiles)]), message.scores)
    pack_array(np.array([profile.has_homologue for profile in profiles], bool), message.has_homologue)


def unpack_profiles(message: pb.PackedProfiles, proteins: Proteins) -> list[Profile]:
    scores = unpack_array(message.scores, [np.int8], len(proteins.letters), len(AMINO_ACIDS)).copy("C")
    flags = unpack_flags(message.has_homologue, len(proteins)).tolist()
    bounds = proteins.offsets
    return [Profile(scores[bounds[index] : bounds[index + 1]], flag) for index, flag in enumerate(flags)]


def _unpack_indices(message: pb.PackedArray, length: int | None = None) -> NDArray[np.int64]:
    # Copied because numba compiles a second version of a kernel for read-only arrays.
    return unpack_array(message, [np.int64], length).copy()


def _require_batch(sites: int) -> None:
    require(0 < sites <= MOST_SITES, f"a batch must have between 1 and {MOST_SITES:,} sites")
