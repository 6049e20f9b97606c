"""The packed arrays between services. The first byte says which message follows."""

from dataclasses import replace
from random import Random

import numpy as np
from google.protobuf.message import DecodeError

from lysite.evolution.pssm import without_homologue
from lysite.features.feature_set import FeatureSet
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.v1 import internal_pb2 as pb
from lysite_services.runtime import wire

_SEQUENCES = ["MKAK", "KR"]
_PROTEINS = Proteins.pack(_SEQUENCES)
_MESSAGES = (pb.PackedSites, pb.PackedArray, pb.PackedProfiles)
_ENCODINGS = FeatureSet.of(["AAC", "Residues", "Cuts", "Peptide", "Protein", "Place", "Rivals"], 33)


def seeds() -> list[bytes]:
    sites, features, profiles = messages = [kind() for kind in _MESSAGES]
    wire.pack_sites(SiteBatch.lysines(_PROTEINS), sites)
    wire.pack_array(np.ones((2, 3), np.float32), features)
    wire.pack_profiles([without_homologue(sequence).profile for sequence in _SEQUENCES], profiles)
    return [bytes([kind]) + message.SerializeToString() for kind, message in enumerate(messages)]


def mutate(data: bytes, random: Random) -> bytes:
    """Changes one byte, which keeps the lengths that protobuf checks."""
    changed = bytearray(data or b"\0")
    changed[random.randrange(len(changed))] = random.choice([0, 1, 2, 3, 4, 6, 127, 128, 255, *b"K*_XP"])
    return bytes(changed)


def check(data: bytes) -> None:
    try:
        message = _MESSAGES[sum(data[:1]) % len(_MESSAGES)].FromString(data[1:])
    except DecodeError:
        return  # gRPC refuses it before lysite sees it
    if isinstance(message, pb.PackedSites):
        _ENCODINGS.compute(replace(wire.unpack_sites(message), whole_proteins=True))
    elif isinstance(message, pb.PackedArray):
        wire.unpack_features(message)
    else:
        wire.unpack_profiles(message, _PROTEINS)
