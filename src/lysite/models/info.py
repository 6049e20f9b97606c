"""What callers know of a model without loading it."""

from functools import cached_property

from msgspec import Struct

from lysite.errors import UsageError
from lysite.models.manifest import Provenance
from lysite.tasks import Task

SHORT_HASH = 12


class PredictorInfo(Struct, frozen=True):
    modification: str
    species: str
    width: int
    features: int
    members: list[str]  # their kinds
    combiner: str
    windows_only: bool
    needs_proteins: bool
    needs_profiles: bool
    calibrated_on: str
    metrics: dict[str, float | None]

    @property
    def task(self) -> Task:
        return Task(self.modification, self.species)


class ModelInfo(Struct, frozen=True, dict=True):
    name: str
    hash: str
    provenance: Provenance
    predictors: list[PredictorInfo]

    @cached_property
    def tasks(self) -> list[Task]:
        return sorted({predictor.task for predictor in self.predictors})

    @property
    def species(self) -> list[str]:
        return sorted({predictor.species for predictor in self.predictors})

    @property
    def needs_profiles(self) -> bool:
        return any(predictor.needs_profiles for predictor in self.predictors)

    @property
    def window_width(self) -> int:
        """Of the `window` column: the least that the model reads."""
        return min(predictor.width for predictor in self.predictors)

    def label(self, predictor: PredictorInfo | None = None) -> str:
        """The `model` column."""
        member = "/windows" if predictor and predictor.windows_only else ""
        return f"{self.name}{member}@{self.hash[:SHORT_HASH]}"

    def predictor_index(self, task: Task, whole_proteins: bool) -> int:
        """Which predictor scores this task, from whole proteins or from windows."""
        matching = [index for index, predictor in enumerate(self.predictors) if predictor.task == task]
        if not matching:
            raise UsageError(f"The model {self.name} has no task for {task}.")
        if not whole_proteins:
            matching = [index for index in matching if not self.predictors[index].needs_proteins]
        if not matching:
            raise UsageError(
                f"The model {self.name} needs whole proteins for {task}; it cannot score windows."
            )
        return min(matching, key=lambda index: self.predictors[index].windows_only)

    def predictor(self, task: Task, whole_proteins: bool) -> PredictorInfo:
        return self.predictors[self.predictor_index(task, whole_proteins)]
