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
    "xlsx": Format(
        (".xlsx",), "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "xlsx.render"
    ),
    "gff3": Format((".gff3", ".gff"), "text/plain; charset=utf-8", "gff3.render"),
    "peff": Format((".peff",), "text/plain; charset=utf-8", "peff.render"),
    "mztab": Format((".mztab",), "text/plain; charset=utf-8", "mztab.render"),
    "png": Format((".png",), "image/png", "heat_map.render_png"),
    "svg": Format((".svg",), "image/svg+xml", "heat_map.render_svg"),
}
_UNNAMED = FORMATS["tsv"]._replace(renderer="mztab.render_or_tsv")


def choose_format(name: str | None, path: Path | None = None) -> Format:
    """By name, else by the file's suffix (under any `.gz`), else TSV; but mzTab stays mzTab."""
    if name is None:
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else None
        return next((found for found in FORMATS.values() if suffix in found.suffixes), _UNNAMED)
    if name.lower() not in FORMATS:
        raise UsageError(f"There is no output format {name[:50]!r}. Choose from: {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]
