"""The fields of requests about jobs, and for the OpenAPI document, the shapes of pages."""

from typing import Annotated, Any, Self

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from lysite.remote.job_types import LONGEST_LABEL, JobKind, JobState, parse_metadata
from lysite_services.gateway.http.schemas import Fields, FormatName, PredictFields, Site
from lysite_services.gateway.jobs import paging, proteins
from lysite_services.gateway.jobs.handler import JOBS_A_PAGE


def _from_form(value: object) -> object:
    return parse_metadata(value) if isinstance(value, str) else value


class JobFields(PredictFields):
    kind: JobKind = Field("predict", description="`variants` takes a table of substitutions and `proteins`.")
    sample_id: str | None = Field(
        None,
        min_length=1,
        max_length=LONGEST_LABEL,
        description="Your name for it. Jobs can be listed by it.",
    )
    metadata: Annotated[dict[str, Any], BeforeValidator(_from_form)] = Field(
        default_factory=dict, description="Any JSON object of up to 16 KiB, returned with the results."
    )
    webhook: str | None = Field(
        None, description="A URL to call at the end, on a host that the server lists."
    )
    email: str | None = Field(None, description="An address to write to at the end.")


class ListParameters(Fields):
    state: JobState | None = None
    sample_id: str | None = None
    page_size: int = Field(JOBS_A_PAGE, ge=0, validation_alias=AliasChoices("page_size", "limit"))
    page_token: str = Field("", description="`next_page_token` of the page before.")


class _PageParameters(Fields):
    offset: int = Field(0, ge=0, lt=1 << 62)
    descending: bool = False
    called_only: bool = False


class RowParameters(_PageParameters):
    format: FormatName | None = Field(None, description="All the rows as a file, in place of a page.")
    limit: int = Field(100, ge=1, le=paging.MOST_ROWS)
    sort: str | None = Field(None, description="Any column. Default: the input's order.")
    filter: str = Field(
        "",
        max_length=paging.LONGEST_FILTER,
        description="Text, in any case, in the protein, accession, gene, modification, peptide or variant.",
    )

    @model_validator(mode="after")
    def _check_whole_file(self) -> Self:
        if self.format and self != self.model_construct(format=self.format):
            raise ValueError("a file has all the rows, so leave out `format` to page, sort or filter")
        return self


class ProteinParameters(_PageParameters):
    limit: int = Field(20, ge=1, le=proteins.MOST_PROTEINS)
    sort: str | None = Field(None, description=f"One of {', '.join(proteins.PROTEIN_ORDERS)}.")
    filter: str = Field("", max_length=paging.LONGEST_FILTER, description="Text, in any case, in the header.")


class _Page(BaseModel):
    total: int = Field(description="How many pass the filters.")
    offset: int
    next_offset: int | None = Field(description="Null after the last page.")


class RowPage(_Page):
    columns: list[str]
    sites: list[Site | dict[str, Any]]
    sample_id: str | None
    metadata: dict[str, Any]


class ProteinSites(BaseModel):
    protein: str
    header: str
    length: int
    sequence: str
    site_count: int = Field(description="How many rows it has.")
    call_count: int
    sites: list[Site]


class ProteinPage(_Page):
    proteins: list[ProteinSites] = Field(description="A page ends early once it holds 50,000 rows.")
