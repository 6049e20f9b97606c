"""`lysite serve classifier`."""

from functools import partial

import grpc

from lysite.errors import SetupError
from lysite.models.classifiers import KINDS
from lysite.models.model import Model
from lysite.pipeline.stages import MemberId
from lysite.pipeline.warmup import warm_up
from lysite.v1 import internal_pb2 as pb
from lysite.v1.internal_pb2_grpc import ClassifierServiceServicer, add_ClassifierServiceServicer_to_server
from lysite_services.classifier.stage import MeteredClassifier
from lysite_services.runtime import wire
from lysite_services.runtime.bundles import receive_model
from lysite_services.runtime.host import Host
from lysite_services.runtime.lanes import ComputingLanes


def start(host: Host) -> None:
    servicer = _Servicer(host)
    host.serve_grpc(add_ClassifierServiceServicer_to_server, servicer)
    host.warm(lambda: warm_up(host.store, servicer.kinds))


class _Servicer(ClassifierServiceServicer):
    def __init__(self, host: Host) -> None:
        self.kinds = host.kinds or KINDS
        self._store = host.store
        self._stage = MeteredClassifier(host.store)
        self._lanes = ComputingLanes("classifier", host.settings)

    def Score(
        self, request: pb.ClassifierServiceScoreRequest, context: grpc.ServicerContext
    ) -> pb.ClassifierServiceScoreResponse:
        model = receive_model(self._store, request.model)
        members = [MemberId(each.predictor, each.member) for each in request.members]
        self._check_members(model, members)
        features = wire.unpack_features(request.features)
        reply = pb.ClassifierServiceScoreResponse()
        score = partial(self._stage.score, model.bundle.hash, members, features)
        wire.pack_array(self._lanes.run(len(features), score), reply.scores)
        return reply

    def _check_members(self, model: Model, members: list[MemberId]) -> None:
        wire.require(members and len(set(members)) == len(members), "it needs members, each named once")
        predictors = model.manifest.predictors
        for predictor, place in members:
            exists = predictor < len(predictors) and place < len(predictors[predictor].members)
            wire.require(exists, "the model has no such member")
            if (kind := predictors[predictor].members[place].kind) not in self.kinds:
                raise SetupError(
                    f"The classifier stage that was asked for {kind} serves only {', '.join(self.kinds)}. "
                    "Its --kind must agree with the aggregator's LYSITE_CLASSIFIER_ADDRESSES."
                )
