"""How both programs start and report."""

import os
import signal
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple


class Verdict(NamedTuple):
    check: str
    seen: str
    held: bool


@contextmanager
def scratch_folder(kept: Path | None) -> Iterator[Path]:
    """Inside, settings have their defaults, and no model or database of the user's is in reach."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that what was started is ended
    for name in [name for name in os.environ if name.startswith("LYSITE_")]:
        del os.environ[name]
    with TemporaryDirectory(prefix="lysite-endurance-") as scratch:
        folder = (kept or Path(scratch)).absolute()
        folder.mkdir(parents=True, exist_ok=not kept)
        os.environ.update(LYSITE_MODEL_DIR=str(folder / "models"), LYSITE_DATA_DIR=str(folder / "library"))
        yield folder


def report(verdicts: Iterable[Verdict]) -> int:
    """Prints a Markdown table as the verdicts come, and gives the exit status."""
    print("\n| check | seen | |\n|---|---|---|", flush=True)
    all_held = True
    for check, seen, held in verdicts:
        print(f"| {check} | {seen} | {'held' if held else 'FAILED'} |", flush=True)
        all_held &= held
    return 0 if all_held else 1
