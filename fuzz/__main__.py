"""`python -m fuzz [NAME ...]`: runs each target under atheris, and keeps the inputs that it fails on."""

import argparse
import os
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

from fuzz import targets


def run(name: str, seconds: int, folder: Path) -> bool:
    """In a process of its own, since libFuzzer ends the one that it runs in."""
    home = folder / name
    corpus, findings, log = home / "corpus", home / "findings", home / "log"
    corpus.mkdir(parents=True, exist_ok=True)
    findings.mkdir(exist_ok=True)
    for earlier in findings.iterdir():  # tried again, so that each comes back until it is mended
        earlier.replace(corpus / earlier.name)
    # Kernels then raise where they would read out of bounds.
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(folder / "kernels")}
    with log.open("w") as output:
        status = subprocess.call(
            [sys.executable, "-m", "fuzz.engine", name, str(home), str(seconds)],
            env=os.environ | checked | {"OPENBLAS_NUM_THREADS": "1", "POLARS_MAX_THREADS": "1"},
            stdout=output,
            stderr=output,
        )
    found = sorted(findings.iterdir())
    runs = re.search(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))
    print(f"{name}: inputs: {int(runs[1]) if runs else 0:,}; findings: {len(found)}", flush=True)
    if status or found:
        print(*found, f"See {log}.", sep="\n", flush=True)
    return not (status or found)


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(targets.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(known)}")
    parser.add_argument("--seconds", type=int, default=60, help="for each target")
    parser.add_argument("--folder", type=Path, default=Path(".fuzz"), help="for corpora, findings and logs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(known):
        parser.error(f"there is no target {min(unknown)!r}")
    passed = [run(name, arguments.seconds, arguments.folder) for name in arguments.names or known]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
