"""`lysite serve windowing`."""

from functools import partial
from typing import Any

import grpc

from lysite.pipeline.warmup import warm_up
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import WindowingServiceServicer, add_WindowingServiceServicer_to_server
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import check_feature_set, receive_model
from lysite_services.runtime.host import Host
from lysite_services.runtime.lanes import ComputingLanes
from lysite_services.windowing.stage import MeteredWindowing


def start(host: Host) -> None:
    host.serve_grpc(add_WindowingServiceServicer_to_server, _Servicer(host))
    host.warm(lambda: warm_up(host.store, kinds=()))


class _Servicer(WindowingServiceServicer):
    def __init__(self, host: Host) -> None:
        self._store = host.store
        self._stage = MeteredWindowing(host.store)
        self._lanes = ComputingLanes("windowing", host.settings)

    def Encode(self, request: pb.WindowingServiceEncodeRequest, context: grpc.ServicerContext) -> Any:
        model = receive_model(self._store, request.model)
        check_feature_set(model, request.feature_set, "windowing")
        sites = wire.unpack_sites(request.sites)
        encode = partial(self._stage.encode, model.bundle.hash, request.feature_set, sites)
        return wire.WithFeatures(pb.WindowingServiceEncodeResponse(), self._lanes.run(len(sites), encode))
