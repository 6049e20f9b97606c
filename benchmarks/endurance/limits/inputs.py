"""Made-up inputs of exact sizes."""

import gzip
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from tests.support import random_protein

MIB = 1 << 20


def lysines(total: int, each: int = 1000) -> bytes:
    """Proteins of K alone, which have a site for every byte."""
    lengths = [min(each, total - start) for start in range(0, total, each)]
    return b"".join(b">p%d\n%s\n" % (number, b"K" * length) for number, length in enumerate(lengths))


def sparse(size: int, length: int = 20_000) -> Iterator[bytes]:
    """Proteins with one lysine each, so that the bytes run out long before the rows. Spaces fill the rest."""
    sequence = random_protein(length - 1).replace("K", "R").encode() + b"K"
    for number in count():
        record = b">p%d\n%s\n" % (number, sequence)
        if len(record) > size:
            yield b" " * size
            return
        size -= len(record)
        yield record


def write_sparse(path: Path, size: int, length: int = 20_000) -> int:
    """Gives the number of proteins."""
    with path.open("wb") as file:
        return sum(file.write(piece) > 0 and piece.startswith(b">") for piece in sparse(size, length))


def compressed_sparse(mebibytes: int) -> tuple[bytes, int]:
    """A small file that unpacks to this size, and its number of proteins."""
    block = b"".join(sparse(MIB))
    return gzip.compress(block) * mebibytes, block.count(b">") * mebibytes
