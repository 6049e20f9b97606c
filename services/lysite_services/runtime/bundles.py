"""Whoever names a model by its hash can supply the bundle.

So any replica can serve any version: during a rolling upgrade, or for a job that began before one.
"""

from collections.abc import Callable
from typing import Any

from lysite.errors import NotFoundError
from lysite.models.bundle import Bundle
from lysite.models.model import Model
from lysite.models.store import NAME, ModelStore
from lysite.v1 import internal_pb2 as pb
from lysite_services.runtime.replicas import Method, Replicas, Reply, Stub
from lysite_services.runtime.wire import require

FindBundle = Callable[[str], Bundle | None]


def call_with_model(
    replicas: Replicas[Stub],
    method: "Method[Stub, Reply]",
    request: Any,
    model: str,
    find_bundle: FindBundle,
    *,
    brief: bool = False,
) -> Reply:
    """Names the model in the request, and sends the bundle too if the replica lacks it."""
    request.model.reference = model
    try:
        return replicas.call(method, request, brief=brief)
    except NotFoundError:
        if (bundle := find_bundle(model)) is None:
            raise
    request.model.bundle, request.model.bundle_name = bundle.data, bundle.name
    return replicas.call(method, request)


def receive_model(store: ModelStore, message: pb.StageModel) -> Model:
    """The model with exactly this hash. A name could mean another version in another replica."""
    if message.bundle:
        require(NAME.fullmatch(message.bundle_name), "a bundle has no proper name")
        bundle = Bundle(message.bundle, message.bundle_name)
        require(bundle.hash == message.reference, "a bundle is not the one that the call names")
        store.add(bundle)
    model = store.get(message.reference)
    require(model.bundle.hash == message.reference, "a model is not named by its hash")
    return model


def check_feature_set(model: Model, index: int, stage: str) -> None:
    require(index < len(model.manifest.feature_sets), "the model has no such feature set")
    stages = {block.encoding.stage for block in model.feature_set(index).blocks}
    require(stage in stages, f"the feature set has no columns from {stage}")
