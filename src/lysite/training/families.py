"""Protein families, and folds that keep each family whole.

Two proteins are joined where they align at 30% identity over half of either one's length. A family is
everything that such joins connect.
"""

import shutil
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from lysite.arrays import Flags, Indices
from lysite.errors import SetupError
from lysite.evolution.programs import run_program

IDENTITY = 0.3
COVERAGE = 0.5
E_VALUE = 0.001
_MOST_HITS = 1000  # for each protein; a larger family is still connected through its members


def find_families(sequences: Sequence[str], threads: int = 1, names: Sequence[str] = ()) -> Indices:
    """Each sequence's family, numbered in order of first appearance. Those of one name are joined too."""
    distinct = {sequence: number for number, sequence in enumerate(dict.fromkeys(sequences))}
    numbers = [distinct[sequence] for sequence in sequences]
    joins = _joins(list(distinct), threads) if len(distinct) > 1 else []
    first: dict[str, int] = {}
    joins += [(first.setdefault(name, number), number) for name, number in zip(names, numbers, strict=False)]
    return _connect(len(distinct), joins)[numbers]


def assign_folds(family: Indices, task: Indices, labels: Flags, folds: int, seed: int) -> Indices:
    """Each row's fold. Whole families are dealt so that every task's sites and other lysines spread evenly.

    >>> assign_folds(np.array([0, 0, 1, 2]), np.zeros(4, int), np.ones(4, bool), folds=2, seed=0).tolist()
    [0, 0, 1, 1]
    """
    family = np.unique(family, return_inverse=True)[1]
    stratum = np.unique(2 * task + labels, return_inverse=True)[1]
    shares = np.zeros((family.max(initial=-1) + 1, stratum.max(initial=0) + 1))
    np.add.at(shares, (family, stratum), 1 / np.bincount(stratum)[stratum])

    # Large families go first, while small ones are left to even things out. The noise lets the seed matter.
    noise = np.random.default_rng(seed).uniform(0.7, 1.3, len(shares))
    filled = np.zeros((folds, shares.shape[1]))
    fold = np.empty(len(shares), np.int64)
    for turn, chosen in enumerate(np.argsort(-shares.max(axis=1) * noise)):
        fold[chosen] = turn if turn < folds else (filled @ shares[chosen]).argmin()
        filled[fold[chosen]] += shares[chosen]
    return fold[family]


def _joins(sequences: list[str], threads: int) -> list[tuple[int, int]]:
    with tempfile.TemporaryDirectory(prefix="lysite-families-") as name:
        folder = Path(name)
        with (folder / "proteins.fasta").open("w", encoding="ascii") as fasta:
            fasta.writelines(f">{number}\n{sequence}\n" for number, sequence in enumerate(sequences))
        for program, *arguments in _search_commands(threads):
            run_program(program, arguments, folder)
        joins = []
        with (folder / "hits.tsv").open(encoding="ascii") as hits:
            for query, target, percent, *spans in map(str.split, hits):
                start, end, length = np.array(spans, int).reshape(2, 3).T
                if float(percent) >= 100 * IDENTITY and (end - start + 1 >= COVERAGE * length).any():
                    joins.append((int(query), int(target)))
        return joins


def _search_commands(threads: int) -> list[list[str]]:
    """All against all. A hit is: query, target, percent identity, then each side's start, end and length."""
    if shutil.which("mmseqs"):
        search = (
            f"mmseqs easy-search proteins.fasta proteins.fasta hits.tsv scratch --dbtype 1 -s 7.5 "
            f"-e {E_VALUE} --max-seqs {_MOST_HITS} --threads {threads} -v 1 "
            "--format-output query,target,pident,qstart,qend,qlen,tstart,tend,tlen"
        )
        return [search.split()]
    if shutil.which("blastp") and shutil.which("makeblastdb"):
        search = (
            f"blastp -query proteins.fasta -db proteins -out hits.tsv -evalue {E_VALUE} -seg yes "
            f"-soft_masking true -max_target_seqs {_MOST_HITS} -num_threads {threads} -outfmt"
        )
        return [
            ["makeblastdb", "-in", "proteins.fasta", "-dbtype", "prot", "-out", "proteins"],
            [*search.split(), "6 qseqid sseqid pident qstart qend qlen sstart send slen"],
        ]
    raise SetupError(
        "Finding protein families needs MMseqs2 or BLAST+ on the PATH (Debian: mmseqs2 or ncbi-blast+). "
        "Install one, or name a table of folds with --folds."
    )


def _connect(count: int, joins: Iterable[tuple[int, int]]) -> Indices:
    first = list(range(count))  # leads, step by step, to the first member of the family

    def founder(member: int) -> int:
        while first[member] != member:
            first[member] = first[first[member]]
            member = first[member]
        return member

    for pair in joins:
        earlier, later = sorted(map(founder, pair))
        first[later] = earlier
    return np.unique([founder(member) for member in range(count)], return_inverse=True)[1]
