"""Receives a body, as JSON or a multipart form, within a limit and in flat memory."""

import io
import zlib
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import ExitStack
from typing import Any, NamedTuple, TypeVar

from anyio import lowlevel, to_thread
from pydantic import ValidationError
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from lysite.errors import InputError, LimitError, UsageError
from lysite.remote.query import INPUT_NAME, PIECE_BYTES, PROTEINS_NAME, Document, spool
from lysite_services.gateway.http import json_body
from lysite_services.gateway.http.errors import invalid
from lysite_services.gateway.http.schemas import Fields
from lysite_services.gateway.limits import check_size

AnyFields = TypeVar("AnyFields", bound=Fields)

INPUT_FIELDS = ("fasta", "table", "file")
_DOCUMENT_NAMES = {**dict.fromkeys(INPUT_FIELDS, INPUT_NAME), "proteins": PROTEINS_NAME}
_MOST_FORM_FIELDS = 100
_MOST_FORM_TEXT_BYTES = 16 << 20  # the parser holds in memory what is not sent as a file
_GZIP_WINDOW = zlib.MAX_WBITS | 16


class _Parts(NamedTuple):
    options: dict[str, Any]
    documents: dict[str, Document]


async def read_body(
    request: Request, fields: type[AnyFields], max_bytes: int, files: ExitStack
) -> tuple[AnyFields, Document, Document | None]:
    """The options, the input and any proteins. Closing `files` removes what went to disk."""
    check_size(int(request.headers.get("content-length", 0)), max_bytes)
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    pieces = _pieces(request, max_bytes)
    if media_type == "multipart/form-data":
        options, documents = await _read_form(request, pieces, files)
    elif media_type == "application/json":
        options, documents = await _read_json(pieces, fields, files)
    else:
        raise UsageError("Send the body with Content-Type: application/json, or as multipart/form-data.")
    inputs = [documents[name] for name in INPUT_FIELDS if name in documents]
    if len(inputs) != 1:
        raise UsageError("Give exactly one input: `fasta`, `table` or, in a form, `file`.")
    try:
        return fields.model_validate(options), inputs[0], documents.get("proteins")
    except ValidationError as error:
        raise invalid(error) from error


async def _pieces(request: Request, max_bytes: int) -> AsyncGenerator[bytes]:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UsageError("The only Content-Encoding that the server reads is gzip.")
    pieces = _bounded(request.stream(), max_bytes)
    async for piece in pieces if encoding == "identity" else _bounded(_unzipped(pieces), max_bytes):
        yield piece


async def _bounded(pieces: AsyncIterator[bytes], max_bytes: int) -> AsyncIterator[bytes]:
    size = 0
    async for piece in pieces:
        check_size(size := size + len(piece), max_bytes)
        yield piece


async def _unzipped(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    refusal = "The body is not the whole gzip stream that its Content-Encoding promises."
    member = zlib.decompressobj(_GZIP_WINDOW)
    async for piece in pieces:
        while piece:
            if member.eof:
                member = zlib.decompressobj(_GZIP_WINDOW)
            try:
                yield member.decompress(piece, PIECE_BYTES // 4)
            except zlib.error as error:
                raise InputError(refusal) from error
            piece = member.unused_data if member.eof else member.unconsumed_tail
            await lowlevel.checkpoint()
    if not member.eof:
        raise InputError(refusal)


async def _read_json(pieces: AsyncIterator[bytes], fields: type[Fields], files: ExitStack) -> _Parts:
    def parse() -> _Parts:
        parts = _Parts({}, {})
        names = (*_DOCUMENT_NAMES, "modifications", *fields.model_fields)
        for name, raw in json_body.read_members(body, size, names).items():
            if name in _DOCUMENT_NAMES:
                parts.documents[name] = Document(_DOCUMENT_NAMES[name], files.enter_context(spool()))
                json_body.copy_text(name, raw, parts.documents[name].content)
            else:
                parts.options[name] = json_body.parse_option(name, raw)
        return parts

    size = 0
    with spool() as body:
        async for piece in pieces:
            size += len(piece)
            if size <= PIECE_BYTES:
                body.write(piece)
            else:
                await to_thread.run_sync(body.write, piece)
        return parse() if size <= PIECE_BYTES else await to_thread.run_sync(parse)


class _FormParser(MultiPartParser):
    """Starlette's own takes a form that was cut short for a whole one, and bounds only each text."""

    ended = False
    _text_bytes = 0

    def on_part_data(self, data: bytes, start: int, end: int) -> None:
        self._text_bytes += end - start if self._current_part.file is None else 0
        if self._text_bytes > _MOST_FORM_TEXT_BYTES:
            raise LimitError(f"A form's text is limited to {_MOST_FORM_TEXT_BYTES:,} bytes; attach a file.")
        super().on_part_data(data, start, end)

    def on_end(self) -> None:
        self.ended = True


async def _read_form(request: Request, pieces: AsyncGenerator[bytes], files: ExitStack) -> _Parts:
    parser = _FormParser(
        request.headers,
        pieces,
        max_files=len(_DOCUMENT_NAMES),
        max_fields=_MOST_FORM_FIELDS,
        max_part_size=_MOST_FORM_TEXT_BYTES,
    )
    try:
        items = (await parser.parse()).multi_items()
    except MultiPartException as error:
        raise UsageError(f"The form cannot be read. {error.message}") from error
    for _, value in items:
        if isinstance(value, UploadFile):
            files.enter_context(value.file)
    if not parser.ended:
        raise UsageError("The form is cut short: it has no closing boundary.")

    options: dict[str, list[str]] = {}
    documents: dict[str, Document] = {}
    for name, value in items:
        if not (value if isinstance(value, str) else value.filename or value.size):
            continue  # browsers send the controls that were left empty
        if name in documents:
            raise UsageError(f"{name}: it is given twice. Join the files, or send them one at a time.")
        if name not in _DOCUMENT_NAMES:
            if not isinstance(value, str):
                raise UsageError(f"{name[:100]}: a file goes in `file` or `proteins`.")
            options.setdefault(name, []).append(value)
        elif isinstance(value, str):
            documents[name] = Document(_DOCUMENT_NAMES[name], io.BytesIO(value.encode()))
        else:
            documents[name] = Document(value.filename or _DOCUMENT_NAMES[name], value.file)
    return _Parts({name: many if len(many) > 1 else many[0] for name, many in options.items()}, documents)
