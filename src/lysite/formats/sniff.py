"""Tells sequences from tables by the start of a file, without loading any code that reads tables."""

import re
from itertools import islice

from lysite.errors import InputError
from lysite.formats.text import Input

ZIP, PARQUET = b"PK\x03\x04", b"PAR1"

_LINES_INSPECTED = 50
_CONTENT_LINE = re.compile(
    r"(?:^|(?<=\r))[ \t\ufeff\u200b\u00a0]*([^\s#;\ufeff\u200b][^\r\n]*)", re.MULTILINE
)
_HEADER_LINE = re.compile(r"(?:^|\r)[ \t]*>", re.MULTILINE)
# A separator between cells, an identifier such as P12345, or a capitalised word before another.
_TABLE_LIKE = re.compile(r"[,;]|\S[ \t]{0,9}\t[ \t]{0,9}\S|\b[A-Za-z]{1,9}[_.-]?\d|^[A-Z][a-z]+ ")
_COLUMN_NAME = re.compile(r"(?i)(?:protein|gene|peptide|sequence|seq|accession|name|id|site|variant)s?\b")


def starts_as_fasta(file: Input) -> bool:
    first = _CONTENT_LINE.search(file.head)
    return first is not None and first[1].startswith(">")


def may_be_sequences(file: Input) -> bool:
    """False for a table, known or not, whose letters would pass for one protein without a header."""
    if file.signature.startswith((ZIP, PARQUET)):
        return False
    if _HEADER_LINE.search(file.head) or starts_as_fasta(file):
        return True
    typed = [found[1] for found in islice(_CONTENT_LINE.finditer(file.head), _LINES_INSPECTED)]
    lines = [line.strip(" \t0123456789") if re.search(r"\s\d", line) else line.strip() for line in typed]
    lines = [line.lstrip(" \t0123456789") for line in lines]  # GenBank and EMBL number their lines
    if len(lines) > 1:
        short_and_numbered = len(lines[-2]) < 10 and re.search(r"\s\d", typed[-1])
        if short_and_numbered or _COLUMN_NAME.match(lines[0]):
            return False
    return not any(map(_TABLE_LIKE.search, lines))


def unrecognised(file: Input, expected: str) -> InputError:
    if not file.signature.strip():
        return InputError(f"There is nothing in {file.name}: it is empty.")
    if file.signature.startswith((ZIP, PARQUET)):
        return InputError(f"Expected {expected}, but {file.name} has other columns.")
    first_line = file.head.lstrip().partition("\n")[0].rstrip()
    seen = f"starts with {first_line[:80]!r}" if first_line else f"looks like {file.media_type}"
    return InputError(f"Expected {expected}, but {file.name} {seen}.")
