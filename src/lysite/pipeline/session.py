"""Runs a plan in this process, for the library and the command line."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple, Protocol

from lysite.concurrency import Cancellation, available_cores
from lysite.errors import UsageError
from lysite.evolution.source import ProfileSource
from lysite.formats.results import Report, Results
from lysite.formats.text import Input, Source, open_input
from lysite.models.info import ModelInfo
from lysite.models.store import ModelStore, default_model_dir
from lysite.pipeline.aggregator import LocalAggregator
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.work import Work, run


class Planner(Protocol):
    def __call__(
        self,
        file: Input,
        proteins: Input | None,
        model: ModelInfo,
        options: Options,
        limits: Limits,
        report: Report,
        /,
    ) -> Iterator[Work]: ...


class Resources(NamedTuple):
    """What this machine lends to a run."""

    threads: int | None = None  # None: every core
    database: Path | None = None
    profiles: Path | None = None
    limits: Limits = Limits()

    def thread_count(self) -> int:
        if self.threads is not None and self.threads < 1:
            raise UsageError("The number of threads must be 1 or more.")
        return self.threads or available_cores()


@cache
def _store(folder: Path) -> ModelStore:
    return ModelStore(folder)


def local_store() -> ModelStore:
    """Kept for the life of the process, so that a second call finds its model loaded."""
    return _store(default_model_dir())


@contextmanager
def run_locally(
    planner: Planner,
    source: Source,
    proteins: Source | None,
    model: str | Path,
    options: Options,
    resources: Resources,
    report: Report,
) -> Iterator[Results]:
    """The results stream while the block runs."""
    threads = resources.thread_count()
    store = local_store()
    info = store.resolve(model).info
    with ExitStack() as stack:
        profiles = _open_profiles(resources, threads) if info.needs_profiles else None
        file = stack.enter_context(open_input(source))
        proteins_file = (
            None if proteins is None else stack.enter_context(open_input(proteins, "the proteins"))
        )
        # Leaving early, as on Ctrl-C, ends any searches still running on other threads.
        stack.callback(stack.enter_context(Cancellation().active()).cancel)
        plan = planner(file, proteins_file, info, options, resources.limits, report)
        yield Results(
            run(plan, LocalAggregator.in_process(store, profiles), threads), report, file.fraction_read
        )


def _open_profiles(resources: Resources, threads: int) -> ProfileSource | None:
    from lysite.evolution.opening import open_profiles  # loads SQLAlchemy, which most runs do without

    return open_profiles(resources.database, resources.profiles, threads)
