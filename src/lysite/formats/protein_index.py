"""Finds the protein that a table names, in the FASTA file that goes with it."""

from collections.abc import Iterable, Iterator

import polars as pl

from lysite.formats import headers
from lysite.formats.fasta import MAX_RESIDUES, Record, read_fasta
from lysite.formats.results import Problem
from lysite.formats.sniff import may_be_sequences, unrecognised
from lysite.formats.text import Input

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
        self._records: list[Record] = []
        self._unusable: dict[str, str] = {}
        self._names: dict[str, int | None] = {}  # None where a name fits different sequences
        self._accessions: dict[str, int | None] = {}
        self._aliases: dict[str, int | None] | None = None  # few tables need them
        self._found: dict[str, tuple[object, ...]] = {}
        for record in read_fasta(file, False, max_residues):
            if isinstance(record, Problem):
                reason = f"the protein, at line {record.line} of {file.name}, was skipped: {record.reason}"
                self._unusable[headers.accession(record.record) or record.record] = reason
                continue
            self._records.append(record)
            self._add(self._names, [record.name], len(self._records) - 1)
            self._add(self._accessions, [headers.accession(record.name)], len(self._records) - 1)

    @property
    def only_name(self) -> str | None:
        """If there is just one protein."""
        return self._records[0].name if len(self._records) == 1 and not self._unusable else None

    def look_up(self, names: pl.Series) -> pl.DataFrame:
        """A row for each name: the protein's `entry` number and what is known of it, or else a `problem`."""
        distinct = names.fill_null("").unique().sort()
        for name in distinct.to_list():
            if name not in self._found:
                self._found[name] = self._describe(name)
        found = pl.DataFrame([self._found[name] for name in distinct.to_list()], _COLUMNS, orient="row")
        return found[distinct.search_sorted(names.fill_null(""))]

    def _describe(self, name: str) -> tuple[object, ...]:
        entry = self._find(name)
        if isinstance(entry, str):
            return None, name or None, None, None, None, None, None, entry
        name, header, sequence, _ = self._records[entry]
        described = headers.accession(name), headers.gene(header), headers.species(header)
        return entry, name, header, *described, sequence, None

    def _find(self, name: str) -> int | str:
        if not name:
            return "the row names no protein"
        for entries, key in self._places(name):
            if key in entries:
                entry = entries[key]
                return f"different proteins in {self._file_name} have this name" if entry is None else entry
            if key in self._unusable:
                return self._unusable[key]
        return f"the protein is not in {self._file_name}"

    def _places(self, name: str) -> Iterator[tuple[dict[str, int | None], str]]:
        yield self._names, name
        # Tables hold whole headers too, and lysite's own has an apostrophe before what looks like a formula.
        word = next(iter(name.lstrip(">'").split()), name)
        yield self._names, word
        yield self._accessions, headers.accession(word) or word.upper()
        if self._aliases is None:
            self._aliases = {}
            for entry, record in enumerate(self._records):
                if not headers.is_decoy(record.name):
                    aliases = [record.name.split("|")[-1], headers.gene(record.header)]
                    self._add(self._aliases, aliases, entry)
        yield self._aliases, name

    def _add(self, entries: dict[str, int | None], keys: Iterable[str | None], entry: int) -> None:
        for key in filter(None, keys):
            first = entries.setdefault(key, entry)
            if first is not None and self._records[first].sequence != self._records[entry].sequence:
                entries[key] = None
