"""`python -m benchmarks.endurance.limits [NAME ...]`: each limit from both sides, under a memory cap."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.endurance.limits import queues, sizes, tables
from benchmarks.endurance.limits.cap import MemoryCap
from benchmarks.endurance.limits.rig import Rig
from benchmarks.endurance.program import Verdict, report, scratch_folder

_CHECKS = {
    check.__name__: check
    for check in (
        *(sizes.protein, sizes.request, sizes.bulk_bytes, sizes.bulk_rows, sizes.command_line),
        *(tables.tables, queues.in_flight, queues.jobs, queues.searches),
    )
}


def verdicts(rig: Rig, names: list[str]) -> Iterator[Verdict]:
    for name in names:
        try:
            yield from _CHECKS[name](rig)
        except Exception as error:  # such as a server that the cap has killed
            yield Verdict(f"the rest of {name}", repr(error), held=False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"any of: {', '.join(_CHECKS)}")
    parser.add_argument("--keep", type=Path, help="a new folder in which the servers' logs stay")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(_CHECKS):
        parser.error(f"there is no check {min(unknown)!r}")
    with scratch_folder(arguments.keep) as folder, MemoryCap() as cap:
        print(f"lysite's processes share 2 GiB, by {cap.means}.")
        rig = Rig(folder, cap)
        rig.install_models()
        return report(verdicts(rig, arguments.names or list(_CHECKS)))


if __name__ == "__main__":
    sys.exit(main())
