"""The distribution of the probabilities that each model gives, in which drift shows."""

import threading
from collections.abc import Iterator

import numpy as np
from prometheus_client import REGISTRY
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from lysite.arrays import Floats, Indices
from lysite.tasks import Task

_BOUNDS = np.array([0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 0.9, np.inf])
_LABELS = ("model", "modification", "species")


class ScoreMetrics(Collector):
    """Takes a column at a time. The library's own histogram would cost a Python call for each site."""

    def __init__(self) -> None:
        self._series: dict[tuple[str, str, str], tuple[Indices, float]] = {}
        self._lock = threading.Lock()

    def observe(self, model: str, task: Task, probabilities: Floats) -> None:
        counts = np.bincount(np.searchsorted(_BOUNDS, probabilities), minlength=len(_BOUNDS))
        labels = (model, *task)
        with self._lock:
            earlier, total = self._series.get(labels, (0, 0.0))
            self._series[labels] = (earlier + counts, total + float(probabilities.sum()))

    def collect(self) -> Iterator[Metric]:
        scored = CounterMetricFamily("lysite_sites_scored", "Sites scored for a task.", labels=_LABELS)
        spread = HistogramMetricFamily("lysite_probability", "Probabilities given to sites.", labels=_LABELS)
        bounds = [*map(str, _BOUNDS[:-1]), "+Inf"]
        with self._lock:
            for labels, (counts, total) in self._series.items():
                scored.add_metric(labels, int(counts.sum()))
                spread.add_metric(labels, list(zip(bounds, counts.cumsum().tolist(), strict=True)), total)
        yield from (scored, spread)


SCORES = ScoreMetrics()
REGISTRY.register(SCORES)
