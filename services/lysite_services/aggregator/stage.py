"""The aggregator in a server process."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial

import numpy as np

from lysite.errors import UsageError
from lysite.features.feature_set import FeatureSet
from lysite.models.classifiers import KINDS
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.stages import BATCH_SITES, Classifier, Scores
from lysite.pipeline.warmup import warm_up
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from lysite_services.aggregator.scores import SCORES
from lysite_services.classifier.client import RemoteClassifier
from lysite_services.classifier.stage import MeteredClassifier
from lysite_services.evolution.client import RemoteEvolution
from lysite_services.evolution.stage import MeteredEvolution
from lysite_services.runtime.host import ALL_IN_ONE, Host
from lysite_services.runtime.lanes import SMALL_SITES, Lanes
from lysite_services.runtime.metrics import measuring
from lysite_services.runtime.settings import Settings
from lysite_services.windowing.client import RemoteWindowing
from lysite_services.windowing.stage import MeteredWindowing

# Where stages are remote a batch mostly waits, so a core can keep many going.
_REMOTE_BATCHES_A_THREAD = 8
_MOST_CALLS = 1024
_MOST_BYTES_A_CALL = 4 << 20
_SAMPLE = SiteBatch.lysines(Proteins.pack(["MKAK"]))


class MeteredAggregator(LocalAggregator):
    """Calls the stages that have an address, and runs the others itself."""

    def __init__(self, host: Host) -> None:
        settings = host.settings
        addresses = {} if host.role == ALL_IN_ONE else _stage_addresses(settings)
        classifiers: dict[str, Classifier] = {
            kind: RemoteClassifier(host, addresses[kind], kind)
            if kind in addresses
            else MeteredClassifier(host.store)
            for kind in KINDS
        }
        windowing, evolution = addresses.get("windowing"), addresses.get("evolution")
        executor = ThreadPoolExecutor(_MOST_CALLS, "lysite-call") if addresses else None
        super().__init__(
            host.store,
            RemoteWindowing(host, windowing) if windowing else MeteredWindowing(host.store),
            RemoteEvolution(host, evolution) if evolution else MeteredEvolution(host),
            classifiers,
            executor and host.stack.enter_context(executor),
        )
        self._fewest_sites = 2 * SMALL_SITES if addresses else BATCH_SITES
        self._bytes_a_site = cache(self._measure_features)
        waiting_slots = _REMOTE_BATCHES_A_THREAD * settings.threads
        self._lanes = Lanes("aggregator", settings, waiting_slots if addresses else settings.threads)
        # Batches that may spend hours on searches must not hold the slots of those that need none.
        self._profile_lanes = Lanes("aggregator", settings, waiting_slots, prefix="profiles-")
        host.warm(lambda: warm_up(host.store, [kind for kind in KINDS if kind not in addresses]))

    def score(self, model: str, tasks: Sequence[Task], sites: SiteBatch) -> Scores:
        info = self.describe(model)
        lanes = self._profile_lanes if info.needs_profiles else self._lanes
        with lanes.turn(len(sites)), measuring("aggregator", info.name, len(sites)):
            score_part = partial(super().score, model, tasks)
            scores = Scores.join(map(score_part, self._parts(info.hash, sites)))
        for task, probabilities in zip(tasks, scores.probability.T, strict=True):
            SCORES.observe(info.name, task, probabilities)
        return scores

    def _parts(self, model: str, sites: SiteBatch) -> Iterable[SiteBatch]:
        """Each classifier's call holds copies of the features, so a wide model gets fewer sites at a time.

        Callers size a batch by its number of columns, and cannot know whether those are bytes or floats.
        """
        if len(sites) <= self._fewest_sites:
            return [sites]
        return sites.split(max(self._fewest_sites, _MOST_BYTES_A_CALL // self._bytes_a_site(model)))

    def _measure_features(self, model: str) -> int:
        loaded = self._store.get(model)
        feature_sets = map(loaded.feature_set, range(len(loaded.manifest.feature_sets)))
        return max(len(features) * _bytes_a_cell(features) for features in feature_sets)


def _bytes_a_cell(features: FeatureSet) -> int:
    """Encodings do not declare their type, so a sample shows it."""
    from_sequence = len(features.of_stage("windowing")) == len(features)
    return features.compute(_SAMPLE).itemsize if from_sequence else np.float32().itemsize


def _stage_addresses(settings: Settings) -> dict[str, str]:
    """By `windowing`, `evolution` or kind of classifier."""
    if unknown := set(settings.classifier_addresses) - set(KINDS):
        raise UsageError(
            f"LYSITE_CLASSIFIER_ADDRESSES: no kind is {min(unknown)!r}. Choose from: {', '.join(KINDS)}."
        )
    addresses = {kind: settings.classifier_addresses.get(kind, settings.classifier_address) for kind in KINDS}
    addresses |= {"windowing": settings.windowing_address, "evolution": settings.evolution_address}
    return {stage: address for stage, address in addresses.items() if address}
