"""The bundle file: a ZIP of `manifest.json` and `.npz` parts, each named by its SHA-256.

Nothing in it is code. The manifest names every part, so its own hash covers the whole model.
"""

import hashlib
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
import numpy as np

from lysite.arrays import Arrays
from lysite.errors import BundleError, LysiteError, NotFoundError
from lysite.features.feature_set import FeatureSet
from lysite.files import whole_file
from lysite.models.manifest import (
    FORMAT_VERSION,
    BlockSpec,
    FeatureSetSpec,
    Manifest,
    Part,
    PredictorSpec,
    Provenance,
)

SUFFIX = ".lysite"
_MANIFEST = "manifest.json"
_LARGEST_UNPACKED = 1 << 30


class _Version(msgspec.Struct):
    format: int


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _open_archive(data: bytes) -> zipfile.ZipFile:
    archive = zipfile.ZipFile(io.BytesIO(data))
    if sum(entry.file_size for entry in archive.infolist()) > _LARGEST_UNPACKED:
        raise ValueError("it unpacks to more than 1 GiB")
    return archive


class Bundle:
    """A verified bundle, held in memory. Parts are unpacked on demand."""

    def __init__(self, data: bytes, name: str) -> None:
        self.data = data
        self.name = name
        with self.reading():
            self._archive = _open_archive(data)
            text = self._archive.read(_MANIFEST)
            version = msgspec.json.decode(text, type=_Version).format
            if version > FORMAT_VERSION:
                raise BundleError(f"The bundle {name} has format {version}; upgrade lysite to open it.")
            self.manifest = msgspec.json.decode(text, type=Manifest)
            self.hash = _sha256(text)
            for part in self.manifest.parts:
                if _sha256(self._archive.read(f"{part}.npz")) != part:
                    raise ValueError("a part does not match its checksum")

    @classmethod
    def open(cls, path: Path) -> "Bundle":
        try:
            return cls(path.read_bytes(), path.name.removesuffix(SUFFIX))
        except OSError as error:
            raise NotFoundError(f"Cannot read the bundle {path}: {error.strerror}.") from error

    def save(self, path: Path) -> None:
        with whole_file(path) as stream:
            stream.write(self.data)

    def arrays(self, part: Part) -> Arrays:
        with self.reading():
            if part not in self.manifest.parts:
                raise ValueError("the manifest does not list a part that it uses")
            with _open_archive(self._archive.read(f"{part}.npz")) as archive:
                return {
                    name.removesuffix(".npy"): np.lib.format.read_array(
                        archive.open(name), allow_pickle=False
                    )
                    for name in archive.namelist()
                }

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report whatever is wrong with the contents as damage to this bundle."""
        try:
            yield
        except LysiteError:
            raise
        except Exception as error:  # NumPy's reader and each decompressor have error classes of their own
            raise BundleError(f"The bundle {self.name} is damaged, or is not a bundle: {error}.") from error


class BundleBuilder:
    """Collects parts and feature sets; equal ones are stored once. Equal contents give equal bytes."""

    def __init__(self) -> None:
        self._parts: dict[Part, bytes] = {}
        self._feature_sets: list[FeatureSetSpec] = []

    def add_arrays(self, arrays: Arrays) -> Part:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **dict(sorted(arrays.items())))
        part = _sha256(buffer.getvalue())
        self._parts[part] = buffer.getvalue()
        return part

    def add_feature_set(self, features: FeatureSet) -> int:
        blocks = [
            BlockSpec(
                block.encoding.name,
                block.columns.tolist(),
                self.add_arrays(block.state) if block.state else None,
                None
                if block.low is None or block.span is None
                else self.add_arrays({"low": block.low, "span": block.span}),
            )
            for block in features.blocks
        ]
        spec = FeatureSetSpec(features.width, blocks)
        if spec not in self._feature_sets:
            self._feature_sets.append(spec)
        return self._feature_sets.index(spec)

    def build(self, name: str, provenance: Provenance, predictors: list[PredictorSpec]) -> Bundle:
        manifest = Manifest(FORMAT_VERSION, provenance, self._feature_sets, predictors, sorted(self._parts))
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_MANIFEST), msgspec.json.encode(manifest))
            for part in manifest.parts:
                archive.writestr(zipfile.ZipInfo(f"{part}.npz"), self._parts[part])
        return Bundle(buffer.getvalue(), name)
