"""Opens users' files: the one place where bytes are decompressed and become text."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, BinaryIO, TextIO

import chardet
from xopen import xopen

from lysite.errors import InputError, LimitError, LysiteError

Source = Path | bytes | BinaryIO  # the path "-" is standard input

_HEAD_BYTES = 1 << 20
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def check_size(size: int, max_bytes: int | None) -> None:
    if max_bytes is not None and size > max_bytes:
        raise LimitError(f"The input is over the limit of {max_bytes:,} bytes after decompression.")


class _Content(io.RawIOBase):
    """Decompressed bytes. The head is read early to recognise the format, and then replayed."""

    def __init__(self, stream: IO[bytes], name: str, max_bytes: int | None) -> None:
        self._stream = stream
        self._name = name
        self.max_bytes = max_bytes
        self._bytes_read = 0
        self.head = self._read(_HEAD_BYTES)
        self._replay = io.BytesIO(self.head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._replay.read(len(buffer)) or self._read(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def _read(self, size: int) -> bytes:
        try:
            data = self._stream.read(size)
        except LysiteError:
            raise
        except Exception as error:  # each decompressor has an error class of its own
            raise InputError(f"Cannot read {self._name}; it may be damaged or cut short: {error}.") from error
        self._bytes_read += len(data)
        check_size(self._bytes_read, self.max_bytes)
        return data


class Input:
    """An open file. Look at `head` or `media_type`, then read it once, by `text()` or `binary()`."""

    def __init__(self, raw: BinaryIO, content: _Content, name: str, size: int | None) -> None:
        self.name = name
        self.max_bytes = content.max_bytes  # for formats that are compressed inside
        self.signature = content.head[:8]
        self._raw = raw
        self._size = size
        self._binary = io.BufferedReader(content, 1 << 16)
        # NCBI joins the headers of identical proteins with Ctrl-A, which would pass for binary data.
        sample = content.head.replace(b"\x01", b" ")
        found = chardet.detect(sample, max_bytes=_HEAD_BYTES, include_encodings=_ENCODINGS)
        self.media_type = found["mime_type"] or "application/octet-stream"
        # Text that starts as ASCII may go on as UTF-8.
        self._encoding = "utf-8" if found["encoding"] == "ascii" else found["encoding"]
        self.is_text = self._encoding is not None
        self.head = content.head[: 1 << 18].decode(self._encoding, "replace") if self._encoding else ""

    def binary(self) -> BinaryIO:
        return self._binary

    def text(self, newline: str | None = None) -> TextIO:
        if not self.is_text:
            raise InputError(f"{self.name} is not a text file: it looks like {self.media_type}.")
        return io.TextIOWrapper(self._binary, self._encoding, errors="replace", newline=newline)

    def fraction_read(self) -> float | None:
        """None for a pipe, whose length is unknown."""
        if not self._size:
            return None
        return 1.0 if self._raw.closed else self._raw.tell() / self._size


@contextmanager
def open_source(source: Source, name: str) -> Iterator[tuple[BinaryIO, str]]:
    """The bytes as they are stored, and what to call them: `name`, unless they have one of their own."""
    if isinstance(source, bytes):
        yield io.BytesIO(source), name
    elif not isinstance(source, Path):
        yield source, name
    elif str(source) == "-":
        yield sys.stdin.buffer, "standard input"
    else:
        try:
            raw = source.open("rb")
        except OSError as error:
            raise InputError(f"Cannot read {source}: {error.strerror}.") from error
        with raw:
            yield raw, str(source)


@contextmanager
def open_input(source: Source, name: str = "the input", max_bytes: int | None = None) -> Iterator[Input]:
    """Open a plain or compressed file. `max_bytes` applies after decompression."""
    with open_source(source, name) as (raw, name):
        size = None
        if raw.seekable():
            start = raw.tell()
            size = raw.seek(0, os.SEEK_END)
            raw.seek(start)
        yield Input(raw, _Content(xopen(raw, "rb", threads=0), name, max_bytes), name, size)
