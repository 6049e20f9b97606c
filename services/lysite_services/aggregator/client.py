"""The aggregator in another process."""

import time
from collections.abc import Sequence

import msgspec

from lysite.errors import NotFoundError
from lysite.models.bundle import Bundle
from lysite.models.info import ModelInfo
from lysite.models.store import HASH, NAME
from lysite.pipeline.stages import Scores
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import AggregatorServiceStub
from lysite_services.evolution.profile_calls import ProfileClient
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import call_with_model
from lysite_services.runtime.host import Host
from lysite_services.runtime.lanes import SMALL_SITES
from lysite_services.runtime.replicas import Replicas

_FRESH_SECONDS = 1  # of a description, which saves a call for each request of a burst


class RemoteAggregator(ProfileClient):
    """Keeps the bundle of each model that it has described, so a stream outlives the replicas it began on."""

    profiles_request = pb.AggregatorServiceFindProfilesRequest
    count_request = pb.AggregatorServiceCountNewSearchesRequest
    _replicas: Replicas[AggregatorServiceStub]

    def __init__(self, host: Host, addresses: str) -> None:
        self._replicas = host.connect("aggregator", addresses, AggregatorServiceStub)
        self._fetch = host.fetch_bundle
        self._held: dict[str, Bundle] = {}
        self._described: dict[str, tuple[float, ModelInfo]] = {}

    def models(self) -> list[ModelInfo]:
        reply = self._replicas.call(lambda stub: stub.ListModels, pb.AggregatorServiceListModelsRequest())
        return msgspec.json.decode(reply.models, type=list[ModelInfo])

    def describe(self, model: str) -> ModelInfo:
        if not NAME.fullmatch(model):  # such text may not even encode
            raise NotFoundError(f"There is no model {model[:100]!r}.")
        if (known := self._described.get(model)) and time.monotonic() < known[0]:
            return known[1]
        request = pb.AggregatorServiceDescribeRequest(held=list(self._held))
        reply = call_with_model(
            self._replicas, lambda stub: stub.Describe, request, model, self._find_bundle, brief=True
        )
        info = msgspec.json.decode(reply.model, type=ModelInfo)
        if reply.bundle:
            self._held[info.hash] = Bundle(reply.bundle, info.name)
        self._described[model] = time.monotonic() + _FRESH_SECONDS, info
        return info

    def bundle(self, model: str) -> Bundle:
        return self._find_bundle(model) or self._held[self.describe(model).hash]

    def score(self, model: str, tasks: Sequence[Task], sites: SiteBatch) -> Scores:
        request = pb.AggregatorServiceScoreRequest()
        for modification, species in tasks:
            request.tasks.add(modification=modification, species=species)
        wire.pack_sites(sites, request.sites)
        brief = len(sites) <= SMALL_SITES and self._is_without_searches(model)
        reply = call_with_model(
            self._replicas, lambda stub: stub.Score, request, model, self._find_bundle, brief=brief
        )
        shape = (len(sites), len(tasks))
        return Scores(
            raw=wire.unpack_array(reply.raw, wire.FLOATS, *shape),
            probability=wire.unpack_array(reply.probability, wire.FLOATS, *shape),
            fpr=wire.unpack_array(reply.fpr, wire.FLOATS, *shape),
            in_training=wire.unpack_flags(reply.in_training, *shape),
            no_homologue=wire.unpack_flags(reply.no_homologue, len(sites)),
        )

    def _is_without_searches(self, model: str) -> bool:
        described = list(self._described.values())  # other threads add to it
        return any(info.hash == model and not info.needs_profiles for _, info in described)

    def _find_bundle(self, model: str) -> Bundle | None:
        if model not in self._held and HASH.fullmatch(model) and (bundle := self._fetch(model)):
            self._held[model] = bundle
        return self._held.get(model)
