"""Output formats. Each yields its bytes piece by piece, so files and responses both stream."""

import importlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lysite.errors import UsageError
from lysite.formats.results import Results


class Format(NamedTuple):
    suffixes: tuple[str, ...]
    media_type: str
    renderer: str  # "module.function" in this package, imported only when used

    def render(self, results: Results) -> Iterator[bytes]:
        module, _, function = self.renderer.partition(".")
        pieces: Iterator[bytes] = getattr(importlib.import_module(f"{__name__}.{module}"), function)(results)
        return pieces


FORMATS = {
    "tsv": Format((".tsv", ".tab"), "text/tab-separated-values; charset=utf-8", "delimited.render_tsv"),
    "csv": Format((".csv",), "text/csv; charset=utf-8", "delimited.render_csv"),
    "json": Format((".json",), "application/json", "json.render"),
    "parquet": Format((".parquet", ".pq"), "application/vnd.apache.parquet", "parquet.render"),
    "html": Format((".html", ".htm"), "text/html; charset=utf-8", "html.render"),
}


def choose_format(name: str | None, path: Path | None = None) -> Format:
    """By name, else by the file's suffix (under any `.gz`), else TSV."""
    if name is None:
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else None
        return next((found for found in FORMATS.values() if suffix in found.suffixes), FORMATS["tsv"])
    if name.lower() not in FORMATS:
        raise UsageError(f"There is no output format {name[:50]!r}. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
