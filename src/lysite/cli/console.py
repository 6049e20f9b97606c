"""Notes and progress, on standard error."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[float | None, str], None]

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """One line, in which users' text cannot act as terminal commands."""
    return _CONTROL.sub(" ", text)


def say(message: str) -> None:
    print(printable(message), file=sys.stderr)


class ConsoleHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def progress(title: str) -> Iterator[Advance]:
    """A bar, on a terminal only. Call the result with the fraction done (None if unknown) and a detail."""
    if not sys.stderr.isatty():
        yield lambda fraction, detail: None
        return
    from rich import progress as bars
    from rich.console import Console
    from rich.table import Column

    rest_of_line = Column(ratio=1, no_wrap=True)  # a long detail is cut short, and the bar keeps its room
    detail_column = bars.TextColumn("{task.fields[detail]}", markup=False, table_column=rest_of_line)
    columns = (
        bars.TextColumn(title, markup=False),
        bars.BarColumn(20),
        bars.TimeElapsedColumn(),
        detail_column,
    )
    with bars.Progress(
        *columns, console=Console(stderr=True), expand=True, transient=True, redirect_stdout=False
    ) as bar:
        task = bar.add_task(title, total=None, detail="")
        yield lambda fraction, detail: bar.update(
            task, total=None if fraction is None else 1, completed=fraction, detail=detail
        )
