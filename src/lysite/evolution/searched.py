"""Profiles from the cache, or else from a search."""

import threading
import time
from collections import Counter
from collections.abc import Collection, Generator, Sequence
from contextlib import closing
from typing import NamedTuple

import sqlalchemy as sa

from lysite.errors import CancelledError
from lysite.evolution import psiblast
from lysite.evolution.blast_database import BlastDatabase
from lysite.evolution.cache import ProfileCache
from lysite.evolution.pool import SearchPool
from lysite.evolution.progress import SearchProgress
from lysite.evolution.pssm import Search
from lysite.evolution.source import Profile, SearchSetup


class Statistics(NamedTuple):
    """The first two are of this moment; the rest are totals since the start."""

    queued: int
    running: int
    searches: int
    failures: int
    cache_hits: int
    cache_misses: int
    search_seconds: float


class SearchedProfiles:
    def __init__(
        self,
        database: BlastDatabase,
        store: sa.Engine,
        workers: int,
        max_queued: int | None = None,
        timeout: float | None = None,
    ) -> None:
        self.setup = SearchSetup(
            database=database.path.name,
            checksum=database.checksum(store),
            sequences=database.sequences,
            blast_version=psiblast.psiblast_version(),
            flags=psiblast.FLAGS,
        )
        self._database = database
        self._workers = workers
        self._timeout = timeout
        self._cache = ProfileCache(store, self.setup)
        self._pool = SearchPool(self._search_and_keep, workers, max_queued)
        self._totals: Counter[str] = Counter()
        self._totals_lock = threading.Lock()

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        distinct = dict.fromkeys(sequences)
        found = self._cache.profiles(distinct)
        missing = [sequence for sequence in distinct if sequence not in found]
        self._count(cache_hits=len(found), cache_misses=len(missing))
        if missing:
            with closing(self._run(missing)) as finished:
                found |= {sequence: search.profile for sequence, search in finished}
        return [found[sequence] for sequence in sequences]

    def searches(self, sequences: Sequence[str]) -> Generator[tuple[str, Search]]:
        """Each distinct sequence with its profile and file, one at a time and in no set order."""
        missing = []
        for sequence in dict.fromkeys(sequences):
            if cached := self._cache.searches([sequence]):
                yield sequence, cached[sequence]
            else:
                missing.append(sequence)
        yield from self._run(missing)

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        distinct = set(sequences)
        return len(distinct) - len(self._cache.known(distinct))

    def statistics(self) -> Statistics:
        queued, running = self._pool.load()
        with self._totals_lock:
            counts = [self._totals[name] for name in ("searches", "failures", "cache_hits", "cache_misses")]
            return Statistics._make([queued, running, *counts, self._totals["milliseconds"] / 1000])

    def close(self) -> None:
        self._pool.close()

    def _run(self, sequences: Collection[str]) -> Generator[tuple[str, Search]]:
        residues = sum(map(len, sequences))
        seconds = psiblast.expected_seconds(residues, self._database) / min(
            self._workers, len(sequences) or 1
        )
        progress = SearchProgress(len(sequences), residues, seconds)
        # Longest first, so that no long search is left to run alone at the end.
        with closing(self._pool.run(sorted(sequences, key=len, reverse=True))) as finished:
            for sequence, search in finished:
                progress.advance(len(sequence))
                yield sequence, search

    def _search_and_keep(self, sequence: str) -> Search:
        # Another caller, or another process, may have finished it while this one waited.
        if cached := self._cache.searches([sequence]):
            return cached[sequence]
        started = time.monotonic()
        try:
            search = psiblast.search(sequence, self._database, self._timeout)
        except Exception as error:
            self._count(failures=not isinstance(error, CancelledError))
            raise
        self._count(searches=1, milliseconds=round(1000 * (time.monotonic() - started)))
        self._cache.put(sequence, search)
        return search

    def _count(self, **amounts: int) -> None:
        with self._totals_lock:
            self._totals.update(amounts)
