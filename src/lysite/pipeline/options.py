"""What a caller asks for, and what the host allows."""

from msgspec import Struct
from msgspec.structs import force_setattr

from lysite.errors import UsageError
from lysite.formats.fasta import MAX_RESIDUES
from lysite.tasks import modification_key, species_key

DEFAULT_SPECIFICITY = 0.9


class Options(Struct, frozen=True):
    species: str | None = None  # None: each record's header decides
    modifications: tuple[str, ...] = ()  # none: all that the model has for the species
    specificity: float | None = None
    cutoff: float | None = None
    windows: bool | None = None  # None: refuse a file that looks like windows
    keep_decoys: bool = False
    called_only: bool = False
    position: int | None = None  # the lysine to explain; None: every one

    def __post_init__(self) -> None:
        if self.specificity is not None and self.cutoff is not None:
            raise UsageError("Give a specificity or a cutoff, not both.")
        for name, value in (("specificity", self.specificity), ("cutoff", self.cutoff)):
            if value is not None and not 0 <= value <= 1:
                raise UsageError(f"The {name} must be between 0 and 1, such as 0.9; it is {value}.")
        force_setattr(self, "species", None if self.species is None else species_key(self.species))
        force_setattr(self, "modifications", tuple(dict.fromkeys(map(modification_key, self.modifications))))

    @property
    def highest_fpr(self) -> float:
        # Rounded because 1 - 0.9 is just under 0.1 in floating point.
        return round(1 - (DEFAULT_SPECIFICITY if self.specificity is None else self.specificity), 12)


class Limits(Struct, frozen=True):
    residues: int = MAX_RESIDUES  # of one protein
    rows: int | None = None
