"""The fields of requests, and for the OpenAPI document, the shapes of replies."""

from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, BaseModel, ConfigDict, Field, WithJsonSchema

from lysite.formats.writers import FORMATS, choose_format
from lysite.pipeline.options import Options
from lysite.remote.query import Analysis, Query
from lysite.remote.result_stream import CHUNKS_FORMAT


def _known_format(name: str) -> str:
    if name != CHUNKS_FORMAT:
        choose_format(name)
    return name.lower()


FormatName = Annotated[
    str,
    AfterValidator(_known_format),
    WithJsonSchema({"type": "string", "enum": [*FORMATS, CHUNKS_FORMAT]}),
]
Name = Annotated[str, Field(min_length=1, max_length=200)]
Share = Annotated[float, Field(ge=0, le=1)]


class Fields(BaseModel):
    """A misspelt option is refused: ignoring it would give an answer to another question."""

    model_config = ConfigDict(extra="forbid")


class ResultParameters(Fields):
    format: FormatName = Field("json", description="How to write the rows.")


class PredictFields(Fields):
    species: Name | int | None = Field(
        None,
        description="Such as ecoli, Homo sapiens or 9606. Default: each record's OS=.",
        examples=["ecoli"],
    )
    modification: Name | Annotated[list[Name], Field(max_length=50)] | None = Field(
        None,
        validation_alias=AliasChoices("modification", "modifications"),
        description="One or several. Default: all that the model has for the species.",
        examples=["acetylation"],
    )
    model: Name = Field("default", description="A name or full hash from /v1/models, never a path.")
    specificity: Share | None = Field(
        None, description="The share of unmodified lysines to leave uncalled. Default: 0.9."
    )
    cutoff: Share | None = Field(None, description="Call by this probability instead of by specificity.")
    windows: bool | None = Field(
        None, description="True: each record is a window. False: a whole protein, however it looks."
    )
    keep_decoys: bool = Field(False, description="Score decoy records too.")
    called_only: bool = Field(False, description="Leave out the rows that are not called.")

    def query(self, analysis: Analysis = "predict") -> Query:
        options = self.model_dump(include=set(Options.__struct_fields__))
        named = self.modification or ()
        options["modifications"] = (named,) if isinstance(named, str) else tuple(named)
        options["species"] = None if self.species is None else str(self.species)
        return Query(analysis, self.model, Options(**options))


class ExplainFields(PredictFields):
    position: Annotated[int, Field(ge=1, lt=1 << 31)] | None = Field(
        None, description="The one lysine to explain, from 1."
    )


class Site(BaseModel):
    """One lysine, scored for one modification."""

    protein: str = Field(description="The first word of the header.")
    accession: str | None
    gene: str | None
    position: int = Field(description="In the protein, from 1.")
    modification: str
    species: str
    window: str = Field(description="The residues around the site, with _ past the ends.")
    probability: float = Field(description="Calibrated on every lysine of held-out proteins.")
    fpr: float = Field(description="The share of held-out unmodified lysines that score at least as high.")
    call: bool = Field(description="Whether the site passes the specificity or the cutoff.")
    peptide: str | None = Field(description="The tryptic peptide that would carry the site.")
    detectable: bool | None = Field(description="Whether that peptide has 7 to 30 residues.")
    in_training: bool = Field(description="Whether this very sequence was trained on.")
    model: str = Field(description="The model's name and short hash.")
    no_homologue: bool = Field(False, description="Only from models that read PSI-BLAST profiles.")


class Problem(BaseModel):
    """Why a record was not scored."""

    record: str
    line: int
    reason: str


class ModelUsed(BaseModel):
    name: str
    hash: str
    recipe: str


class Reported(BaseModel):
    problems: list[Problem] = Field(description="The first 20,000 records that were skipped.")
    skipped: int = Field(description="How many were skipped in all.")
    notes: list[str]


class Result(Reported):
    sites: list[Site | dict[str, Any]] = Field(
        description="The rows. Those of tables, variants and explanations have their own columns."
    )
    models: list[ModelUsed]


class Profile(BaseModel):
    protein: str
    sequence: str
    scores: list[list[int]] = Field(description="For each residue, 20 log-odds in the order of `alphabet`.")
    has_homologue: bool = Field(description="If false, the scores are rows of BLOSUM62.")


class Profiles(Reported):
    profiles: list[Profile]
    alphabet: str
