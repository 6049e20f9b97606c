"""The HTML report: one file, with its figures inside, made from saved results alone."""

import math
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import polars as pl

from lysite.files import whole_file
from lysite.tasks import SPECIES
from lysite.training.evaluation.bootstrap import Estimate
from lysite.training.reproduce import figures
from lysite.training.reproduce.papers import ENSEMBLE, TEST, VALIDATION, Paper, find_paper
from lysite.training.reproduce.results import Results

_ESTIMATE = pl.struct("value", "low", "high")


class Grid(NamedTuple):
    header: list[str]
    rows: list[list[str]]


def write_report(folder: Path) -> Path:
    results = Results.load(folder)
    paper = find_paper(results.provenance.recipe)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, undefined=jinja2.StrictUndefined
    )
    page = environment.get_template("report.html").render(
        paper=paper,
        run=results.provenance,
        bundle=results.bundle,
        files=list(results.tables),
        mean=_mean(paper, results.tables["models"]),
        grids=_grids(paper, results.tables),
        images=_images(paper, results.tables),
    )
    path = folder / "report.html"
    with whole_file(path) as stream:
        stream.write(page.encode())
    return path


def _mean(paper: Paper, models: pl.DataFrame) -> dict[str, str] | None:
    """Of the headline figure. The species' tests are independent, so their intervals add as errors do."""
    rows = models.filter(pl.col("species").is_in(paper.mean_of), model=ENSEMBLE, evaluation=TEST)
    rows = rows.filter(metric=paper.headline)
    if len(rows) < len(paper.mean_of):
        return None
    value, published = (float(rows[column].to_numpy().mean()) for column in ("value", "published"))
    margin = math.hypot(*(rows["high"] - rows["low"])) / 2 / len(rows)
    return {
        "ours": _cell(Estimate(value, value - margin, value + margin)._asdict()),
        "published": _cell(published),
        "species": ", ".join(map(_short_name, paper.mean_of)),
    }


def _images(paper: Paper, tables: dict[str, pl.DataFrame]) -> dict[str, str]:
    metric = paper.headline
    mcc = tables["models"].filter(metric="mcc")
    images = {
        "logos": figures.draw(figures.logo, tables["logos"], height=2.6, columns=2),
        "encodings": figures.draw(partial(figures.encodings, metric=metric), tables["encodings"], height=3),
        "make_up": figures.draw(figures.make_up, tables["make_up"], height=3),
        "validation": figures.draw(figures.estimates, mcc.filter(evaluation=VALIDATION), height=2.6),
        "test": figures.draw(figures.estimates, mcc.filter(evaluation=TEST), height=2.6),
        "roc": figures.draw(figures.roc, tables["roc"], height=3.4),
    }
    if "selection" in tables:
        images["selection"] = figures.draw(partial(figures.selection, metric=metric), tables["selection"])
    return images


def _grids(paper: Paper, tables: dict[str, pl.DataFrame]) -> dict[str, Grid]:
    ensemble = tables["models"].filter(model=ENSEMBLE)
    leak = tables["knn_leak"].select("evaluation", "neighbours", "species", ours=_ESTIMATE)
    grids = {
        "test": _beside_published(ensemble.filter(evaluation=TEST), paper.headline),
        "validation": _beside_published(ensemble.filter(evaluation=VALIDATION), paper.headline),
        "data": _grid(tables["data"]),
        "choices": _grid(tables["choices"]),
        "leak": _grid(leak.pivot("species", values="ours")),
    }
    if "stackers" in tables:
        merits = tables["stackers"].pivot("species", index=("classifier", "parameters"), values="mcc")
        grids["stackers"] = _grid(merits)
    return grids


def _beside_published(rows: pl.DataFrame, first: str) -> Grid:
    """Metrics down, species across, and the paper's figure under ours wherever it has one."""
    rows = rows.sort(pl.col("metric") != first, maintain_order=True)
    species = rows["species"].unique(maintain_order=True)
    grid = Grid(["metric", "", *map(_short_name, species)], [])
    for part in rows.partition_by("metric", maintain_order=True):
        metric = part["metric"][0]
        name = metric.upper() if metric in ("auc", "mcc") else metric
        grid.rows.append([name, "lysite", *map(_cell, part.select(_ESTIMATE).to_series())])
        if part["published"].is_not_null().any():
            grid.rows.append(["", "published", *map(_cell, part["published"])])
    return grid


def _grid(table: pl.DataFrame) -> Grid:
    header = [_short_name(name).replace("_", " ") for name in table.columns]
    return Grid(header, [[_cell(value) for value in row] for row in table.iter_rows()])


def _short_name(text: str) -> str:
    """
    >>> _short_name("ecoli"), _short_name("role")
    ('E. coli', 'role')
    """
    if text not in SPECIES:
        return text
    genus, epithet = SPECIES[text].scientific_name.split()
    return f"{genus[0]}. {epithet}"


def _cell(value: Any) -> str:
    if isinstance(value, dict):
        return f"{_cell(value['value'])} ({_cell(value['low'])} to {_cell(value['high'])})"
    if isinstance(value, float):
        return f"{value:.3f}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else _short_name(value)
