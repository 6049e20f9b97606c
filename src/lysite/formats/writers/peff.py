"""PEFF 1.0: the proteins, with their called sites as predicted modifications, for search engines to read."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import numpy as np
import polars as pl

from lysite import __version__
from lysite.errors import UsageError
from lysite.files import read_pieces
from lysite.formats import headers
from lysite.formats.modifications import ACYLATIONS
from lysite.formats.results import Results, scored_sites

_DATABASE = """\
# DbName=lysite-{prefix}
# Prefix={prefix}
# DbDescription=Proteins with predicted lysine acylation sites
# DbSource=lysite
# DbVersion={version}
# NumberOfEntries={entries}
# SequenceType=AA
# OptionalTagDef=predicted:Predicted by lysite, not observed
# //
"""
_LINE_RESIDUES = 60
_MOST_PREFIXES = 16  # each keeps a file open
_KNOWN_PREFIX = re.compile(r"(sp|tr)\|([^|]+)|([a-z]{2,4}):(.+)")
_DESCRIPTION = re.compile(r"\\PName=([^\\]+)|^\S+\s+(?!\\|[A-Z]{2}=)(.{1,1000}?)(?=\s[A-Z]{2}=|\s\\|$)")
_WITHOUT_SYNTAX = str.maketrans("()|\\", "[]//")


class _Protein(NamedTuple):
    name: str
    header: str
    sequence: str


_Sites = set[tuple[int, str]]  # positions and modifications


def render(results: Results) -> Iterator[bytes]:
    # The header counts the entries of each source database, so they wait on disk.
    with ExitStack() as stack:
        entries: dict[str, IO[bytes]] = {}
        counts: Counter[str] = Counter()
        uses: Counter[str] = Counter()
        for protein, sites in _proteins(results):
            known = _KNOWN_PREFIX.match(protein.name)
            prefix, name = filter(None, known.groups()) if known else ("gen", protein.name)
            if prefix not in entries and len(entries) >= _MOST_PREFIXES:
                prefix, name = "gen", protein.name
            identifier = f"{prefix}:" + re.sub(r"[\s:\\]", "_", _ascii(name))
            while uses[identifier]:
                uses[identifier] += 1
                identifier = f"{identifier}_{uses[identifier]}"
            uses[identifier] = 1
            if prefix not in entries:
                entries[prefix] = stack.enter_context(TemporaryFile(prefix="lysite-"))
            entries[prefix].write(_entry(identifier, protein, sites).encode())
            counts[prefix] += 1

        models = "".join(f"# GeneralComment=Model {_text(m.name)}@{m.hash}\n" for m in results.report.models)
        databases = "".join(
            _DATABASE.format(prefix=prefix, version=__version__, entries=count)
            for prefix, count in (counts or {"gen": 0}).items()
        )
        yield f"# PEFF 1.0\n{models}# //\n{databases}".encode()
        for stream in entries.values():
            stream.seek(0)
            yield from read_pieces(stream)


def _proteins(results: Results) -> Iterator[tuple[_Protein, _Sites]]:
    """Each record of a FASTA file; or, once all are known, each protein in which a table has a site."""
    of_table: dict[_Protein, _Sites] = defaultdict(set)
    for chunk in results.chunks:
        sites = scored_sites(chunk, "PEFF")
        proteins = sites if chunk.proteins is None else chunk.proteins
        if "is_window" in proteins or proteins["sequence"].has_nulls():
            raise UsageError("PEFF holds whole proteins, not windows. With a table, give --proteins.")
        described = proteins.select("protein", pl.col("header").fill_null(""), "sequence")
        if chunk.proteins is None:
            for *protein, position, modification, call in described.hstack(
                sites.select("position", "modification", "call")
            ).iter_rows():
                of_table[_Protein(*protein)].update([(position, modification)] if call else [])
            continue
        called: dict[int, _Sites] = defaultdict(set)
        owners = pl.Series("owner", np.repeat(np.arange(len(proteins)), proteins["rows"].to_numpy()))
        calls = sites.select(owners, "position", "modification").filter(sites["call"])
        for owner, position, modification in calls.iter_rows():
            called[owner].add((position, modification))
        for owner, row in enumerate(described.iter_rows()):
            yield _Protein(*row), called[owner]
    yield from of_table.items()


def _entry(identifier: str, protein: _Protein, sites: _Sites) -> str:
    description = _DESCRIPTION.search(protein.header)
    described = {
        "PName": description and (description[1] or description[2]),
        "GName": headers.gene(protein.header),
        "NcbiTaxId": headers.taxon(protein.header),
        "TaxName": headers.organism(protein.header),
    }
    values = defaultdict(str, {key: _text(value) for key, value in described.items() if value})
    values["Length"] = str(len(protein.sequence))
    for position, modification in sorted(sites):
        key, accession, name = _term(modification)
        values[key] += f"({position}|{accession}|{name}|predicted)"
    keys = "".join(f" \\{key}={value}" for key, value in values.items() if value)
    lines = (
        protein.sequence[at : at + _LINE_RESIDUES] for at in range(0, len(protein.sequence), _LINE_RESIDUES)
    )
    return "\n".join([f">{identifier}{keys}", *lines, ""])


def _term(modification: str) -> tuple[str, str, str]:
    known = ACYLATIONS.get(modification)
    return ("ModResPsi", *known.psi_mod) if known and known.psi_mod else ("ModRes", "", modification)


def _ascii(text: str) -> str:
    """PEFF allows no other characters."""
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not unicodedata.combining(letter))
    return re.sub("[^ -~]", "?", text if text.isascii() else "".join(letters))


def _text(value: str) -> str:
    """Brackets and bars would split the value in some parsers, even where they are escaped."""
    return _ascii(value).translate(_WITHOUT_SYNTAX).strip()
