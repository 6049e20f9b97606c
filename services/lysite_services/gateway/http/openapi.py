"""Describes what FastAPI cannot see for itself: streamed bodies, formats, errors and keys."""

from typing import Any

import msgspec
from fastapi import FastAPI

from lysite.formats.writers import FORMATS
from lysite.models.info import ModelInfo
from lysite.remote.job_types import JobList
from lysite.remote.result_stream import CHUNKS_MEDIA_TYPE
from lysite_services.gateway.http.errors import ErrorReply
from lysite_services.gateway.http.responses import SKIPPED_HEADER
from lysite_services.gateway.http.schemas import Fields, PredictFields, Result
from lysite_services.gateway.jobs.handler import JobFeatures

_REFERENCE = "#/components/schemas/{name}"
_EXAMPLE = ">example\nMSKGEELFTGVVPILVELDGDVNGHKFSVSGEGEGDATYGKLTLKFICTTGKLPVPWPTLVTTF\n"
_BINARY = {"type": "string", "format": "binary"}
_ERRORS = {
    "400": "The request is wrong, or needs something that this server was not set up with.",
    "401": "The server needs a key, and none or a wrong one was given.",
    "403": "The server does not do this for this caller or origin.",
    "404": "There is no such model or job.",
    "408": "The body came too slowly.",
    "409": "The job is not in the state that this needs, or an idempotency key has another request.",
    "413": "The input or the result is over a limit. Stream it, or submit a job.",
    "422": "The input cannot be read or scored.",
    "429": "The server is busy. Try again after `Retry-After` seconds.",
    "503": "A stage or the database cannot be reached. Try again after `Retry-After` seconds.",
    "default": "Another failure.",
}


class ModelList(msgspec.Struct):
    models: list[ModelInfo]
    next_page_token: str


_STRUCTS = (ModelList, JobList, JobFeatures)


def body_docs(fields: type[Fields]) -> dict[str, Any]:
    """The `openapi_extra` of a route that calls `read_body`."""
    schema = fields.model_json_schema()
    texts = {"fasta": "FASTA text. Give exactly one of `fasta`, `table` and `file`."}
    files = {"file": "Any file that the command line reads, compressed or not."}
    example = {"fasta": _EXAMPLE}
    if issubclass(fields, PredictFields):
        texts["table"] = "The text of a table of sites, peptides or variants."
        texts["proteins"] = files["proteins"] = "FASTA of the proteins that a table refers to."
        example["species"] = "ecoli"
    as_json = {name: {"type": "string", "description": text} for name, text in texts.items()}
    as_form = as_json | {name: _BINARY | {"description": text} for name, text in files.items()}

    def with_documents(documents: dict[str, Any]) -> dict[str, Any]:
        return {
            "type": "object",
            "additionalProperties": False,
            "properties": documents | schema["properties"],
        }

    content = {
        "application/json": {"schema": with_documents(as_json), "example": example},
        "multipart/form-data": {"schema": with_documents(as_form)},
    }
    return {"requestBody": {"required": True, "content": content}}


def result_docs() -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that returns a ResultResponse."""
    media_types = {found.media_type.partition(";")[0] for found in FORMATS.values()} | {CHUNKS_MEDIA_TYPE}
    skipped = {"description": "How many records were skipped.", "schema": {"type": "integer"}}
    return {
        200: {
            "description": "The rows, in the format that was asked for.",
            "model": Result,
            "headers": {SKIPPED_HEADER: skipped},
            "content": {media_type: {} for media_type in sorted(media_types)},
        }
    }


def struct_docs(struct: type, description: str) -> dict[int | str, dict[str, Any]]:
    """The `responses` of a route that returns one of _STRUCTS, or a type within one."""
    schema = {"$ref": _REFERENCE.format(name=struct.__name__)}
    return {200: {"description": description, "content": {"application/json": {"schema": schema}}}}


def complete_document(app: FastAPI) -> None:
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        if app.openapi_schema is None:
            _complete(generate())
        return generate()

    app.openapi = openapi  # type: ignore[method-assign]


def _complete(document: dict[str, Any]) -> None:
    components = document.setdefault("components", {})
    schemas = components.setdefault("schemas", {})
    for unused in ("HTTPValidationError", "ValidationError"):  # FastAPI's shape of errors, which is not ours
        schemas.pop(unused, None)
    error = ErrorReply.model_json_schema(ref_template=_REFERENCE.format(name="{model}"))
    schemas |= error.pop("$defs") | {"ErrorReply": error}
    schemas |= msgspec.json.schema_components(_STRUCTS, ref_template=_REFERENCE)[1]
    components["securitySchemes"] = {
        "key": {"type": "http", "scheme": "bearer", "description": "An API key, where the server needs one."}
    }
    content = {"application/json": {"schema": {"$ref": _REFERENCE.format(name="ErrorReply")}}}
    refusals = {status: {"description": text, "content": content} for status, text in _ERRORS.items()}
    for path, operations in document["paths"].items():
        for operation in operations.values() if path.startswith("/v1/") else ():
            operation["security"] = [{"key": []}, {}]
            operation["responses"] |= refusals
