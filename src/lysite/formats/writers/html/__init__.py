"""One self-contained page: the results, and the viewer that the web page uses too."""

import base64
import hashlib
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec
import polars as pl

from lysite.formats.results import SITE_COLUMNS, Chunk, Results

VIEWER = Path(__file__).parent / "viewer"

_MODULES = ("dom.js", "pager.js", "plot.js", "table.js", "viewer.js", "report.js")
_START = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; style-src {style_hash}; script-src {script_hash}">
<title>lysite report</title>
<style>{style}</style>
<script type="module">{script}</script>
</head>
<body>
<header><div><span class="brand">lysite</span></div></header>
<main><h1>Results</h1><div id="summary"></div><div id="results"></div></main>
"""


def render(results: Results) -> Iterator[bytes]:
    for number, chunk in enumerate(results.chunks):
        yield (b"" if number else _start()) + _data("chunk", _contents(chunk))
    yield _data("report", results.report) + b"</body>\n</html>\n"


def _start() -> bytes:
    style = (VIEWER / "viewer.css").read_text("utf-8")
    # Joined into one module, the files need no imports from each other.
    script = re.sub(r"(?m)^import .*\n", "", "".join((VIEWER / name).read_text("utf-8") for name in _MODULES))
    return _START.format(
        style=style, script=script, style_hash=_allow(style), script_hash=_allow(script)
    ).encode()


def _allow(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"


def _contents(chunk: Chunk) -> dict[str, object]:
    frames = {"table": chunk.rows}
    proteins = chunk.proteins
    if chunk.sites is not None:
        # As a key, the sequence itself would be copied for each site.
        sites = chunk.sites.drop_nulls("sequence").with_columns(version=pl.col("sequence").hash())
        sites = sites.sort("protein", "version")
        frames["sites"] = sites.select(*SITE_COLUMNS)
        by_protein = sites.group_by("protein", "version", maintain_order=True)
        header = pl.col("header").fill_null(pl.col("protein"))
        proteins = by_protein.agg(header.first(), pl.col("sequence").first(), rows=pl.len())
    if proteins is not None:
        frames["proteins"] = proteins.select(
            "protein", "header", "rows", length=pl.col("sequence").str.len_bytes()
        )
    return {name: {"columns": frame.columns, "rows": frame.rows()} for name, frame in frames.items()}


def _data(role: str, value: object) -> bytes:
    # With no literal "<", users' text cannot end the element.
    escaped = msgspec.json.encode(value).replace(b"<", rb"\u003c")
    return b'<script type="application/json" class="%b">%b</script>\n' % (role.encode(), escaped)
