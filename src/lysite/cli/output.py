"""Writes results where the user asked, then says what happened."""

import gzip
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO

import typer

from lysite.cli.console import progress, say
from lysite.errors import UsageError
from lysite.files import whole_file
from lysite.formats.results import PROBLEMS_KEPT, Chunk, Problem, Report, Results
from lysite.formats.writers import Format

SOME_SKIPPED = 3


class ConsoleReport(Report):
    """Names at once the records that no longer fit in the report."""

    def skip(self, problem: Problem) -> None:
        if self.skipped >= PROBLEMS_KEPT:
            say(f"Skipped {problem}")
        super().skip(problem)


def refuse_to_overwrite(output: Path | None, *inputs: Path | None) -> None:
    if (
        output
        and output.is_file()
        and any(path and path.exists() and output.samefile(path) for path in inputs)
    ):
        raise UsageError(f"The output {output} is also an input; choose another name.")


@contextmanager
def tidy_on_sigterm() -> Iterator[None]:
    """Unwind when a scheduler or `timeout` stops the run, so that no search or half-written file is left."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@tidy_on_sigterm()
def write_bytes(pieces: Iterable[bytes], output: Path | None) -> None:
    with ExitStack() as stack:
        stream: IO[bytes] | gzip.GzipFile = sys.stdout.buffer
        # /dev/stdout may lead to a file that the shell has open, which must not be replaced.
        if output is not None and str(output) not in ("-", "/dev/stdout"):
            stream = stack.enter_context(whole_file(output))
            if output.suffix.lower() == ".gz":
                stream = stack.enter_context(
                    gzip.GzipFile("", "wb", compresslevel=3, fileobj=stream, mtime=0)
                )
        for piece in pieces:
            stream.write(piece)
        stream.flush()


def write_results(results: Results, format: Format, output: Path | None, title: str = "Scoring") -> None:
    """Exits with status 3 if any record was skipped."""

    def with_progress() -> Iterator[Chunk]:
        rows = 0
        with progress(title) as advance:
            for chunk in results.chunks:
                rows += len(chunk.rows)
                advance(results.fraction_done(), f"{rows:,} rows")
                yield chunk

    rows_on_terminal = output is None and sys.stdout.isatty()
    write_bytes(
        format.render(results if rows_on_terminal else replace(results, chunks=with_progress())), output
    )
    finish(results.report)


def finish(report: Report) -> None:
    for problem in report.problems:
        say(f"Skipped {problem}")
    for note in report.notes:
        say(note)
    if report.skipped:
        say(f"Records skipped: {report.skipped:,}.")
        raise typer.Exit(SOME_SKIPPED)
