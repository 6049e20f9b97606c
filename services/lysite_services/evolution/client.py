"""Evolution in another process."""

from lysite.arrays import Flags, Matrix
from lysite.sequences.sites import SiteBatch
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import EvolutionServiceStub
from lysite_services.evolution.profile_calls import ProfileClient
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import call_with_model
from lysite_services.runtime.host import Host
from lysite_services.runtime.replicas import Replicas


class RemoteEvolution(ProfileClient):
    profiles_request = pb.EvolutionServiceFindProfilesRequest
    count_request = pb.EvolutionServiceCountNewSearchesRequest
    _replicas: Replicas[EvolutionServiceStub]

    def __init__(self, host: Host, addresses: str) -> None:
        self._replicas = host.connect("evolution", addresses, EvolutionServiceStub)
        self._find_bundle = host.held_bundle

    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> tuple[Matrix, Flags]:
        request = pb.EvolutionServiceEncodeRequest(feature_set=feature_set)
        wire.pack_sites(sites, request.sites)
        reply = call_with_model(self._replicas, lambda stub: stub.Encode, request, model, self._find_bundle)
        features = wire.unpack_features(reply.features, len(sites))
        return features, wire.unpack_flags(reply.no_homologue, len(sites))
