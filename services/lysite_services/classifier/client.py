"""One kind of classifier in another process."""

from collections.abc import Sequence

import grpc

from lysite.arrays import Floats, Matrix
from lysite.pipeline.stages import MemberId
from lysite.v1 import internal_pb2 as pb
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import call_with_model
from lysite_services.runtime.host import Host


class _Stub:
    """The generated one takes only real messages."""

    def __init__(self, channel: grpc.Channel) -> None:
        self.Score = channel.unary_unary(
            "/lysite.v1.ClassifierService/Score", wire.serialise, pb.ClassifierServiceScoreResponse.FromString
        )


class RemoteClassifier:
    def __init__(self, host: Host, addresses: str, kind: str) -> None:
        self._replicas = host.connect(f"{kind} classifier", addresses, _Stub)
        self._find_bundle = host.held_bundle

    def score(self, model: str, members: Sequence[MemberId], features: Matrix) -> Floats:
        message = pb.ClassifierServiceScoreRequest()
        for predictor, member in members:
            message.members.add(predictor=predictor, member=member)
        request = wire.WithFeatures(message, features)
        reply = call_with_model(
            self._replicas, lambda stub: stub.Score, request, model, self._find_bundle, brief=True
        )
        return wire.unpack_array(reply.scores, wire.FLOATS, len(features), len(members))
