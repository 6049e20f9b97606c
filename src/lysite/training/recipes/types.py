"""What a recipe is made of. All of it is data: the engine never asks which recipe it holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from lysite.models.manifest import StackInputs
from lysite.training.examples import Trainer, fit_each_task
from lysite.training.learners import Parameters
from lysite.training.splits import NeighbouringFolds, Splitter

Criterion = Literal["auc", "mcc"]


@dataclass(frozen=True)
class Member:
    """A classifier, and how to tune it."""

    kind: str
    parameters: Parameters = field(default_factory=dict)
    encodings: tuple[str, ...] | None = None  # those that it reads; None for all of the recipe's
    trainer: Trainer = fit_each_task
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # values to try, each in rising order
    while_searching: Parameters = field(default_factory=dict)  # cheaper settings, for comparing candidates
    in_folds: Parameters = field(default_factory=dict)  # cheaper settings, for out-of-fold scores
    most_rows: int | None = None  # it is fitted on a random sample of this size

    def with_parameters(self, parameters: Parameters) -> "Member":
        return replace(self, parameters={**self.parameters, **parameters})


@dataclass(frozen=True)
class Search:
    """How candidates are compared."""

    splitter: Splitter = field(default_factory=NeighbouringFolds)
    criterion: Criterion = "auc"
    most_rows: int | None = None  # each candidate is fitted on a random sample of this size
    median_parameters: bool = False  # the median of each repeat's best, in place of the best on average


@dataclass(frozen=True)
class Ranking:
    """An order of the features, and how many from its top to try."""

    name: Literal["gain-ratio", "f-score", "random-forest", "xgboost"]
    sizes: Sequence[int]
    parameters: Parameters = field(default_factory=dict)


@dataclass(frozen=True)
class Selection:
    rankings: tuple[Ranking, ...]
    judge: Member | None = None  # chooses for all members; without one, each member chooses for itself


@dataclass(frozen=True)
class BestSubsetMean:
    """The plain mean of the subset of members that does best out of fold."""

    criterion: Criterion = "auc"


@dataclass(frozen=True)
class Stacking:
    """The best of `stackers`, fitted on the members' out-of-fold scores."""

    inputs: StackInputs
    stackers: tuple[Member, ...]
    search: Search = Search()


@dataclass(frozen=True)
class Recipe:
    name: str
    width: int
    encodings: tuple[str, ...]
    members: tuple[Member, ...]
    combiner: BestSubsetMean | Stacking
    pooled: bool = False  # all tasks share one feature matrix and reach each trainer together
    balanced: bool = False  # fit on as many unmodified lysines as modified ones
    scaled: bool = False  # scale each feature to [0, 1] on the training rows
    selection: Selection | None = None
    search: Search = Search()
    effort: str = "quick"  # the name of this variant, as `--search` gives it
    windows: "Recipe | None" = None  # a companion, for windows that come without their protein
    notes: tuple[str, ...] = ()  # for the bundle's readers

    @property
    def window_width(self) -> int:
        """How much it reads of a window that comes without its protein."""
        return (self.windows or self).width
