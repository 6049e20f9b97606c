"""The one list of encodings."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from lysite.arrays import Arrays, Flags
from lysite.errors import UsageError
from lysite.features.columns import Features
from lysite.sequences.sites import SiteBatch

Stage = Literal["windowing", "evolution"]
Needs = Literal["window", "protein", "profile"]
Fit = Callable[[SiteBatch, Flags], tuple[Arrays, Features]]
Compute = TypeVar("Compute", bound=Callable[..., Any])


@dataclass(frozen=True)
class Encoding:
    """A way to turn sites into columns.

    An encoding that learns from labels has a `fit`. It returns the learned state, which `compute` later
    takes as its second argument, and the training rows' features, made without each row's own label.
    """

    name: str
    compute: Callable[..., Features]
    columns: Sequence[str] | Callable[[int], Sequence[str]]  # their labels, by window width where it matters
    needs: Needs
    stage: Stage
    fit: Fit | None

    def column_names(self, width: int) -> list[str]:
        labels = self.columns(width) if callable(self.columns) else self.columns
        return [f"{self.name}.{label}" for label in labels]

    def __call__(self, sites: SiteBatch, state: Arrays) -> Features:
        return self.compute(sites, state) if self.fit else self.compute(sites)


ENCODINGS: dict[str, Encoding] = {}
_SYNONYMS = {"1-gram": "aac", "2-gram": "dpc"}  # kmal-sp's names for them


def encoding(
    name: str,
    columns: Sequence[str] | Callable[[int], Sequence[str]],
    needs: Needs = "window",
    stage: Stage = "windowing",
    fit: Fit | None = None,
) -> Callable[[Compute], Compute]:
    """Register an encoding. Bundles refer to it by name and column number, so neither can change."""

    def register(compute: Compute) -> Compute:
        ENCODINGS[name] = Encoding(name, compute, columns, needs, stage, fit)
        return compute

    return register


def find_encoding(name: str) -> Encoding:
    wanted = name.casefold()
    for known, found in ENCODINGS.items():
        if known.casefold() == _SYNONYMS.get(wanted, wanted):
            return found
    raise UsageError(f"There is no encoding {name!r}. Choose from: {', '.join(ENCODINGS)}.")
