"""The description of a bundle. A `Part` is the SHA-256 of a set of arrays stored beside it."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field

from lysite.evolution.source import SearchSetup
from lysite.tasks import Task

FORMAT_VERSION = 1

Part = str
Name = Annotated[str, Meta(pattern=r"^[a-z0-9_]{1,200}$")]
StackInputs = Literal["logits", "probabilities-and-labels"]


class BlockSpec(Struct, frozen=True, omit_defaults=True):
    encoding: str
    columns: list[int]
    state: Part | None = None  # what the encoding learned
    scaling: Part | None = None  # arrays `low` and `span`


class FeatureSetSpec(Struct, frozen=True):
    width: Annotated[int, Meta(ge=1, le=255)]
    blocks: Annotated[list[BlockSpec], Meta(min_length=1)]


class MemberSpec(Struct, frozen=True, omit_defaults=True):
    kind: str
    part: Part
    columns: list[int] | None = None  # of the feature set; None for all of them
    parameters: dict[str, Any] = field(default_factory=dict)  # as trained, for people


class StackerSpec(Struct, frozen=True):
    inputs: StackInputs
    classifier: MemberSpec


class PredictorSpec(Struct, frozen=True, omit_defaults=True):
    """The ensemble for one task."""

    modification: Name
    species: Name
    feature_set: Annotated[int, Meta(ge=0)]  # in `Manifest.feature_sets`
    members: Annotated[list[MemberSpec], Meta(min_length=1)]
    stacker: StackerSpec | None  # None for the plain mean
    calibration: Part
    calibrated_on: Literal["proteins", "sample"]  # every lysine of held-out proteins, or a sample of windows
    trained_on: Part  # sorted fingerprints, in arrays `proteins` and `windows`
    windows_only: bool = False  # stands in for the task's main predictor where there is no protein
    metrics: dict[str, float | None] = field(default_factory=dict)  # out of fold

    @property
    def task(self) -> Task:
        return Task(self.modification, self.species)


class Provenance(Struct, frozen=True):
    recipe: str
    seed: int
    search: str
    data: dict[str, str]  # SHA-256 of the training data, by its role
    libraries: dict[str, str]
    profiles: SearchSetup | None = None
    notes: list[str] = field(default_factory=list)


class Manifest(Struct, frozen=True):
    format: int
    provenance: Provenance
    feature_sets: list[FeatureSetSpec]
    predictors: Annotated[list[PredictorSpec], Meta(min_length=1)]
    parts: list[Part]
