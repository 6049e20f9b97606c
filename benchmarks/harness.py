"""What every benchmark shares: the yardsticks, the inputs and the clock.

A benchmark is a module in `benchmarks/speed/` with `measure(bench) -> Iterator[Figure]`.
"""

import gzip
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

LYSITE = [sys.executable, "-m", "lysite"]

_TIMER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


class Figure(NamedTuple):
    work: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )


class Process(NamedTuple):
    seconds: float
    peak_mib: float


@dataclass(frozen=True)
class Bench:
    y: float  # windows a second of iFeatureOmegaCLI
    f: float  # seconds for one call of a 1,000-tree forest
    data: Path
    scratch: Path

    def proteome(self, name: str, copies: int = 1) -> Path:
        """`ecoli`, `mtuberculosis` or `human`, as plain FASTA."""
        path = self.scratch / f"{name}-{copies}.fasta"
        if not path.exists():
            text = gzip.decompress((self.data / "proteomes" / f"{name}.fasta.gz").read_bytes())
            renamed = (text.replace(b"\n>", b"\n>c%d_" % copy) if copy else text for copy in range(copies))
            path.write_bytes(b"".join(renamed))
        return path

    def human_sequences(self) -> Iterator[str]:
        records = self.proteome("human").read_text().split(">")
        return (record.partition("\n")[2].replace("\n", "") for record in records)

    def one_protein(self) -> str:
        """The first human protein with 400 residues."""
        return next(sequence for sequence in self.human_sequences() if len(sequence) == 400)


def count_lysines(fasta: Path) -> int:
    with fasta.open() as lines:
        return sum(line.count("K") for line in lines if not line.startswith(">"))


def seconds(work: Callable[[], object], runs: int = 3) -> float:
    """The median time of `work`."""
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def run_process(command: Sequence[object], runs: int = 1, output: Path | None = None) -> Process:
    """The fastest of some runs of a whole process, and its peak memory. `output` is passed as `-o`."""
    # A child's peak starts at its parent's, so a small process stands between this one and it.
    timed = [sys.executable, "-S", "-c", _TIMER, *map(str, command)]
    if output:
        timed += ["-o", str(output)]

    def once() -> Process:
        if output:
            output.unlink(missing_ok=True)  # or this run would be charged for deleting the last one's
        return Process(*map(float, subprocess.check_output(timed).split()))

    return min(once() for _ in range(runs))
