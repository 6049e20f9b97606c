"""What the clients ask, with the library's answer to each. All proteins are made up."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

import lysite
from lysite.evolution.blast_database import build_database
from tests.bundles import tiny_bundle
from tests.support import random_protein
from tests.training.tiny import BlosumProfiles

_PROFILE_MODEL = "with-profiles"


class Case(NamedTuple):
    analysis: str  # the name of the call, in the library and in the client
    source: bytes
    options: dict[str, Any]
    expected: pl.DataFrame


class Cases(NamedTuple):
    small: list[Case]
    large: list[Case]  # FASTA, too long for the client to send in one request


def fasta(count: int, length: int, seed: int) -> bytes:
    return "".join(
        f">p{seed}_{n}\n{random_protein(length, seed * 10_000 + n)}\n" for n in range(count)
    ).encode()


def prepare_profiles(folder: Path, model_dir: Path) -> Path:
    """Installs a model that needs the evolution stage, and gives a BLAST database for it."""
    tiny_bundle(profiles=BlosumProfiles()).save(model_dir / f"{_PROFILE_MODEL}.lysite")
    return build_database([(f"p{n}", random_protein(120, n)) for n in range(20)], folder / "blast").path


def make_cases(database: Path) -> Cases:
    def case(analysis: str, source: bytes, **options: Any) -> Case:
        expected = getattr(lysite, analysis)(source, database=database, **options)
        assert len(expected), "an empty answer could not be wrong"
        return Case(analysis, source, options, expected)

    def small() -> Iterator[Case]:
        for seed in range(48):
            species = ("ecoli", "human", "mouse", "bsubtilis")[seed % 4]
            yield case("predict", fasta(1 + seed % 3, 200 + 10 * seed, seed), species=species)
        for seed in range(4):
            sequence = random_protein(120, seed)
            protein, position = f">p\n{sequence}\n".encode(), sequence.index("K") + 1
            table = f"protein,position,modification\np,{position},Acetyl\n".encode()
            yield case("predict", table, proteins=protein, species="ecoli")
            yield case("variants", f"p K{position}R\n".encode(), proteins=protein, species="ecoli")
            yield case("explain", protein, species="human", modification="malonylation", position=position)
            yield case("predict", protein, species="ecoli", model=_PROFILE_MODEL)

    def large() -> Iterator[Case]:
        for seed, count in enumerate((200, 300, 400, 700), 100):
            yield case("predict", fasta(count, 400, seed), species="human", modification="malonylation")
        # Long enough for the gateway to hold it on disk.
        bare = fasta(40, 40_000, 200).replace(b"K", b"R")
        yield case("predict", bare + fasta(100, 400, 201), species="ecoli")

    return Cases(list(small()), list(large()))
