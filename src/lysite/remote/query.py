"""What a caller sends to a server: what to work out, and the files to do it on."""

import importlib
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from tempfile import SpooledTemporaryFile
from typing import TYPE_CHECKING, BinaryIO, Literal, NamedTuple, cast

from msgspec import Struct

from lysite.formats.text import Source, open_source
from lysite.pipeline.options import Options

if TYPE_CHECKING:
    from lysite.pipeline.session import Planner

Analysis = Literal["predict", "variants", "explain"]

PIECE_BYTES = 1 << 20
INPUT_NAME = "the input"
PROTEINS_NAME = "the proteins"

_LONGEST_NAME = 300
_PLANNERS = {
    "predict": ("predict", "plan_prediction"),
    "variants": ("variants", "plan_variants"),
    "explain": ("explanation", "plan_explanation"),
}


class Query(Struct, frozen=True):
    analysis: Analysis = "predict"
    model: str = "default"
    options: Options = Options()


class Document:
    """A file as it was given, compressed or not. `content` can be read again from its start."""

    def __init__(self, name: str, content: BinaryIO) -> None:
        self.name = name[-_LONGEST_NAME:].encode(errors="replace").decode()
        self.content = content

    @property
    def size(self) -> int:
        """Safe to ask while the content is being read."""
        place = self.content.tell()
        size = self.content.seek(0, os.SEEK_END)
        self.content.seek(place)
        return size

    def rewound(self) -> BinaryIO:
        self.content.seek(0)
        return self.content

    def pieces(self) -> Iterator[bytes]:
        return iter(partial(self.rewound().read, PIECE_BYTES), b"")


class Submission(NamedTuple):
    query: Query
    input: Document
    proteins: Document | None = None

    @property
    def size(self) -> int:
        return self.input.size + (self.proteins.size if self.proteins else 0)


def planner_of(analysis: Analysis) -> "Planner":
    """Imported on first use, since a client needs none of them."""
    module, function = _PLANNERS[analysis]
    return cast("Planner", getattr(importlib.import_module(f"lysite.pipeline.{module}"), function))


def spool() -> BinaryIO:
    """A file that moves from memory to disk as it grows, and is gone once closed."""
    return cast(BinaryIO, SpooledTemporaryFile(PIECE_BYTES))


@contextmanager
def open_document(source: Source, name: str = INPUT_NAME) -> Iterator[Document]:
    with ExitStack() as stack:
        raw, name = stack.enter_context(open_source(source, name))
        if not raw.seekable() or raw.tell():
            # A call that is retried has to send the same bytes again.
            copy = stack.enter_context(spool())
            shutil.copyfileobj(raw, copy)
            raw = copy
        yield Document(name, raw)


@contextmanager
def open_submission(query: Query, source: Source, proteins: Source | None) -> Iterator[Submission]:
    with ExitStack() as stack:
        yield Submission(
            query,
            stack.enter_context(open_document(source)),
            None if proteins is None else stack.enter_context(open_document(proteins, PROTEINS_NAME)),
        )
