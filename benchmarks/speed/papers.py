"""The papers' models, from FASTA to TSV as a whole process on one thread.

`kmal-sp` does not ship. Name a bundle in LYSITE_KMAL_SP, and its BLAST database in LYSITE_DATABASE. Without
them, the E. coli model is first trained against the E. coli proteome, which takes some minutes.
"""

import math
import os
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from benchmarks.harness import LYSITE, Bench, Figure, count_lysines, run_process
from benchmarks.records import read_records
from lysite.models.store import ModelStore

PROTEOME_LYSINES = 55_000


def rate(bench: Bench, fasta: Path, model: str | Path, species: str, *options: object) -> float:
    """In Y. The faster of two runs, so that the first may fill the caches."""
    command = [*LYSITE, "predict", fasta, "--model", model, "--species", species, "--threads", 1, *options]
    seconds = run_process(command, runs=2, output=bench.scratch / "rows.tsv").seconds
    return count_lysines(fasta) / seconds / bench.y


def kmal_sp(bench: Bench) -> tuple[Path, Path]:
    """A bundle and its database."""
    if "LYSITE_KMAL_SP" in os.environ:
        return Path(os.environ["LYSITE_KMAL_SP"]), Path(os.environ["LYSITE_DATABASE"])
    database, folder, corpus = bench.scratch / "ecoli-blast", bench.scratch / "kmal-sp", bench.data / "corpus"
    run_process([*LYSITE, "database", "build", bench.proteome("ecoli"), "-o", database])
    inputs = ["--data", bench.data / "published", "--database", database, "--species", "ecoli"]
    inputs += ["--proteins", corpus / "proteins.fasta", "--folds", corpus / "folds.tsv"]
    run_process([*LYSITE, "reproduce", "kmal-sp", *inputs, "-o", folder])
    return folder / "kmal-sp.lysite", database


def malonylated_proteins(bench: Bench, species: str) -> Path:
    """Training has cached their profiles. They are repeated until they are a bacterial proteome's worth."""
    sites = pl.read_csv(bench.data / "corpus" / "sites.tsv", separator="\t")
    names = set(sites.filter(modification="malonylation", species=species)["protein"])
    path = bench.scratch / f"malonylated-{species}.fasta"
    records = read_records(bench.data / "corpus" / "proteins.fasta")
    sequences = [record.sequence for record in records if record.name in names]
    copies = math.ceil(PROTEOME_LYSINES / "".join(sequences).count("K"))
    path.write_text("".join(f">p{number}\n{letters}\n" for number, letters in enumerate(sequences * copies)))
    return path


def measure(bench: Bench) -> Iterator[Figure]:
    store, proteome = ModelStore(), bench.proteome("ecoli")
    for species in store.get("stallion").info.species:
        work = f"stallion for {species}, on the E. coli proteome, end to end"
        yield Figure(work, rate(bench, proteome, "stallion", species), "Y", 50)
    bundle, database = kmal_sp(bench)
    for species in store.open(bundle).info.species:
        value = rate(bench, malonylated_proteins(bench, species), bundle, species, "--database", database)
        yield Figure(f"kmal-sp for {species}, end to end, profiles cached", value, "Y", 15)
