"""`lysite serve evolution`."""

import grpc

from lysite.pipeline.warmup import warm_up
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import EvolutionServiceServicer, add_EvolutionServiceServicer_to_server
from lysite_services.evolution.profile_calls import ProfileServicer
from lysite_services.evolution.stage import MeteredEvolution
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import check_feature_set, receive_model
from lysite_services.runtime.host import Host


def start(host: Host) -> None:
    host.serve_grpc(add_EvolutionServiceServicer_to_server, _Servicer(host))
    host.warm(lambda: warm_up(host.store, kinds=()))


class _Servicer(ProfileServicer, EvolutionServiceServicer):
    """Its queue is the pool's. In a lane, a batch whose profiles are cached would wait behind searches."""

    profiles_reply = pb.EvolutionServiceFindProfilesResponse
    count_reply = pb.EvolutionServiceCountNewSearchesResponse
    _stage: MeteredEvolution

    def __init__(self, host: Host) -> None:
        self._store = host.store
        self._stage = MeteredEvolution(host)

    def Encode(
        self, request: pb.EvolutionServiceEncodeRequest, context: grpc.ServicerContext
    ) -> pb.EvolutionServiceEncodeResponse:
        model = receive_model(self._store, request.model)
        check_feature_set(model, request.feature_set, "evolution")
        sites = wire.unpack_sites(request.sites)
        features, no_homologue = self._stage.encode(model.bundle.hash, request.feature_set, sites)
        reply = pb.EvolutionServiceEncodeResponse()
        wire.pack_array(features, reply.features)
        wire.pack_array(no_homologue, reply.no_homologue)
        return reply
