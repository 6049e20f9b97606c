"""Moves bundles to and from BentoML's model store."""

import os
from pathlib import Path

import bentoml
from bentoml._internal.utils.analytics import usage_stats
from bentoml.exceptions import BentoMLException

from lysite.errors import BundleError, NotFoundError, UsageError
from lysite.models.bundle import SUFFIX, Bundle
from lysite.models.info import SHORT_HASH


def stop_usage_reports() -> None:
    os.environ["BENTOML_DO_NOT_TRACK"] = "true"
    usage_stats.do_not_track.cache_clear()  # BentoML's own command has asked before it imports a service


def export_bundle(bundle: Bundle, tag: str) -> str:
    """The full tag. Without a version in `tag`, the bundle's short hash is the version."""
    stop_usage_reports()
    name, _, version = tag.partition(":")
    try:
        full = bentoml.Tag((name or bundle.name).lower(), version or bundle.hash[:SHORT_HASH])
    except ValueError as error:
        raise UsageError(
            f"{tag!r} cannot be a BentoML tag: use letters, digits, '.', '_' and '-'."
        ) from error
    if any(stored.tag == full for stored in bentoml.models.list()):
        if import_bundle(str(full)).hash != bundle.hash:
            raise UsageError(f"BentoML's store holds another model as {full}: choose a new version.")
        return str(full)
    metadata = {"hash": bundle.hash, "recipe": bundle.manifest.provenance.recipe}
    with bentoml.models.create(full, labels={"format": "lysite"}, metadata=metadata) as stored:
        bundle.save(Path(stored.path, f"{bundle.name}{SUFFIX}"))
    return str(full)


def import_bundle(tag: str) -> Bundle:
    """Only the bundle file is read, never a pickle that the store may keep beside it."""
    stop_usage_reports()
    try:
        stored = bentoml.models.get(tag)
    except (BentoMLException, ValueError) as error:
        raise NotFoundError(f"BentoML's store has no model {tag!r}; see `bentoml models list`.") from error
    files = list(Path(stored.path).glob(f"*{SUFFIX}"))
    if len(files) != 1:
        raise BundleError(f"The BentoML model {stored.tag} does not hold one lysite bundle.")
    return Bundle(files[0].read_bytes(), stored.tag.name)
