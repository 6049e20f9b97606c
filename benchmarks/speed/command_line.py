"""`default` through the command line and the library."""

import random
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lysite
from benchmarks.harness import LYSITE, Bench, Figure, Process, count_lysines, run_process, seconds


def predict(bench: Bench, fasta: Path, species: str = "human", threads: int = 1, runs: int = 1) -> Process:
    options = ["--species", species, "--modification", "malonylation", "--threads", threads]
    output = bench.scratch / f"rows-{threading.get_ident()}.tsv"
    return run_process([*LYSITE, "predict", fasta, *options], runs, output)


def awkward_inputs(bench: Bench) -> dict[str, str]:
    human = list(bench.human_sequences())
    residues = "".join(human)
    starts = random.Random(0).sample(range(len(residues) - 50), 200_000)
    longest = max(human, key=len)
    return {
        f"the longest human protein ({len(longest):,} residues)": f">longest\n{longest}\n",
        "200,000 proteins of 50 residues": "".join(
            f">p{start}\n{residues[start : start + 50]}\n" for start in starts
        ),
        "100,000 residues, all K": f">k\n{'K' * 100_000}\n",
    }


def measure(bench: Bench) -> Iterator[Figure]:
    protein = bench.one_protein()
    single = bench.scratch / "one.fasta"
    single.write_text(f">one\n{protein}\n")
    predict(bench, single)  # fills the cache of compiled kernels

    human = bench.proteome("human")
    one_thread = predict(bench, human, runs=3)
    yield Figure(
        "human proteome, command line, one thread",
        count_lysines(human) / one_thread.seconds / bench.y,
        "Y",
        300,
    )
    yield Figure(
        "the same on two threads",
        one_thread.seconds / predict(bench, human, threads=2, runs=3).seconds,
        "x one",
        1.7,
    )

    with ThreadPoolExecutor(2) as both:  # what the second core is worth, with nothing shared
        apart = max(both.map(lambda _: predict(bench, human, runs=3).seconds, range(2)))
    yield Figure("the same in two processes at once", 2 * one_thread.seconds / apart, "x one")

    tenfold_fasta = bench.proteome("human", copies=10)
    tenfold = predict(bench, tenfold_fasta)
    yield Figure(
        "ten human proteomes, one thread", count_lysines(tenfold_fasta) / tenfold.seconds / bench.y, "Y", 300
    )
    on_two = predict(bench, tenfold_fasta, threads=2)
    yield Figure("the same on two threads", tenfold.seconds / on_two.seconds, "x one")
    yield Figure("peak memory at ten proteomes", tenfold.peak_mib, "MiB", at_most=1024)
    yield Figure("the same, against one proteome", tenfold.peak_mib / one_thread.peak_mib, "x", at_most=1.2)

    import_time = run_process([sys.executable, "-c", "import sklearn.ensemble"], runs=5).seconds
    yield Figure(
        "one protein, new process",
        predict(bench, single, runs=5).seconds / import_time,
        "x importing sklearn.ensemble",
        at_most=1,
    )

    def in_library(source: str | Path, species: str = "human") -> None:
        lysite.predict(source, species, modification="malonylation", threads=1)

    in_library(protein)
    yield Figure(
        "one protein, warm, library",
        seconds(lambda: in_library(protein), runs=101) / bench.f,
        "F",
        at_most=1 / 20,
    )
    yield Figure(
        "human proteome, library, one thread",
        count_lysines(human) / seconds(lambda: in_library(human), runs=1) / bench.y,
        "Y",
    )

    yield Figure(
        "E. coli proteome, command line", predict(bench, bench.proteome("ecoli"), "ecoli").seconds, "s"
    )
    for name, text in awkward_inputs(bench).items():
        single.write_text(text)
        yield Figure(f"{name}, command line", predict(bench, single).seconds, "s")
