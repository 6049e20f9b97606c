"""Shows how a training run is getting on."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from lysite.cli.console import progress, say


@contextmanager
def training_progress(title: str = "Training") -> Iterator[Callable[[str, int, int], None]]:
    """A bar on a terminal. A log gets one line for each step, since a run may take hours."""
    with progress(title) as advance:

        def report(step: str, done: int, total: int) -> None:
            advance(done / total, step)
            if not done and not sys.stderr.isatty():
                say(step)

        yield report
