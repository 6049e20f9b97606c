"""`lysite serve aggregator`."""

import grpc
import msgspec

from lysite.pipeline.stages import Aggregator
from lysite.tasks import Task
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import AggregatorServiceServicer, add_AggregatorServiceServicer_to_server
from lysite_services.evolution.profile_calls import ProfileServicer
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import receive_model
from lysite_services.runtime.host import Host


def start(host: Host) -> None:
    host.serve_grpc(add_AggregatorServiceServicer_to_server, _Servicer(host))


class _Servicer(ProfileServicer, AggregatorServiceServicer):
    profiles_reply = pb.AggregatorServiceFindProfilesResponse
    count_reply = pb.AggregatorServiceCountNewSearchesResponse
    _stage: Aggregator

    def __init__(self, host: Host) -> None:
        self._store = host.store
        self._stage = host.aggregator

    def ListModels(
        self, request: pb.AggregatorServiceListModelsRequest, context: grpc.ServicerContext
    ) -> pb.AggregatorServiceListModelsResponse:
        return pb.AggregatorServiceListModelsResponse(models=msgspec.json.encode(self._stage.models()))

    def Describe(
        self, request: pb.AggregatorServiceDescribeRequest, context: grpc.ServicerContext
    ) -> pb.AggregatorServiceDescribeResponse:
        named = request.model
        model = receive_model(self._store, named) if named.bundle else self._store.get(named.reference)
        bundle = b"" if named.bundle or model.bundle.hash in request.held else model.bundle.data
        return pb.AggregatorServiceDescribeResponse(model=msgspec.json.encode(model.info), bundle=bundle)

    def Score(
        self, request: pb.AggregatorServiceScoreRequest, context: grpc.ServicerContext
    ) -> pb.AggregatorServiceScoreResponse:
        model = receive_model(self._store, request.model)
        tasks = [Task(task.modification, task.species) for task in request.tasks]
        wire.require(tasks and len(set(tasks)) == len(tasks), "it needs tasks, each named once")
        scores = self._stage.score(model.bundle.hash, tasks, wire.unpack_sites(request.sites))
        reply = pb.AggregatorServiceScoreResponse()
        for field, array in scores._asdict().items():
            wire.pack_array(array, getattr(reply, field))
        return reply
