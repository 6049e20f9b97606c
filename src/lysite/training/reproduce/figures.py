"""The report's figures. Each function draws one species' panel from that species' rows of a table."""

import base64
import io
import math
from collections.abc import Callable
from typing import Any

import matplotlib as mpl
import numpy as np
import polars as pl
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.patches import PathPatch
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from lysite.tasks import SPECIES
from lysite.training.reproduce.papers import ENSEMBLE

Panel = Callable[[Axes, pl.DataFrame], None]

SIGNIFICANCE = 0.05
_OURS, _THEIRS = "#0072b2", "#d55e00"
# Colour-blind readers can tell these apart.
_PALETTE = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9")
_RESIDUE_COLOURS = {"KRH": "#0072b2", "DE": "#d55e00", "STNQCGY": "#009e73", "AVLIPWFM": "#444444"}
_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lysite",
}


def draw(panel: Panel, table: pl.DataFrame, height: float = 2.8, columns: int = 3) -> str:
    """A panel for each species, as an SVG data URI."""
    parts = table.partition_by("species", maintain_order=True)
    rows = math.ceil(len(parts) / columns)
    with mpl.rc_context(_STYLE):
        figure = Figure((11, height * rows + 0.3), layout="constrained")
        legend: dict[str, Artist] = {}
        for place, part in enumerate(parts, start=1):
            axes = figure.add_subplot(rows, columns, place)
            axes.set_title(SPECIES[part["species"][0]].scientific_name, style="italic", loc="left")
            panel(axes, part)
            handles, labels = axes.get_legend_handles_labels()
            legend |= dict(zip(labels, handles, strict=True))
        if legend:
            figure.legend(legend.values(), legend, loc="outside lower center", ncols=8, frameon=False)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def logo(axes: Axes, rows: pl.DataFrame) -> None:
    shown = rows.filter(pl.col("p") < SIGNIFICANCE).sort(pl.col("difference").abs())
    reach: dict[tuple[int, bool], float] = {}
    for offset, residue, difference in shown["offset", "residue", "difference"].iter_rows():
        side, height = (offset, difference > 0), 100 * abs(difference)
        reach[side] = reach.get(side, 0) + height
        _letter(axes, residue, offset, reach[side] - height if difference > 0 else -reach[side], height)
    half, limit = rows["offset"].to_numpy().max(), 1.05 * max(reach.values(), default=1)
    axes.axhline(0, color="black", linewidth=0.6)
    axes.set(xlim=(-half - 0.6, half + 0.6), ylim=(-limit, limit), xticks=range(-half, half + 1, 2))
    axes.set(xlabel="position from the lysine", ylabel="difference, % of windows")


def _letter(axes: Axes, letter: str, centre: float, bottom: float, height: float) -> None:
    path = TextPath((0, 0), letter, size=1, prop=FontProperties(family="DejaVu Sans Mono", weight="bold"))
    box = path.get_extents()
    fit = Affine2D().translate(-box.x0, -box.y0).scale(0.88 / box.width, 0.96 * height / box.height)
    colour = next(colour for residues, colour in _RESIDUE_COLOURS.items() if letter in residues)
    axes.add_artist(PathPatch(fit.translate(centre - 0.44, bottom).transform_path(path), fc=colour, lw=0))


def _list_down(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(axis="y", color="#eeeeee")
    axes.set_axisbelow(True)


def encodings(axes: Axes, rows: pl.DataFrame, metric: str) -> None:
    parts = rows.partition_by("classifier", maintain_order=True)
    for part, colour in zip(parts, _PALETTE, strict=False):
        axes.plot(
            part[metric], range(len(part)), "o", color=colour, markersize=4, label=part["classifier"][0]
        )
    _list_down(axes, parts[0]["encoding"].to_list())
    axes.set_xlabel(metric.upper())


def selection(axes: Axes, rows: pl.DataFrame, metric: str) -> None:
    styles = dict(zip(rows["ranking"].unique(maintain_order=True), ("-", "--", ":"), strict=False))
    for part, colour in zip(rows.partition_by("classifier", maintain_order=True), _PALETTE, strict=False):
        for curve in part.partition_by("ranking", maintain_order=True):
            axes.plot(
                curve["features"], curve[metric], styles[curve["ranking"][0]], color=colour, linewidth=1.2
            )
        chosen = part.filter("chosen")
        axes.plot(chosen["features"], chosen[metric], "*", color=colour, ms=11, label=part["classifier"][0])
    for ranking, style in styles.items():
        axes.plot([], [], style, color="black", linewidth=1.2, label=f"by {ranking}")
    axes.set(xlabel="features", ylabel=metric.upper())


def make_up(axes: Axes, rows: pl.DataFrame) -> None:
    places = range(len(rows))
    bars = axes.barh(places, rows["available"], color="#dddddd", label="available")
    axes.barh(places, rows["chosen"], color=_OURS, label="chosen")
    axes.bar_label(bars, [f"{chosen}" for chosen in rows["chosen"]], padding=3, color=_OURS)
    _list_down(axes, rows["encoding"].to_list())
    axes.margins(x=0.12)
    axes.set_xlabel("features")


def estimates(axes: Axes, rows: pl.DataFrame) -> None:
    places = np.arange(len(rows))
    axes.hlines(places, rows["low"], rows["high"], color=_OURS)
    axes.plot(rows["value"], places, "o", color=_OURS, markersize=5, label="lysite, with its 95% interval")
    if rows["published"].is_not_null().any():
        axes.plot(rows["published"], places, "D", color=_THEIRS, markersize=5, label="published")
    _list_down(axes, rows["model"].to_list())
    axes.set_xlabel(rows["metric"][0].upper())


def roc(axes: Axes, rows: pl.DataFrame) -> None:
    axes.plot([0, 1], [0, 1], color="#cccccc", linewidth=0.8)
    for place, part in enumerate(rows.partition_by("model", maintain_order=True)):
        model = part["model"][0]
        colour, width = ("black", 1.6) if model == ENSEMBLE else (_PALETTE[place], 0.8)
        axes.plot(part["false_positive_rate"], part["true_positive_rate"], c=colour, lw=width, label=model)
    axes.set(xlabel="false positive rate", ylabel="true positive rate", xlim=(0, 1), ylim=(0, 1.01))
