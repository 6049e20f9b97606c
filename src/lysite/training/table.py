"""The rows that may be fitted on, and the view of them that each set of training rows has."""

from collections.abc import Sequence

from lysite.arrays import Arrays, Indices, Matrix
from lysite.errors import InputError
from lysite.training.examples import Examples
from lysite.training.once import Once
from lysite.training.rankings import rank
from lysite.training.recipes.types import Member, Ranking
from lysite.training.run import Run, digest
from lysite.training.splits import Split, Splitter, at_most

_FEWEST_OF_A_CLASS = 2  # for a variance, and for the folds inside the SVM


class Table:
    """Examples whose features owe nothing to any label or to any other row."""

    def __init__(self, examples: Examples, fold: Indices, run: Run) -> None:
        self.examples = examples
        self.fold = fold
        self.run = run
        self.key = digest(examples)
        self._views = Once()

    def view(self, training: Indices) -> "View":
        return self._views.get(digest(training), lambda: self._make_view(training))

    def splits(self, splitter: Splitter, rounds: Sequence[int]) -> list[Split]:
        modified = (self.examples.labels == 1).any(axis=1)
        return splitter(self.fold, self.examples.family, modified, rounds, self.run.seed)

    def _make_view(self, training: Indices) -> "View":
        return View(self, training)


class View:
    """A table as seen by what is fitted on `training`: it knows no other row's label."""

    def __init__(self, table: Table, training: Indices) -> None:
        _check_classes(table.examples, training)
        self.table = table
        self.training = training
        self.key = digest((table.key, training))
        self._rankings = Once()

    def examples(self, rows: Indices, columns: Indices | None = None) -> Examples:
        return self.table.examples.take(rows, columns)

    def ranked(self, ranking: Ranking) -> Indices:
        run, inputs = self.table.run, (self.key, ranking.name, ranking.parameters)

        def compute() -> Arrays:
            return {"columns": rank(ranking, *self.examples(self.training).of_task(0), run.seed)}

        return self._rankings.get(digest(inputs), lambda: run.remember(inputs, compute)["columns"])

    def fit(self, member: Member, columns: Indices | None) -> list[Arrays]:
        """One classifier for each task."""
        seed = self.table.run.seed
        rows = at_most(self.training, member.most_rows, seed)
        return member.trainer(member, self.examples(rows, columns), seed)

    def fit_and_keep(self, member: Member, columns: Indices | None) -> list[Arrays]:
        """As `fit`, through a checkpoint."""

        def compute() -> Arrays:
            fitted = enumerate(self.fit(member, columns))
            return {f"{task}/{name}": array for task, arrays in fitted for name, array in arrays.items()}

        classifiers: list[dict[str, Matrix]] = [{} for _ in self.table.examples.tasks]
        for key, array in self.table.run.remember(self.inputs(member, columns), compute).items():
            task, _, name = key.partition("/")
            classifiers[int(task)][name] = array
        return list(classifiers)

    def inputs(self, member: Member, columns: Indices | None) -> object:
        """All that a fit depends on."""
        return self.key, member.kind, member.parameters, member.trainer, member.most_rows, columns


def _check_classes(examples: Examples, training: Indices) -> None:
    for task, labels in zip(examples.tasks, examples.labels[training].T, strict=True):
        modified, unmodified = (labels == 1).sum(), (labels == 0).sum()
        if min(modified, unmodified) < _FEWEST_OF_A_CLASS:
            raise InputError(
                f"The sites of {task} are spread too unevenly over the folds: one fit would have {modified} "
                f"modified and {unmodified} other lysines. Add sites of unrelated proteins."
            )
