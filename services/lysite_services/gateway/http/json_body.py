"""Reads a JSON body without ever holding its long strings in memory."""

import mmap
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any, BinaryIO

import msgspec

from lysite.errors import UsageError
from lysite.remote.query import PIECE_BYTES

_LARGEST_OPTION_BYTES = 1 << 16
_TEXT_PIECE_BYTES = 1 << 18
_NULL = msgspec.Raw(b"null")
_LONGEST_CHARACTER = len(r"\ud83e\uddec")  # a surrogate pair


def read_members(body: BinaryIO, size: int, names: Collection[str]) -> dict[str, msgspec.Raw]:
    """The members of the object, still unparsed, as views of the body."""
    body.flush()
    body.seek(0)
    content = body.read() if size <= PIECE_BYTES else mmap.mmap(body.fileno(), 0, access=mmap.ACCESS_READ)
    members = _decode(content, _object_with(tuple(names)), "The JSON body cannot be used")
    return {name: raw for name in names if (raw := getattr(members, name)) and raw != _NULL}


@cache
def _object_with(names: tuple[str, ...]) -> type:
    """Unlike a dict, this refuses an object with millions of members at the first."""
    fields = [(name, msgspec.Raw, msgspec.Raw()) for name in names]
    return msgspec.defstruct("Body", fields, forbid_unknown_fields=True)


def parse_option(name: str, raw: msgspec.Raw) -> Any:
    if len(raw) > _LARGEST_OPTION_BYTES:
        raise UsageError(f"{name}: it is longer than {_LARGEST_OPTION_BYTES:,} bytes.")
    return _decode(raw, Any, f"{name} cannot be read")


def copy_text(name: str, raw: msgspec.Raw, target: BinaryIO) -> None:
    """Write out a JSON string's text, a piece at a time."""
    quoted = memoryview(raw)
    if quoted[0] != ord('"'):
        raise UsageError(f"{name}: it must be a string that holds the file's text.")
    rest = quoted[1:-1]
    while rest:
        text, used = _leading_text(rest, f"{name} cannot be read")
        target.write(text.encode())
        rest = rest[used:]


def _leading_text(escaped: memoryview, refusal: str) -> tuple[str, int]:
    """A piece of the text, and how many bytes it took. A piece cut inside a character does not decode."""
    *cuts, last = range(_TEXT_PIECE_BYTES, _TEXT_PIECE_BYTES + _LONGEST_CHARACTER)
    for cut in cuts:
        with suppress(UsageError):
            return _decode(b'"' + escaped[:cut] + b'"', str, refusal), cut
    return _decode(b'"' + escaped[:last] + b'"', str, refusal), last


def _decode(content: Any, type: Any, refusal: str) -> Any:
    try:
        return msgspec.json.decode(content, type=type)
    except msgspec.DecodeError as error:
        raise UsageError(f"{refusal}. {str(error)[:200]}.") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{refusal}. It is not UTF-8, or is nested too deeply.") from error
