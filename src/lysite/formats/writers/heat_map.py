"""An explanation as a picture: a panel for each site and modification."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lysite.errors import UsageError
from lysite.files import whole_file
from lysite.formats.results import Chunk, Results

MOST_PANELS = 30

_SUBSTITUTES = "KRHDENQSTGPACVILMFYW"  # the alike side by side
_SITE = ["protein", "position", "modification", "probability"]


def render_png(results: Results) -> Iterator[bytes]:
    yield _draw(_collect(results.chunks), "png")


def render_svg(results: Results) -> Iterator[bytes]:
    yield _draw(_collect(results.chunks), "svg")


def with_heat_map(results: Results, path: Path) -> Results:
    """The same results, once they have been drawn."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in ("png", "svg"):
        raise UsageError(f"The heat map's name must end in .png or .svg, but it is {path.name}.")
    rows = _collect(results.chunks)
    with whole_file(path) as stream:
        stream.write(_draw(rows, kind))
    return replace(results, chunks=[Chunk(rows)])


def _collect(chunks: Iterable[Chunk]) -> pl.DataFrame:
    frames, panels = [], set()
    for chunk in chunks:
        if chunk.sites is not None or "substituted_probability" not in chunk.rows:
            raise UsageError("Only `lysite explain` makes a heat map. Choose another format.")
        frames.append(chunk.rows)
        panels.update(chunk.rows.select(_SITE).unique().rows())
        if len(panels) > MOST_PANELS:
            raise UsageError(
                f"A heat map shows at most {MOST_PANELS} pairs of site and modification. "
                "Choose with --position, --modification or --called-only."
            )
    return pl.concat(frames)


def _draw(rows: pl.DataFrame, kind: str) -> bytes:
    from matplotlib.figure import Figure  # slow to import

    panels = rows.partition_by(_SITE)
    reach = max(map(abs, rows["offset"].unique()), default=10)
    figure = Figure((max(7, 2.5 + 0.36 * reach), 4 * max(len(panels), 1)), layout="constrained")
    if not panels:
        figure.text(0.5, 0.5, "No lysine to explain", ha="center")
    for number, panel in enumerate(panels, 1):
        _draw_panel(figure.add_subplot(len(panels), 1, number), panel)
    picture = io.BytesIO()
    figure.savefig(picture, format=kind, dpi=120, metadata={"Date": None} if kind == "svg" else None)
    return picture.getvalue()


def _draw_panel(axes: Any, rows: pl.DataFrame) -> None:
    protein, position, modification, probability = rows.select(_SITE).row(0)
    residues = {0: "K", **dict(rows.select("offset", "residue").iter_rows())}
    offsets = range(min(residues), max(residues) + 1)
    changes = np.full((len(_SUBSTITUTES), len(offsets)), np.nan)
    for offset, substitute, change in rows.select("offset", "substitute", "change").iter_rows():
        changes[_SUBSTITUTES.index(substitute), offset - offsets.start] = change

    largest = max(float(np.nanmax(np.abs(changes))), 0.001)
    axes.set_facecolor("0.75")  # shows where a residue would replace itself
    image = axes.imshow(changes, "RdBu_r", vmin=-largest, vmax=largest, aspect="auto", interpolation="none")
    numbers = {offset: f"\n{offset:+}" if offset else "\n0" for offset in offsets if offset % 5 == 0}
    labels = [residues.get(offset, "") + numbers.get(offset, "") for offset in offsets]
    axes.set_xticks(range(len(offsets)), labels, fontsize=8)
    axes.set_yticks(range(len(_SUBSTITUTES)), _SUBSTITUTES, fontsize=8)
    axes.set(xlabel="Residue, and its offset from the site", ylabel="Substitute")
    title = f"{protein[:50]} K{position}: {modification}, probability {probability:.3f}"
    axes.set_title(title, fontsize=10, parse_math=False)
    axes.figure.colorbar(image, ax=axes, label="Change in probability", pad=0.02)
