"""Rows on the wire: packed as Arrow columns, or readable one by one."""

import dataclasses
from collections.abc import Iterable

import msgspec
import polars as pl

from lysite.errors import UsageError
from lysite.formats.results import SITE_COLUMNS, Chunk
from lysite.v1 import common_pb2 as common

PAGE_MEDIA_TYPE = "application/x-protobuf"  # a ListJobRowsResponse, since JSON loses the columns' types

_CONTEXT = [field.name for field in dataclasses.fields(Chunk) if field.name != "rows"]
_SITE_FIELDS = set(common.Site.DESCRIPTOR.fields_by_name)


def _pack(frame: pl.DataFrame) -> bytes:
    return frame.write_ipc_stream(None, compression="lz4").getvalue()


def pack_chunk(chunk: Chunk) -> common.ArrowChunk:
    context = {name: _pack(frame) for name in _CONTEXT if (frame := getattr(chunk, name)) is not None}
    return common.ArrowChunk(rows=_pack(chunk.rows), context=context)


def unpack_chunk(message: common.ArrowChunk) -> Chunk:
    context = {name: pl.read_ipc_stream(data) for name, data in message.context.items() if name in _CONTEXT}
    return Chunk(pl.read_ipc_stream(message.rows), **context)


def rows_message(chunks: Iterable[Chunk], view: int) -> common.Rows:
    if view not in common.RowView.values():
        raise UsageError(f"There is no view number {view}.")
    message = common.Rows()
    for chunk in chunks:
        message.columns[:] = chunk.rows.columns
        if view == common.ROW_VIEW_ARROW:
            message.chunks.append(pack_chunk(chunk))
        elif set(SITE_COLUMNS) <= set(message.columns) <= _SITE_FIELDS:
            for row in chunk.rows.iter_rows(named=True):
                message.sites.add(**row)
        else:
            # By way of JSON, which turns dates and the like into the types that a Struct can hold.
            for row in msgspec.json.decode(chunk.rows.write_json()):
                message.table.add().update(row)
    return message
