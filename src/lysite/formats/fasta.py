"""Reads FASTA as people save and paste it, a record at a time."""

import re
import string
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import TextIO

from msgspec import Struct

from lysite.errors import InputError, UsageError
from lysite.formats.results import Problem, Report
from lysite.formats.sniff import may_be_sequences, unrecognised
from lysite.formats.text import Input
from lysite.sequences.alphabet import PADDING

MAX_RESIDUES = 100_000
LONGEST_WINDOW = 61

_RECORDS_INSPECTED = 20
_LONGEST_PIECE = 1 << 16  # of a line, so that one endless line cannot fill memory
_TYPED_PER_RESIDUE = 20  # room for numbering, spaces and alignment gaps
_INVISIBLE = "\ufeff\u200b\u00a0"  # left by joining files and by pasting from web pages
_DROP_LAYOUT = str.maketrans(string.ascii_lowercase, string.ascii_uppercase, string.digits + _INVISIBLE)
_CAPITALS = string.ascii_uppercase.encode()
_INDENT = " \t" + _INVISIBLE
_HEADER = re.compile(rf"\n[{_INDENT}]*+>(.*)")
_COMMENT = re.compile(rf"\n[{_INDENT}]*+[#;].*")
_NOT_A_RESIDUE = re.compile(r"[^A-Z*]")
_NUCLEOTIDES = re.compile(r"[ACGTUNRYKMSWBDHV\-.]{8,}")


class Record(Struct, frozen=True, gc=False):
    name: str  # the header's first word, as typed
    header: str
    sequence: str
    line: int


class Typed(Struct, frozen=True, gc=False):
    """A record before its sequence is checked."""

    header: str | None
    line: int
    body: str | None  # from that line on, less the header and comments. None if there was too much to keep.

    @property
    def name(self) -> str:
        words = (self.header or "").split(None, 1)
        return words[0] if words else "sequence" if self.header is None else f"line_{self.line}"

    def letters(self) -> str:
        return "".join((self.body or "").split()).translate(_DROP_LAYOUT)

    def with_sequence(self, sequence: str) -> Record:
        name = self.name
        return Record(name, self.header or name, sequence, self.line)

    def lines(self) -> Iterator[tuple[int, str]]:
        numbered = enumerate((self.body or "").split("\n"), self.line)
        return ((number, line) for number, line in numbered if line.strip())


def read_fasta(
    file: Input, windows: bool | None = False, max_residues: int = MAX_RESIDUES
) -> Iterator[Record | Problem]:
    """Each record, or why it cannot be used. With `windows=None`, what looks like windows is refused."""
    if not may_be_sequences(file):
        raise unrecognised(file, "FASTA")
    for record in read_typed(file, windows, max_residues):
        yield record if isinstance(record, Problem) else checked(record, max_residues, windows)


def read_typed(file: Input, windows: bool | None, max_residues: int) -> Iterator[Typed | Problem]:
    """For a caller that needs only some of the records, and has those `checked`."""
    records = _split_records(file.text(), max_residues * _TYPED_PER_RESIDUE)
    first = list(islice(records, _RECORDS_INSPECTED))
    if not first:
        raise InputError(f"There are no sequences in {file.name}: it is empty.")
    if len(first) == 1 and first[0].header is None and windows is not False:
        one_a_line = [Typed("", number, text) for number, text in first[0].lines()]
        if one_a_line and (windows or _look_like_windows(one_a_line[:_RECORDS_INSPECTED])):
            first = one_a_line
    if windows is None and _look_like_windows(first):
        raise UsageError(
            f"The sequences in {file.name} look like windows around a lysine, which would score wrongly as "
            "proteins. Say which they are, with --windows or --whole-proteins."
        )
    filled = [letters for record in first if (letters := record.letters())]
    if filled and all(map(_is_nucleic, filled)):
        raise InputError(f"The sequences in {file.name} are DNA or RNA. Translate them to protein first.")

    if first[0].header is None and len(first) > 1:
        yield Problem("text before the first header", first.pop(0).line, "it has no '>' line to name it")
    yield from first
    yield from records


def checked(record: Typed, max_residues: int, as_window: bool | None = False) -> Record | Problem:
    if record.body is None:
        return Problem(record.name, record.line, f"it is over the limit of {max_residues:,} residues")
    return _as_window(record) if as_window else _as_protein(record, max_residues)


