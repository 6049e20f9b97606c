"""Gives the rows of a table their tasks."""

import polars as pl

from lysite.pipeline.placement import Placement
from lysite.tasks import Task


class RowTasks:
    """Numbers each choice of tasks, so that a column can say which applies."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._choices: list[tuple[Task, ...]] = []

    def __getitem__(self, number: int) -> tuple[Task, ...]:
        return self._choices[number]

    def assign(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Adds `tasks`, by `species` and `modification`, or else a `problem`, to the rows that have none."""
        keys = ["species", "modification"]
        kinds = rows.filter(pl.col("problem").is_null()).group_by(keys, maintain_order=True).len()
        found = [self._placement.tasks(*kind) for kind in kinds.iter_rows()]
        kinds = kinds.drop("len").with_columns(
            tasks=pl.Series([None if isinstance(f, str) else self._number(f) for f in found], dtype=pl.Int64),
            refusal=pl.Series([f if isinstance(f, str) else None for f in found], dtype=pl.String),
        )
        chosen = rows.select(keys).join(kinds, keys, "left", nulls_equal=True, maintain_order="left")
        return rows.with_columns(chosen["tasks"], problem=pl.coalesce("problem", chosen["refusal"]))

    def _number(self, tasks: tuple[Task, ...]) -> int:
        if tasks not in self._choices:
            self._choices.append(tasks)
        return self._choices.index(tasks)
