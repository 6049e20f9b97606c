"""Decides which tasks apply to each record."""

from lysite.errors import UsageError
from lysite.formats.results import Report
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Options
from lysite.tasks import Task


class Placement:
    """Never gives a record another species' tasks unless the caller named that species."""

    def __init__(self, model: ModelInfo, options: Options) -> None:
        self._model = model
        self._options = options
        self._placed = 0
        self._disagreeing = 0
        self._first_refusal: str | None = None
        self._tasks = {species: self._tasks_of(species, options.modifications) for species in model.species}
        known = sorted({task.modification for task in model.tasks})
        if lacking := [name for name in options.modifications if name not in known]:
            raise UsageError(
                f"The model {model.name} has no task for {lacking[0]}; it has {', '.join(known)}."
            )
        if options.species is not None:
            if options.species not in self._tasks:
                raise UsageError(
                    f"The model {model.name} has no species {options.species!r}. {self._ways_on()}"
                )
            if isinstance(refusal := self._tasks[options.species], str):
                raise UsageError(f"{refusal[0].upper()}{refusal[1:]}.")

    def tasks(
        self, header_species: str | None, reported: str | None = None, count: int = 1
    ) -> tuple[Task, ...] | str:
        """The tasks of `count` records, or why they have none. A table's row may report its modification."""
        species = self._options.species or header_species
        if species is None:
            found: tuple[Task, ...] | str = "its header names no species (OS=)"
        else:
            found = self._tasks.get(species) or f"the model has no species {species!r}"
            if reported and not self._options.modifications and species in self._tasks:
                found = self._tasks_of(species, (reported,))
        if isinstance(found, str):
            self._first_refusal = self._first_refusal or found
        else:
            self._placed += count
            self._disagreeing += count * (header_species not in (None, species))
        return found

    def finish(self, report: Report) -> None:
        if self._first_refusal and not self._placed:
            raise UsageError(
                f"No record can be scored; for the first, {self._first_refusal}. {self._ways_on()}"
            )
        if self._disagreeing:
            report.note(
                f"Scored as {self._options.species}, though the header disagrees: {self._disagreeing:,}."
            )

    def _tasks_of(self, species: str, modifications: tuple[str, ...]) -> tuple[Task, ...] | str:
        available = [task.modification for task in self._model.tasks if task.species == species]
        wanted = modifications or available
        if lacking := [name for name in wanted if name not in available]:
            missing = Task(lacking[0], species)
            return f"the model {self._model.name} has no task for {missing}, only {', '.join(available)}"
        return tuple(Task(modification, species) for modification in wanted)

    def _ways_on(self) -> str:
        return (
            f"Name the species, or the nearest one, with --species ({', '.join(self._model.species)}), "
            "or make a model for yours with `lysite train`."
        )
