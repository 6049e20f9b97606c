"""The decompressed size of a Parquet file, from its page headers. Polars cannot say before it reads."""

import os
from typing import Any, BinaryIO

# Types of Thrift's compact protocol.
_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY, _LIST, _SET, _, _STRUCT = range(1, 13)
# Field numbers in parquet.thrift.
_ROW_GROUPS, _COLUMNS, _METADATA = 4, 1, 3
_CHUNK_SIZE, _DATA_OFFSET, _DICTIONARY_OFFSET = 7, 9, 11
_PAGE_UNPACKED, _PAGE_PACKED = 2, 3

DAMAGE = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


def unpacked_size(stream: BinaryIO) -> int:
    """Raises one of DAMAGE, or OSError, unless the file is Parquet."""
    unvisited = stream.seek(-8, os.SEEK_END)
    stream.seek(-8 - int.from_bytes(stream.read(4), "little"), os.SEEK_END)
    total = 0
    for group in _struct(stream).get(_ROW_GROUPS, []):
        for column in group[_COLUMNS]:
            chunk = column[_METADATA]
            at = min(chunk.get(_DICTIONARY_OFFSET) or chunk[_DATA_OFFSET], chunk[_DATA_OFFSET])
            end = at + chunk[_CHUNK_SIZE]
            unvisited -= max(chunk[_CHUNK_SIZE], 0)
            while at < end:
                stream.seek(at)
                page = _struct(stream)
                if min(unvisited, page[_PAGE_UNPACKED], page[_PAGE_PACKED]) < 0:
                    raise ValueError("the pages overlap")
                total += page[_PAGE_UNPACKED]
                at = stream.tell() + page[_PAGE_PACKED]
    return total


def _struct(stream: BinaryIO) -> dict[int, Any]:
    fields, number = {}, 0
    while head := stream.read(1)[0]:
        number = number + (head >> 4) if head >> 4 else _value(stream, _I16)
        if head & 15 not in (_TRUE, _FALSE):  # the type is then the whole value
            fields[number] = _value(stream, head & 15)
    return fields


def _value(stream: BinaryIO, kind: int) -> Any:
    """Only integers, lists and structs are decoded; the rest are passed over."""
    if kind in (_TRUE, _FALSE, _BYTE):
        return stream.read(1)[0]
    if kind in (_I16, _I32, _I64):
        zigzag = _varint(stream)
        return (zigzag >> 1) ^ -(zigzag & 1)
    if kind == _DOUBLE:
        return stream.read(8)[7]
    if kind == _BINARY:
        return stream.seek(_varint(stream), os.SEEK_CUR)
    if kind in (_LIST, _SET):
        head = stream.read(1)[0]
        return [_value(stream, head & 15) for _ in range(_varint(stream) if head >> 4 == 15 else head >> 4)]
    if kind == _STRUCT:
        return _struct(stream)
    raise ValueError("an unknown type")


def _varint(stream: BinaryIO) -> int:
    value = 0
    for shift in range(0, 70, 7):
        byte = stream.read(1)[0]
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("an endless number")
