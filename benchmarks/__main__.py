"""`python -m benchmarks [NAME ...]`: measures speed beside the yardsticks, and prints a Markdown table."""

import argparse
import importlib
import os
import pkgutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import speed
from benchmarks.harness import Bench, Figure


def row(figure: Figure) -> str:
    bounds = (("at least", figure.at_least), ("at most", figure.at_most))
    target = ", ".join(f"{words} {bound:.4g}" for words, bound in bounds if bound is not None)
    verdict = "" if not target else "met" if figure.met else "MISSED"
    return f"| {figure.work} | {figure.value:.4g} {figure.unit} | {target} | {verdict} |"


def measure_yardsticks(data: Path, scratch: Path) -> tuple[float, float]:
    from benchmarks.yardsticks import forest_time, toolkit_rate  # after the thread count is set

    return toolkit_rate(data / "proteomes" / "ecoli.fasta.gz", scratch), forest_time()


def main() -> int:
    known = [module.name for module in pkgutil.iter_modules(speed.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(known)}")
    parser.add_argument(
        "--data", type=Path, default=os.environ.get("LYSITE_DATA"), required="LYSITE_DATA" not in os.environ
    )
    parser.add_argument("--yardsticks", type=float, nargs=2, metavar=("Y", "F"), help="reuse earlier figures")
    arguments = parser.parse_args()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    all_met = True
    with TemporaryDirectory(prefix="lysite-benchmark-") as scratch:
        y, f = arguments.yardsticks or measure_yardsticks(arguments.data, Path(scratch))
        print(f"Y = {y:.0f} windows a second; F = {f * 1000:.0f} ms\n")
        print("| work | measured | target | |\n|---|---|---|---|")
        bench = Bench(y, f, arguments.data, Path(scratch))
        for name in arguments.names or known:
            for figure in importlib.import_module(f"benchmarks.speed.{name}").measure(bench):
                print(row(figure), flush=True)
                all_met &= figure.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main())
