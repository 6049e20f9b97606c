"""Classifiers in a server process."""

from collections.abc import Sequence

from lysite.arrays import Floats, Matrix
from lysite.pipeline.local import LocalClassifier
from lysite.pipeline.stages import MemberId
from lysite_services.runtime.metrics import measuring


class MeteredClassifier(LocalClassifier):
    def score(self, model: str, members: Sequence[MemberId], features: Matrix) -> Floats:
        loaded = self._store.get(model)
        kind = loaded.manifest.predictors[members[0].predictor].members[members[0].member].kind
        with measuring("classifier", loaded.bundle.name, len(features), kind):
            return super().score(model, members, features)
