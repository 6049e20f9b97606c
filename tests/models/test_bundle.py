import io
import json
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lysite
from lysite.errors import BundleError, NotFoundError, UsageError
from lysite.models.bundle import Bundle, _sha256
from lysite.models.model import Model
from lysite.models.store import ModelStore
from tests.bundles import TRAINED_ON, tiny_bundle


@pytest.fixture(scope="module")
def bundle():
    return tiny_bundle()


def edited(bundle, change, extra=None):
    archive = zipfile.ZipFile(io.BytesIO(bundle.data))
    files = {name: archive.read(name) for name in archive.namelist()} | (extra or {})
    manifest = json.loads(files["manifest.json"])
    change(manifest)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as copy:
        for name, data in (files | {"manifest.json": json.dumps(manifest)}).items():
            copy.writestr(name, data)
    return buffer.getvalue()


def test_the_hash_follows_the_content_alone(bundle):
    assert tiny_bundle("renamed").data == bundle.data
    assert tiny_bundle(seed=1).hash != bundle.hash


@given(place=st.floats(0, 1, exclude_max=True))
def test_a_changed_byte_is_refused_or_changes_nothing(bundle, place):
    data = bytearray(bundle.data)
    data[int(place * len(data))] ^= 0x10
    try:
        assert Bundle(bytes(data), "changed").hash == bundle.hash
    except BundleError as error:
        assert "damaged" in str(error)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda manifest: manifest.update(format=2), "upgrade lysite"),
        (lambda manifest: manifest["predictors"][0]["members"][0].update(kind="os"), "upgrade lysite"),
        (lambda manifest: manifest["predictors"][0]["members"][0].update(columns=[21]), "column"),
        (lambda manifest: manifest["predictors"][0]["members"][0].update(columns=[0]), "damaged"),
        (lambda manifest: manifest["predictors"][0].update(feature_set=4), "damaged"),
        (lambda manifest: manifest["feature_sets"][0]["blocks"][0].update(columns=[-1]), "column"),
        (lambda manifest: manifest.update(parts=[]), "does not list"),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused(bundle, change, message, tmp_path):
    path = tmp_path / "edited.lysite"
    path.write_bytes(edited(bundle, change))
    with pytest.raises(BundleError, match=message):
        lysite.predict("MAKLEG", "ecoli", model=path)


def with_part(bundle, name, content):
    """The bundle with other content for one of its parts, under a sound checksum."""
    part = _sha256(content)

    def use_it(manifest):
        manifest["parts"].append(part)
        predictor, block = manifest["predictors"][0], manifest["feature_sets"][0]["blocks"][0]
        (block if name == "scaling" else predictor)[name] = part

    return edited(bundle, use_it, {f"{part}.npz": content})


def packed(**arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


LINE, NO_HASHES = np.array([0.0, 1.0]), np.empty(0, np.uint64)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("name", "arrays"),
    [
        ("calibration", {"raw": LINE, "probability": LINE * 2, "negatives": LINE}),
        ("calibration", {"raw": LINE * np.nan, "probability": LINE, "negatives": LINE}),
        ("calibration", {"raw": LINE, "probability": LINE, "negatives": LINE[::-1]}),
        ("calibration", {"raw": LINE.astype(str), "probability": LINE, "negatives": LINE}),
        ("trained_on", {"proteins": np.uint64(7), "windows": NO_HASHES}),
        ("trained_on", {"proteins": np.array(["a"]), "windows": NO_HASHES}),
        ("scaling", {"low": np.zeros(21), "span": np.zeros(21)}),
        ("scaling", {"low": np.zeros(21, complex), "span": np.ones(21)}),
        ("scaling", {"low": np.full(21, -1e38), "span": np.full(21, 1e-30)}),
    ],
)
def test_arrays_that_could_give_nonsense_are_refused(bundle, name, arrays, tmp_path):
    path = tmp_path / "edited.lysite"
    path.write_bytes(with_part(bundle, name, packed(**arrays)))
    with pytest.raises(BundleError, match="damaged"):
        lysite.predict("MAKLEG", "ecoli", model=path)


def test_an_array_with_a_broken_header_is_refused(bundle):
    with zipfile.ZipFile(part := io.BytesIO(), "w") as archive:
        archive.writestr("raw.npy", b"\x93NUMPY\x01\x00\x03\x00{(\n")
    model = Model(Bundle(with_part(bundle, "calibration", part.getvalue()), "stranger"))
    with pytest.raises(BundleError, match="damaged"):
        model.calibration(0)


def test_pickled_arrays_are_never_loaded(bundle):
    model = Model(Bundle(with_part(bundle, "calibration", packed(raw=np.array([print], object))), "stranger"))
    with pytest.raises(BundleError, match="Object arrays"):
        model.calibration(0)


def test_in_training_marks_the_very_sequence(bundle, tmp_path):
    bundle.save(tmp_path / "tiny.lysite")
    rows = lysite.predict(
        {"same": TRAINED_ON, "longer": TRAINED_ON + "A"}, "ecoli", model=tmp_path / "tiny.lysite"
    )
    assert set(rows.select("protein", "in_training").rows()) == {("same", True), ("longer", False)}
    windows = [rows["window"][0], "A" * 10 + "K" + "L" * 10]
    found = lysite.predict(windows, "ecoli", model=tmp_path / "tiny.lysite", windows=True)
    assert found["in_training"].to_list() == [True, False]


def test_a_replaced_model_stays_available_by_hash(bundle, tmp_path):
    store = ModelStore(tmp_path)
    store.install(bundle, "mine")
    assert store.get("mine").bundle.hash == bundle.hash
    newer = tiny_bundle(seed=1)
    with pytest.raises(UsageError, match="--replace"):
        store.install(newer, "mine")
    store.install(newer, "mine", replace=True)
    assert store.get("mine").bundle.hash == newer.hash
    assert store.get(bundle.hash).bundle.data == bundle.data


def test_a_name_never_reaches_a_path(bundle, tmp_path):
    bundle.save(tmp_path / "outside.lysite")
    store = ModelStore(tmp_path / "models")
    for reference in ("../outside", str(tmp_path / "outside.lysite")):
        with pytest.raises(NotFoundError):
            store.get(reference)
    for name in ("../outside", "default"):
        with pytest.raises(UsageError):
            store.install(bundle, name)
