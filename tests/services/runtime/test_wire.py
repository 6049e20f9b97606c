import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from lysite.errors import InputError
from lysite.evolution.source import Profile
from lysite.pipeline.stages import MOST_SITES
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.v1 import internal_pb2 as pb
from lysite_services.runtime import wire


def packed(array):
    message = pb.PackedArray()
    wire.pack_array(np.asarray(array), message)
    return message


def packed_sites(sites):
    message = pb.PackedSites()
    wire.pack_sites(sites, message)
    return pb.PackedSites.FromString(message.SerializeToString())


@given(
    st.sampled_from([np.uint8, np.int8, np.int64, np.float32, np.float64]).flatmap(
        lambda dtype: arrays.arrays(
            dtype,
            arrays.array_shapes(max_dims=2, min_side=0),
            elements={"allow_nan": False, "allow_infinity": False},
        )
    )
)
def test_arrays_arrive_unchanged_with_each_column_contiguous(array):
    found = wire.unpack_array(packed(array), [array.dtype.type], *array.shape)
    assert found.dtype == array.dtype
    assert found.flags.f_contiguous
    assert np.array_equal(found, array)


@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
@pytest.mark.parametrize("shape", [(1, 1), (127, 1), (16, 8), (1, 300), (MOST_SITES, 129)])
@pytest.mark.parametrize("order", "CF")
def test_features_joined_on_to_a_message_give_the_bytes_that_protobuf_would(dtype, shape, order):
    features = np.asarray(np.random.default_rng(0).integers(256, size=shape), dtype, order=order)
    request = pb.ClassifierServiceScoreRequest(model={"reference": "abc"}, members=[{"member": 2}])
    for message in (request, pb.WindowingServiceEncodeResponse()):
        joined = wire.serialise(wire.WithFeatures(message, features))
        wire.pack_array(features, message.features)
        assert joined == message.SerializeToString()


@given(st.lists(st.text("ACKRX*", max_size=30), max_size=5))
def test_sites_arrive_unchanged(sequences):
    sites = SiteBatch.lysines(Proteins.pack([*sequences, "MK"]))
    found = wire.unpack_sites(packed_sites(sites))
    assert found.proteins.sequences() == [*sequences, "MK"]
    assert np.array_equal(found.window_letters, sites.window_letters)
    assert found.whole_proteins


def test_windows_stay_windows():
    assert not wire.unpack_sites(packed_sites(SiteBatch.centres(["__AKCDE"]))).whole_proteins


@pytest.mark.parametrize(
    ("field", "values", "fault"),
    [
        ("protein", [0, 2], "not in the batch"),
        ("protein", [-1, 1], "not in the batch"),
        ("protein", [0.0, 1.0], "wrong type"),
        ("protein", [[0, 1]], "wrong shape"),
        ("position", [3, 1], "outside its protein"),
        ("position", [1, -1], "outside its protein"),
        ("position", [2, 1], "not a lysine"),
        ("position", [1], "wrong shape"),
        ("offsets", [1, 3, 5], "offsets"),
        ("offsets", [0, 3, 6], "offsets"),
        ("offsets", [0, 9, 5], "offsets"),
        ("offsets", [0, 2**63 - 1, -9, 5], "offsets"),
        ("offsets", np.empty(0, np.int64), "offsets"),
    ],
)
def test_indices_that_would_leave_an_array_are_refused(field, values, fault):
    message = packed_sites(SiteBatch.lysines(Proteins.pack(["MKA", "RK"])))
    getattr(message.proteins if field == "offsets" else message, field).CopyFrom(packed(values))
    with pytest.raises(InputError, match=fault):
        wire.unpack_sites(message)


@pytest.mark.parametrize("letters", [b"MK\xff", b"MKa", b"MK\n"])
def test_only_residues_are_accepted(letters):
    message = packed_sites(SiteBatch.lysines(Proteins.pack(["MKA"])))
    message.proteins.letters = letters
    with pytest.raises(InputError, match="capital letters"):
        wire.unpack_sites(message)


@pytest.mark.parametrize("count", [0, MOST_SITES + 1])
def test_a_batch_is_bounded(count):
    with pytest.raises(InputError, match="between 1 and"):
        wire.unpack_sites(packed_sites(SiteBatch.lysines(Proteins.pack(["K" * count]))))
    with pytest.raises(InputError, match="between 1 and"):
        wire.unpack_features(packed(np.zeros((count, 2), np.uint8)))


@pytest.mark.parametrize(
    ("message", "fault"),
    [
        (pb.PackedArray(), "wrong type"),
        (pb.PackedArray(type=99, shape=[1, 1], data=b"x"), "wrong type"),
        (pb.PackedArray(type=pb.PACKED_TYPE_UINT8, shape=[2, 2], data=b"xxx"), "do not fill"),
        (packed(np.array([[np.nan]], np.float32)), "not finite"),
    ],
)
def test_malformed_features_are_refused(message, fault):
    with pytest.raises(InputError, match=fault):
        wire.unpack_features(message)


@pytest.mark.parametrize("sequences", [[], ["MK", "AKR"]])
def test_profiles_arrive_unchanged(sequences):
    rng = np.random.default_rng(0)
    profiles = [Profile(rng.integers(-9, 9, (len(s), 20), np.int8), len(s) > 2) for s in sequences]
    message = pb.PackedProfiles()
    wire.pack_profiles(profiles, message)
    found = wire.unpack_profiles(message, Proteins.pack(sequences))
    assert [(p.scores.tolist(), p.has_homologue) for p in found] == [
        (p.scores.tolist(), p.has_homologue) for p in profiles
    ]
