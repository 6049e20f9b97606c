"""The papers' analyses of one species. Each gives the rows of the table that has its name."""

from collections.abc import Callable

from lysite.training.reproduce.analyses import accuracy, benchmark, searches
from lysite.training.reproduce.study import Rows, Study

ANALYSES: tuple[Callable[[Study], Rows], ...] = (
    benchmark.data,
    accuracy.models,
    accuracy.roc,
    benchmark.logos,
    searches.encodings,
    searches.selection,
    searches.make_up,
    searches.choices,
    searches.stackers,
    accuracy.knn_leak,
)