def usable_records(records: Iterable[Record | Problem], report: Report) -> Iterator[Record]:
    """The report hears of the others. It is an error if none is left."""
    found = False
    for record in records:
        if isinstance(record, Problem):
            report.skip(record)
        else:
            found = True
            yield record
    if not found:
        raise InputError(f"No record can be used. The first is {report.problems[0]}.")


def _pieces(text: TextIO) -> Iterator[str]:
    """Lines, each after its line break, with comments blanked. Only a very long sequence is cut mid-line."""
    opening = "\n"
    while piece := text.read(_LONGEST_PIECE):
        piece = opening + piece + text.readline(_LONGEST_PIECE)
        opening = "\n" if piece.endswith("\n") else ""
        last_line = piece[piece.rfind("\n") :]
        if _HEADER.match(last_line) or _COMMENT.match(last_line):  # the rest of it is of no use
            while not opening and (rest := text.readline(_LONGEST_PIECE)):
                opening = "\n" if rest.endswith("\n") else ""
        piece = piece.removesuffix("\n")
        yield _COMMENT.sub("\n", piece) if "#" in piece or ";" in piece else piece


def _split_records(text: TextIO, most_typed: int) -> Iterator[Typed]:
    header: str | None = None
    body: str | None = ""
    start = number = 0
    for piece in _pieces(text):
        parts = _HEADER.split(piece)
        for stretch, next_header in zip_longest(parts[::2], parts[1::2]):
            number += stretch.count("\n")
            if not start and (stretch := stretch.lstrip()):  # text before any header
                start = number - stretch.count("\n")
            if body is None or len(body) + len(stretch) > most_typed:
                body = None
            else:
                body += stretch
            if next_header is not None:
                if start:
                    yield Typed(header, start, body)
                start = number = number + 1
                header, body = next_header[:_LONGEST_PIECE].strip(), ""
    if start:
        yield Typed(header, start, body)


def _as_protein(record: Typed, max_residues: int) -> Record | Problem:
    sequence = (record.body or "").replace("\n", "")
    if not sequence or sequence.encode().translate(None, _CAPITALS):  # most need no tidying
        sequence = record.letters().replace("-", "").replace(".", "").rstrip("*")
        if problem := _bad_letters(record, sequence):
            return problem
    if len(sequence) > max_residues:
        reason = f"its {len(sequence):,} residues are over the limit of {max_residues:,}"
        return Problem(record.name, record.line, reason)
    if len(sequence) > LONGEST_WINDOW and _is_nucleic(sequence):
        return Problem(record.name, record.line, "it is DNA or RNA, not protein")
    return record.with_sequence(sequence)


def pad_window(typed: str) -> str:
    """Spell the padding at a window's ends one way.

    >>> pad_window("OOMAKXA--")
    '__MAKXA__'
    """
    residues = typed.strip("_-OX")
    before = len(typed) - len(typed.lstrip("_-OX"))
    return (PADDING * before + residues).ljust(len(typed), PADDING)


def _as_window(record: Typed) -> Record | Problem:
    window = pad_window(record.letters())
    if problem := _bad_letters(record, window.strip(PADDING)):
        return problem
    if not _centred_on_lysine(window):
        return Problem(record.name, record.line, "a window must have an odd length, with K in the middle")
    return record.with_sequence(window)


def _bad_letters(record: Typed, sequence: str) -> Problem | None:
    if not sequence:
        return Problem(record.name, record.line, "it has no sequence")
    if not (bad := _NOT_A_RESIDUE.search(sequence)):
        return None
    line = next(number for number, text in record.lines() if bad[0] in text)
    return Problem(record.name, line, f"{bad[0]!r} is not a residue")


def _centred_on_lysine(letters: str) -> bool:
    return len(letters) % 2 == 1 and letters[len(letters) // 2] == "K"


def _look_like_windows(records: Iterable[Typed]) -> bool:
    typed = [record.letters() for record in records]
    one_length = len({len(letters) for letters in typed}) == 1
    return one_length and 3 <= len(typed[0]) <= LONGEST_WINDOW and all(map(_centred_on_lysine, typed))


def _is_nucleic(letters: str) -> bool:
    """Ambiguity codes such as K are allowed for, but a run of A or of G and A is a protein."""
    if not _NUCLEOTIDES.fullmatch(letters):
        return False
    counts = [letters.count(base) for base in "ACGTU"]
    plain = sum(counts) + sum(map(letters.count, "N-."))
    return plain >= 0.95 * len(letters) and sum(count > 0 for count in counts) >= 3
