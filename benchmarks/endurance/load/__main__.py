"""`python -m benchmarks.endurance.load`: clients against split services, through one fault after another."""

import argparse
import os
import sys
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import lysite
from benchmarks.endurance.load.cases import make_cases, prepare_profiles
from benchmarks.endurance.load.clients import User
from benchmarks.endurance.load.disk import database_on, small_disk
from benchmarks.endurance.load.faults import Fault, Faults
from benchmarks.endurance.load.ledger import Ledger
from benchmarks.endurance.load.memory import MemoryLog
from benchmarks.endurance.program import Verdict, report, scratch_folder
from lysite.errors import UnavailableError
from tests.storage.postgres import Postgres
from tests.system.cluster import Cluster

_KINDS = ["lightgbm", "xgboost", "net"]
_TWICE = ("gateway", "aggregator", "jobs")  # the second replicas are never killed, so a leak has time to show
_BYSTANDERS = 24
_SHARE_WITH_FAULTS = 0.9
_RECOVERY_SECONDS = 10


class Episode(NamedTuple):
    fault: Fault
    start: float
    stop: float
    failure: str | None


def cause_faults(faults: list[Fault], seconds: float) -> Iterator[Episode]:
    """Evenly spread, and always with time to recover between them."""
    began = time.monotonic()
    for number, fault in enumerate(faults):
        due = began + number * seconds * _SHARE_WITH_FAULTS / len(faults)
        time.sleep(max(due - time.monotonic(), _RECOVERY_SECONDS))
        start, failure = time.monotonic(), None
        print(f"{start - began:4.0f} s: {fault.name}", file=sys.stderr)
        try:
            fault.cause()
        except AssertionError as error:
            failure = str(error)
        yield Episode(fault, start, time.monotonic() + _RECOVERY_SECONDS, failure)
    time.sleep(max(began + seconds - time.monotonic(), _RECOVERY_SECONDS))


def judge_calls(ledger: Ledger, episodes: list[Episode]) -> Iterator[Verdict]:
    right = ", ".join(f"{count:,} {way}" for way, count in sorted(ledger.right.items()))
    seen = f"{right}; wrong: {_listed(ledger.wrong)}"
    yield Verdict("answers equal the library's", seen, len(ledger.right) == 3 and not ledger.wrong)
    seen = f"{len(ledger.refusals):,} refusals; other failures: {_listed(ledger.unclean)}"
    yield Verdict("refusals are clean, and a retry succeeds", seen, not ledger.unclean)
    stray = [
        str(error)
        for at, error in ledger.refusals
        if isinstance(error, UnavailableError) and not any(each.start <= at <= each.stop for each in episodes)
    ]
    yield Verdict("nothing is unavailable between faults", _listed(stray), not stray)
    for fault, start, stop, failure in episodes:
        messages = [str(refusal.error) for refusal in ledger.refusals_between(start, stop)]
        unseen = [f"; none says {sign!r}" for sign in fault.signs if not any(sign in m for m in messages)]
        seen = failure or f"{len(messages):,} refusals{''.join(unseen)}"
        yield Verdict(fault.name, seen, not (failure or unseen))


def judge_services(ledger: Ledger, cluster: Cluster) -> Iterator[Verdict]:
    ended = [name for name, server in cluster.servers.items() if not server.running]
    yield Verdict("no service ends by itself", _listed(ended), not ended)
    with lysite.Client(cluster["gateway-2"].http_url) as client:
        stored = list(client.jobs.list())
    once_each = {job.id: job.sample_id for job in stored} == ledger.accepted
    succeeded = sum(job.state == "succeeded" for job in stored)
    counts = len(ledger.accepted), len(stored), succeeded, ledger.right["jobs"]
    seen = "{:,} accepted, {:,} stored, {:,} succeeded, {:,} fetched and right".format(*counts)
    yield Verdict("no accepted job is lost or doubled", seen, once_each and len(set(counts)) == 1)


def _listed(problems: list[str]) -> str:
    return "; ".join(f"{count} x {text}" for text, count in Counter(problems).most_common(5)) or "none"


def run(folder: Path, seconds: float, clients: int, only: list[str]) -> int:
    with ExitStack() as stack:
        disk, postgres = stack.enter_context(small_disk()), stack.enter_context(Postgres())
        cluster = stack.enter_context(Cluster(folder, database_url=database_on(disk, postgres)))
        database = prepare_profiles(folder, cluster.model_dir)
        cases, ledger, memory = make_cases(database), Ledger(), MemoryLog(cluster)
        cluster.add_split(_KINDS, _TWICE, jobs=True)
        cluster["evolution"].environment["LYSITE_DATABASE"] = database
        gateways = [cluster["gateway"], cluster["gateway-2"]]
        for gateway in gateways:
            gateway.environment["TMPDIR"] = disk
        cluster.start()

        users = [User(n, gateways[n % 2], n % 4 < 2, cases, ledger) for n in range(clients)]
        bystanders = [User(clients + n, gateways[1], n % 2 == 0, cases, ledger) for n in range(_BYSTANDERS)]
        schedule = Faults(cluster, postgres, disk, cases, bystanders).schedule(_KINDS)
        faults = [fault for fault in schedule if not only or any(word in fault.name for word in only)]
        stopping = threading.Event()
        with ThreadPoolExecutor(clients + 1) as pool:
            try:
                running = [pool.submit(each.run, stopping) for each in (memory, *users)]
                episodes = list(cause_faults(faults, seconds))
            finally:
                stopping.set()
            running += [pool.submit(user.finish) for user in bystanders]
        for each in running:
            each.result()
        return report([*judge_services(ledger, cluster), *judge_calls(ledger, episodes), *memory.verdicts()])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help="only the faults whose names have one of these words")
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=64)
    parser.add_argument("--keep", type=Path, help="a new folder in which the services' logs stay")
    arguments = parser.parse_args()
    if os.geteuid():
        parser.error("run it as root, which mounting the small disk needs")
    with scratch_folder(arguments.keep) as folder:
        return run(folder, arguments.seconds, arguments.clients, arguments.faults)


if __name__ == "__main__":
    sys.exit(main())
