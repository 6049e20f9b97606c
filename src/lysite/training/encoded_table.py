"""A dataset's features, as each set of training rows would make them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lysite.arrays import Arrays, Floats, Indices
from lysite.features.feature_set import FeatureSet
from lysite.training.dataset import Dataset
from lysite.training.examples import Examples
from lysite.training.once import Once
from lysite.training.recipes.types import Recipe
from lysite.training.run import Run, digest
from lysite.training.table import Table, View


class EncodedTable(Table):
    """A dataset's trainable sites under a recipe's encodings. The unfitted ones are computed just once."""

    def __init__(self, dataset: Dataset, recipe: Recipe, run: Run) -> None:
        rows = dataset.take(dataset.trainable)
        self.sites = rows.sites.with_width(recipe.width)
        self.features = FeatureSet.of(recipe.encodings, recipe.width)
        self.scaled = recipe.scaled
        matrix = self.features.assemble(
            [
                np.zeros((len(rows), len(block.columns)), np.float32)
                if block.encoding.fit
                else block.encoding(self.sites, {})
                for block in self.features.blocks
            ]
        )
        examples = Examples(matrix, self.features.column_names(), rows.labels, rows.tasks, rows.family)
        super().__init__(examples, rows.fold, run)
        self.key = digest((self.key, self.sites.windows, self.scaled))

    def columns_of(self, encodings: Sequence[str] | None) -> Indices | None:
        if encodings is None:
            return None
        return np.flatnonzero([name.partition(".")[0] in encodings for name in self.examples.columns])

    def _make_view(self, training: Indices) -> "EncodedView":
        return EncodedView(self, training)

    def encoded_view(self, training: Indices) -> "EncodedView":
        view = self.view(training)
        assert isinstance(view, EncodedView)
        return view


@dataclass(frozen=True, eq=False)
class _Learned:
    states: dict[str, Arrays]  # by encoding
    values: dict[int, Floats]  # by column, for every row of the table
    low: Floats | None = None
    span: Floats | None = None


class EncodedView(View):
    """Adds the encodings that learn from labels, and the scaling."""

    table: EncodedTable

    def __init__(self, table: EncodedTable, training: Indices) -> None:
        super().__init__(table, training)
        self._once = Once()

    def examples(self, rows: Indices, columns: Indices | None = None) -> Examples:
        return self._examples(self._learned, rows, columns)

    def feature_set(self, columns: Indices) -> FeatureSet:
        """These columns, in rising order, as a model computes them."""
        learned, blocks, start = self._learned, [], 0
        for block in self.table.features.blocks:
            chosen = columns[(columns >= start) & (columns < start + len(block.columns))]
            if len(chosen):
                blocks.append(
                    replace(
                        block,
                        columns=chosen - start,
                        state=learned.states.get(block.encoding.name, {}),
                        low=None if learned.low is None else learned.low[chosen],
                        span=None if learned.span is None else learned.span[chosen],
                    )
                )
            start += len(block.columns)
        return FeatureSet(self.table.features.width, tuple(blocks))

    @property
    def _learned(self) -> _Learned:
        return self._once.get("learned", self._learn)

    def _learn(self) -> _Learned:
        sites, labels = self.table.sites, self.table.examples.labels
        others = np.setdiff1d(np.arange(len(sites)), self.training)
        learned, start = _Learned({}, {}), 0
        for block in self.table.features.blocks:
            if block.encoding.fit:
                state, own = block.encoding.fit(sites.take(self.training), labels[self.training, 0] == 1)
                alone = FeatureSet(sites.width, (replace(block, state=state),))
                values = np.empty((len(block.columns), len(sites)), np.float32)
                values[:, self.training] = alone.assemble([own]).T
                if len(others):
                    values[:, others] = alone.compute(sites.take(others)).T
                learned.states[block.encoding.name] = state
                learned.values.update(enumerate(values, start))
            start += len(block.columns)
        if not self.table.scaled:
            return learned
        features = self._examples(learned, self.training, None).features
        low, high = features.min(axis=0).astype(np.float32), features.max(axis=0).astype(np.float32)
        return replace(learned, low=low, span=np.where(high > low, high - low, np.float32(1)))

    def _examples(self, learned: _Learned, rows: Indices, columns: Indices | None) -> Examples:
        columns = np.arange(len(self.table.features)) if columns is None else columns
        examples = self.table.examples.take(rows, columns)
        for place in np.flatnonzero(np.isin(columns, list(learned.values))):
            examples.features[:, place] = learned.values[columns[place]][rows]
        if learned.low is None or learned.span is None:
            return examples
        return replace(examples, features=(examples.features - learned.low[columns]) / learned.span[columns])
