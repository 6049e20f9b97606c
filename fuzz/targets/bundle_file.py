"""A bundle's containers: the ZIP file itself or, to get past its checksums, one part or one array."""

import hashlib
import io
import zipfile
from functools import cache

import msgspec
from msgspec.structs import replace

from lysite.models.bundle import Bundle
from lysite.models.model import Model
from tests.bundles import tiny_bundle

_FILE, _PART, _ARRAY = b"F", b"P", b"A"

_original = cache(tiny_bundle)


def seeds() -> list[bytes]:
    bundle = _original()
    part = zipfile.ZipFile(io.BytesIO(bundle.data)).read(f"{bundle.manifest.predictors[0].calibration}.npz")
    return [_FILE + bundle.data, _PART + part, _ARRAY + zipfile.ZipFile(io.BytesIO(part)).read("raw.npy")]


def _zipped(files: dict[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def _with_only(part: bytes) -> bytes:
    name = hashlib.sha256(part).hexdigest()
    manifest = replace(_original().manifest, parts=[name])
    return _zipped({"manifest.json": msgspec.json.encode(manifest), f"{name}.npz": part})


def check(data: bytes) -> None:
    layer, content = data[:1], data[1:]
    if layer != _FILE:
        content = _with_only(content if layer == _PART else _zipped({"raw.npy": content}))
    bundle = Model(Bundle(content, "fuzzed")).bundle
    for part in bundle.manifest.parts:
        bundle.arrays(part)
