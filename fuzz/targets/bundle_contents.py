"""A stranger's bundle with sound checksums: its manifest, and the arrays of every classifier and encoding.

The first byte picks a predictor of the stored sample, and each four that follow are one edit to it.
"""

import hashlib
import io
import json
import zipfile
from collections.abc import Iterator
from functools import cache
from random import Random
from typing import Any

import msgspec
import numpy as np

from lysite.formats.results import Report
from lysite.formats.text import open_input
from lysite.models.bundle import Bundle
from lysite.models.classifiers import KINDS
from lysite.models.store import ModelStore
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.predict import plan_prediction
from tests.support import ROOT
from tests.training.tiny import BlosumProfiles

_EDIT_BYTES, _MOST_EDITS = 4, 3
_FASTA = b">a\nMSEKAGLTDKVAERLLQGKSPEFDKYAGNRTTIWHK\n"
_NUMBERS = (0, 1, -1, 2, 3, 20, 255, 256, 2**31 - 1, -(2**31), 2**62, 1e-30, 3e38, -3e38, np.nan, np.inf)
_TYPES = ("?", "u1", "i1", "i4", "i8", "u8", "f2", "f4", "f8", ">f4", ">i8", "c8", "U3", "S3", "M8[s]")
_VALUES = (None, True, "", "AAC", "LOGO", "KNN", "PSSM", "Peptide", "Face", "QSO", [], {}, [0], *KINDS)
_INTEGERS = (0, 1, -1, 2, 3, 5, 7, 11, 31, 61, 63, 255, 2**31, 2**63)


@cache
def _sample() -> tuple[bytes, dict[str, Any]]:
    bundle = Bundle.open(ROOT / "tests/models/stored/format-1.lysite")
    parts = {part: bundle.arrays(part) for part in bundle.manifest.parts}
    return msgspec.json.encode(bundle.manifest), parts


def seeds() -> list[bytes]:
    return [bytes([number]) for number in range(len(json.loads(_sample()[0])["predictors"]))]


def mutate(data: bytes, random: Random) -> bytes:
    return random.randbytes(1 + _EDIT_BYTES * random.randint(1, 2))


def _places(node: Any) -> Iterator[tuple[Any, Any]]:
    """Each container with each of its keys, but only the first of a list of numbers."""
    keys = node if isinstance(node, dict) else range(len(node))
    for key in [key for key in keys if key not in ("parameters", "metrics")]:
        yield node, key
        if isinstance(node[key], dict | list):
            yield from _places(node[key])
        elif isinstance(node, list):
            return


def _changed(array: np.ndarray, random: Random) -> np.ndarray:
    with np.errstate(all="ignore"):
        if (way := random.random()) < 0.4 and array.size:
            array = array.copy()
            where = slice(None) if way < 0.15 else random.randrange(array.size)
            array.flat[where] = np.array(random.choice(_NUMBERS), float).astype(array.dtype)
            return array
        if way < 0.6 and array.dtype.kind in "buif":
            return array.astype(np.int8 if (kind := random.choice(_TYPES))[0] == "M" else kind).astype(kind)
    flat = array.ravel()
    shapes = [array.T, flat, flat[:0], flat[::-1], array[None], np.resize(flat, ()), np.tile(array, 2)]
    return random.choice([*shapes, array[1:], array[..., 1:], array[::2]] if array.ndim else shapes)


def _edit(predictor: list[Any], parts: dict[str, Any], random: Random) -> None:
    places = list(_places(predictor))
    named = [node[key] for node, key in places if isinstance(node[key], str) and node[key] in parts]
    if named and random.random() < 0.7:
        part = random.choice(named)
        arrays = parts[part] = dict(parts[part])
        if arrays and (array := arrays.pop(name := random.choice(sorted(arrays)))).size:
            arrays[name] = _changed(array, random)
    else:
        node, key = random.choice(places)
        is_part = node[key] in named
        node[key] = random.choice(named if is_part else _INTEGERS if type(node[key]) is int else _VALUES)


def edited_bundle(data: bytes) -> bytes:
    manifest, parts = json.loads(_sample()[0]), dict(_sample()[1])
    predictor = manifest["predictors"][sum(data[:1]) % len(manifest["predictors"])]
    pair = [predictor | {"feature_set": 0}, manifest["feature_sets"][predictor["feature_set"]]]
    for start in range(1, len(data), _EDIT_BYTES)[:_MOST_EDITS]:
        _edit(pair, parts, Random(data[start : start + _EDIT_BYTES]))
    files = {}
    for node, key in list(_places(pair)):
        if isinstance(node[key], str) and node[key] in parts:
            np.savez(part := io.BytesIO(), **parts[node[key]])
            node[key] = hashlib.sha256(part.getvalue()).hexdigest()
            files[node[key]] = part.getvalue()
    manifest |= {"predictors": pair[:1], "feature_sets": pair[1:], "parts": list(files)}
    with zipfile.ZipFile(bundle := io.BytesIO(), "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
        for name, content in files.items():
            archive.writestr(f"{name}.npz", content)
    return bundle.getvalue()


def check(data: bytes) -> None:
    store = ModelStore()
    model = store.add(Bundle(edited_bundle(data), "fuzzed")).info
    with open_input(_FASTA) as file:
        for work in plan_prediction(file, None, model, Options(model.species[0]), Limits(), Report()):
            rows = work.run(LocalAggregator.in_process(store, BlosumProfiles())).rows
            assert all(0 <= value <= 1 for value in [*rows["probability"], *rows["fpr"]])
