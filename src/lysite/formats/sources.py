"""What Python callers may pass as input, turned into something that `open_input` reads."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import polars as pl

from lysite.formats.text import Source

Given = str | os.PathLike[str] | bytes | BinaryIO | TextIO | pl.DataFrame | Mapping[str, Any] | Iterable[Any]

_BARE_SEQUENCE = re.compile(r"[A-Z*_\- ]+|[a-z]{30,}")  # a short lower-case word is more likely a file name
_SUBSTITUTION = re.compile(r"(?:^|[\s:])(?:p\.)?\(?[A-Za-z]{1,3}\d+[A-Za-z]{1,3}\)?$")


def as_source(given: Given) -> Source:
    """A path, a file's text or bytes, an open file, a table, or sequences (plain, by name, or Biopython's).

    >>> as_source({"a": "MKA"}), as_source(["MKA"]), as_source("MKA"), as_source("in.fasta").name
    (b'>a\\nMKA\\n', b'>sequence_1\\nMKA\\n', b'>sequence\\nMKA\\n', 'in.fasta')
    """
    if isinstance(given, os.PathLike):
        return Path(given)
    if isinstance(given, str):
        is_text = "\n" in given or "\r" in given or given.startswith(">") or not given
        is_sequence = _BARE_SEQUENCE.fullmatch(given) and given != "-" and not os.path.exists(given)  # noqa: PTH110
        if is_sequence:
            return as_source({"sequence": given})
        return given.encode() if is_text else Path(given)
    if isinstance(given, bytes):
        return given
    if isinstance(given, io.TextIOBase):
        return given.read().encode()
    if isinstance(given, io.IOBase):
        return given  # type: ignore[return-value]
    if isinstance(given, pl.DataFrame):
        given.write_parquet(packed := io.BytesIO())  # so that its columns come back with their types
        return packed.getvalue()
    if hasattr(given, "to_csv") and hasattr(given, "columns"):  # from pandas
        return str(given.to_csv(sep="\t", index=False)).encode()
    pairs = given.items() if isinstance(given, Mapping) else map(_named, enumerate(given, 1))
    return "".join(f">{_one_line(header)}\n{_one_line(sequence)}\n" for header, sequence in pairs).encode()


def as_variant_source(given: Given) -> Source:
    """As `as_source`, but that a string or a list holds substitutions, and not sequences.

    >>> as_variant_source(["P1 K6R", ("P2", "A3K")]), as_variant_source("P1 K6R")
    (b'P1 K6R\\nP2 A3K\\n', b'P1 K6R')
    """
    if isinstance(given, str) and _SUBSTITUTION.search(given) and not os.path.exists(given):  # noqa: PTH110
        return given.encode()
    if isinstance(given, list | tuple | set | Iterator | pl.Series) and not isinstance(given, io.IOBase):
        lines = (item if isinstance(item, str) else " ".join(map(str, item)) for item in given)
        return "".join(f"{_one_line(line)}\n" for line in lines).encode()
    return as_source(given)


def _named(numbered: tuple[int, Any]) -> tuple[object, object]:
    number, item = numbered
    if hasattr(item, "seq"):
        return item.description if item.description.startswith(item.id) else item.id, item.seq
    return item if isinstance(item, tuple) else (f"sequence_{number}", item)


def _one_line(text: object) -> str:
    return " ".join(str(text).split())
