"""Reads a JSON body without ever holding its long strings in memory."""

import mmap
import re
from collections.abc import Collection
from functools import cache
from typing import Any, BinaryIO

import msgspec

from lysite.errors import UsageError
from lysite.remote.query import PIECE_BYTES

_LARGEST_OPTION_BYTES = 1 << 16
_TEXT_PIECE_BYTES = 1 << 18
_NULL = msgspec.Raw(b"null")
# Six bytes after any backslash, and not inside a character: no escape or surrogate pair spans this place.
_SAFE_CUT = re.compile(rb"[^\\]{6}(?=[^\x80-\xbf])")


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
    start, end = 1, len(quoted) - 1
    while start < end:
        cut = _SAFE_CUT.search(quoted, start + _TEXT_PIECE_BYTES, end)
        stop = cut.end() if cut else end
        target.write(_decode(b'"' + quoted[start:stop] + b'"', str, f"{name} cannot be read").encode())
        start = stop


def _decode(content: Any, type: Any, refusal: str) -> Any:
    try:
        return msgspec.json.decode(content, type=type)
    except msgspec.DecodeError as error:
        raise UsageError(f"{refusal}. {str(error)[:200]}.") from error
    except (UnicodeDecodeError, RecursionError) as error:
        raise UsageError(f"{refusal}. It is not UTF-8, or is nested too deeply.") from error
