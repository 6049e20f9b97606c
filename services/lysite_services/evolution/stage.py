"""Evolution in a server process, and the metrics of its pool and cache."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from lysite.arrays import Flags, Matrix
from lysite.evolution.opening import open_profiles, open_searches
from lysite.evolution.source import ProfileSource
from lysite.pipeline.local import LocalEvolution
from lysite.sequences.sites import SiteBatch
from lysite_services.runtime.host import Host
from lysite_services.runtime.metrics import measuring

if TYPE_CHECKING:
    from lysite.evolution.searched import SearchedProfiles


class MeteredEvolution(LocalEvolution):
    def __init__(self, host: Host) -> None:
        super().__init__(host.store, _open_source(host))

    def encode(self, model: str, feature_set: int, sites: SiteBatch) -> tuple[Matrix, Flags]:
        with measuring("evolution", self._store.get(model).bundle.name, len(sites)):
            return super().encode(model, feature_set, sites)


def _open_source(host: Host) -> ProfileSource | None:
    settings = host.settings
    if settings.database is None or settings.profiles:
        return open_profiles(settings.database, settings.profiles, settings.threads)
    searches = open_searches(
        settings.database,
        settings.threads,
        cache=host.database,
        max_queued=settings.max_queued_searches,
        timeout=settings.search_timeout,
    )
    host.stack.callback(searches.close)
    collector = _SearchMetrics(searches, settings.threads)
    REGISTRY.register(collector)
    host.stack.callback(REGISTRY.unregister, collector)
    return searches


class _SearchMetrics(Collector):
    def __init__(self, searches: "SearchedProfiles", workers: int) -> None:
        self._searches = searches
        self._workers = workers

    def collect(self) -> Iterator[Metric]:
        now = self._searches.statistics()
        yield GaugeMetricFamily("lysite_search_workers", "Searches that can run at once.", self._workers)
        yield GaugeMetricFamily("lysite_searches_queued", "PSI-BLAST searches that wait.", now.queued)
        yield GaugeMetricFamily("lysite_searches_running", "PSI-BLAST searches under way.", now.running)
        yield CounterMetricFamily("lysite_searches", "PSI-BLAST searches finished.", now.searches)
        yield CounterMetricFamily("lysite_search_failures", "PSI-BLAST searches that failed.", now.failures)
        yield CounterMetricFamily("lysite_search_seconds", "Time in finished searches.", now.search_seconds)
        yield CounterMetricFamily("lysite_profile_cache_hits", "Profiles found in the cache.", now.cache_hits)
        yield CounterMetricFamily(
            "lysite_profile_cache_misses", "Profiles not found there.", now.cache_misses
        )
