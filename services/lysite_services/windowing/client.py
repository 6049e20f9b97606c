"""Windowing in another process."""

from lysite.arrays import Matrix
from lysite.sequences.sites import SiteBatch
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import WindowingServiceStub
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import call_with_model
from lysite_services.runtime.host import Host


class RemoteWindowing:
    def __init__(self, host: Host, addresses: str) -> None:
        self._replicas = host.connect("windowing", addresses, WindowingServiceStub)
        self._find_bundle = host.held_bundle

    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> Matrix:
        request = pb.WindowingServiceEncodeRequest(feature_set=feature_set)
        wire.pack_sites(sites, request.sites)
        reply = call_with_model(
            self._replicas, lambda stub: stub.Encode, request, model, self._find_bundle, brief=True
        )
        return wire.unpack_features(reply.features, len(sites))
