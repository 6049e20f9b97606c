"""Finds the protein that a table names, in the FASTA file that goes with it."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice

import numpy as np
import polars as pl

from lysite.errors import LimitError
from lysite.formats import headers
from lysite.formats.fasta import MAX_RESIDUES, Record, Typed, checked, read_typed
from lysite.formats.results import Problem
from lysite.formats.sniff import may_be_sequences, unrecognised
from lysite.formats.text import Input

_Entries = dict[str, int | None]  # None where a name fits different sequences

_MOST_ON_A_SERVER = 1_000_000
_MOST_BYTES_REMEMBERED = 32 << 20  # of answers, which hold copies of the sequences
_COLUMNS = {
    "entry": pl.UInt32,
    **dict.fromkeys(("protein", "header", "accession", "gene", "species", "sequence", "problem"), pl.String),
}


class ProteinIndex:
    """By the header's first word; else by accession; else by entry name or gene."""

    def __init__(self, file: Input, max_residues: int = MAX_RESIDUES) -> None:
        if not may_be_sequences(file):
            raise unrecognised(file, "FASTA for the proteins")
        self._file_name = file.name
        self._max_residues = max_residues
        self._problems: dict[int, Problem] = {}
        self._asked = pl.Series(dtype=pl.String)
        self._found = pl.DataFrame(schema=_COLUMNS)  # for each name asked
        # Each is held in memory, where a short one takes far more room than its bytes.
        most = None if file.max_bytes is None else _MOST_ON_A_SERVER + 1
        typed = list(islice(read_typed(file, False, max_residues), most))
        if len(typed) == most:
            raise LimitError(f"{file.name} has over {_MOST_ON_A_SERVER:,} proteins.")
        self._records = [record for record in typed if isinstance(record, Typed)]
        self.only_name = self._records[0].name if len(typed) == 1 else None  # if there is just one protein

    def look_up(self, names: pl.Series) -> pl.DataFrame:
        """A row for each name: the protein's `entry` number and what is known of it, or else a `problem`."""
        if names.is_empty():
            return self._found.clear()
        if self._found.estimated_size() > _MOST_BYTES_REMEMBERED:
            self._asked, self._found = self._asked.clear(), self._found.clear()
        names = names.fill_null("")
        new = names.filter(~names.is_in(self._asked.implode())).unique()
        if len(new):
            columns = zip(*map(self._describe, new.to_list()), strict=True)
            described = pl.DataFrame(list(columns), _COLUMNS, orient="col")
            # Rows are picked ten times faster from one chunk than from several.
            self._found = pl.concat([self._found, described], rechunk=True)
            self._asked.append(new)
        places = np.arange(len(self._asked))
        return self._found[names.replace_strict(self._asked, places, return_dtype=pl.UInt32)]

    def _describe(self, name: str) -> tuple[object, ...]:
        entry = self._names.get(name) or self._find(name)  # an exact name needs no search
        if isinstance(entry, str):
            return _refused(name, entry)
        record = self._protein(entry)
        if isinstance(record, Problem):
            place = f"line {record.line} of {self._file_name}"
            return _refused(name, f"the protein, at {place}, was skipped: {record.reason}")
        name, header = record.name, record.header
        described = headers.accession(name), headers.gene(header), headers.species(header)
        return entry, name, header, *described, record.sequence, None

    def _protein(self, entry: int) -> Record | Problem:
        """Checked when it is first wanted, as a table names few of a database's proteins."""
        typed = self._records[entry]
        record = self._problems.get(entry) or checked(typed, self._max_residues)
        if isinstance(record, Problem):
            self._problems[entry] = record
        else:  # so that it is not tidied again
            self._records[entry] = Typed(typed.header, typed.line, record.sequence)
        return record

    def _find(self, name: str) -> int | str:
        if not name:
            return "the row names no protein"
        for entries, key in self._places(name):
            if key in entries:
                entry = entries[key]
                return f"different proteins in {self._file_name} have this name" if entry is None else entry
        return f"the protein is not in {self._file_name}"

    def _places(self, name: str) -> Iterator[tuple[_Entries, str]]:
        yield self._names, name
        # Tables hold whole headers too, and lysite's own has an apostrophe before what looks like a formula.
        word = next(iter(name.lstrip(">'").split()), name)
        yield self._names, word
        yield self._accessions, headers.accession(word) or word.upper()
        yield self._aliases, name

    @cached_property
    def _names(self) -> _Entries:
        return self._entries(enumerate(record.name for record in self._records))

    @cached_property
    def _accessions(self) -> _Entries:
        return self._entries(enumerate(headers.accession(record.name) for record in self._records))

    @cached_property
    def _aliases(self) -> _Entries:
        return self._entries(
            (entry, alias)
            for entry, record in enumerate(self._records)
            if not headers.is_decoy(record.name)
            for alias in (record.name.split("|")[-1], headers.gene(record.header or ""))
        )

    def _entries(self, keys: Iterable[tuple[int, str | None]]) -> _Entries:
        entries: _Entries = {}
        for entry, key in keys:
            if key and (first := entries.setdefault(key, entry)) != entry:
                entries[key] = None if first is None else self._either(first, entry)
        return entries

    def _either(self, first: int, second: int) -> int | None:
        """Of two records with one name, the one to use; None if both are sound and they differ."""
        one, other = self._protein(first), self._protein(second)
        if isinstance(other, Problem):
            return first
        if isinstance(one, Problem):
            return second
        return first if one.sequence == other.sequence else None


def _refused(name: str, reason: str) -> tuple[object, ...]:
    return None, name or None, None, None, None, None, None, reason
