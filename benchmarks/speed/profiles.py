"""`lysite profile` against the paper's psiblast command under `xargs -P`, with an empty cache."""

import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import LYSITE, Bench, Figure, run_process, seconds
from benchmarks.records import read_records
from lysite.concurrency import available_cores
from lysite.evolution.blast_database import BlastDatabase
from lysite.evolution.folder import ProfileFolder

# From Debian's mmseqs2-examples and metastudent-data.
SMALL = Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz")
LARGE = Path("/usr/share/metastudent-data/dataset_201401/BPO/goasp.fasta")
PAPERS_COMMAND = "psiblast -query {} -num_iterations 3 -inclusion_ethresh 0.001 -out_ascii_pssm {}.pssm"


def measure(bench: Bench) -> Iterator[Figure]:
    small = bench.scratch / "small-database"
    run_process([*LYSITE, "database", "build", SMALL, "-o", small])
    yield from compare(bench, small, proteins=200)
    yield from compare(bench, LARGE, proteins=20)


def compare(bench: Bench, database: Path, proteins: int) -> Iterator[Figure]:
    folder, cores = bench.scratch / f"profiles-{database.stem}", available_cores()
    (folder / "theirs").mkdir(parents=True)
    records = random.Random(0).sample(read_records(bench.data / "corpus" / "proteins.fasta"), proteins)
    queries = {record.name: f">{record.name}\n{record.sequence}\n" for record in records}
    (folder / "all.fasta").write_text("".join(queries.values()))
    for name, text in queries.items():
        (folder / "theirs" / name).write_text(text)

    def run_papers_command() -> None:
        subprocess.run(
            ["xargs", f"-P{cores}", "-I{}", *PAPERS_COMMAND.split(), "-db", database],
            input="\n".join(queries).encode(),
            cwd=folder / "theirs",
            env=os.environ | {"BLAST_USAGE_REPORT": "false"},
            capture_output=True,
            check=True,
        )

    theirs = seconds(run_papers_command, runs=1)
    command = [*LYSITE, "profile", folder / "all.fasta", "--database", database, "-o", folder / "ours"]
    ours = run_process(["env", f"LYSITE_DATABASE_URL=sqlite:///{folder}/cache.db", *command]).seconds
    size = BlastDatabase.open(database).sequences
    work = f"profiles of {proteins} proteins against {size:,}, whole process, {cores} cores"
    yield Figure(work, theirs / ours, "times the rate of the paper's command", at_least=1.2)

    ours_found, theirs_found = ProfileFolder(folder / "ours"), ProfileFolder(folder / "theirs")
    searched = [record.sequence for record in records if (folder / "theirs" / f"{record.name}.pssm").exists()]
    pairs = zip(ours_found.profiles(searched), theirs_found.profiles(searched), strict=True)
    differing = sum(not np.array_equal(first.scores, second.scores) for first, second in pairs)
    yield Figure(f"of its {len(searched)} matrices, those that differ from ours", differing, "", at_most=0)
