"""Windowing in a server process."""

from lysite.arrays import Matrix
from lysite.pipeline.local import LocalWindowing
from lysite.sequences.sites import SiteBatch
from lysite_services.runtime.metrics import measuring


class MeteredWindowing(LocalWindowing):
    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> Matrix:
        with measuring("windowing", self._store.get(model).bundle.name, len(sites)):
            return super().encode(model, feature_set, sites)
