"""Converts between the library's types and the public API's messages."""

import io
import math
from collections.abc import Iterator
from itertools import chain
from typing import Any

import msgspec
from google.protobuf.message import Message

from lysite.errors import UsageError
from lysite.formats.results import Report
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Options
from lysite.remote.query import INPUT_NAME, Analysis, Document, Query, Submission
from lysite.v1 import common_pb2 as common
from lysite.v1 import prediction_pb2 as prediction

ANALYSES: dict[Analysis, common.Analysis.ValueType] = {
    "predict": common.ANALYSIS_PREDICT,
    "variants": common.ANALYSIS_VARIANTS,
    "explain": common.ANALYSIS_EXPLAIN,
}


def fields_of(message: Message) -> dict[str, Any]:
    """Plain values under the fields' own names, which are also those of the library's types."""
    found = {}
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.has_presence and not message.HasField(field.name):
            value = None
        elif field.message_type and field.message_type.GetOptions().map_entry:
            value = dict(sorted(value.items()))
        elif field.is_repeated:
            value = list(map(fields_of, value) if field.message_type else value)
        elif field.message_type:
            value = fields_of(value)
        found[field.name] = value
    return found


def options_message(options: Options) -> common.Options:
    return common.Options(**msgspec.to_builtins(options))


def options_of(message: common.Options) -> Options:
    return Options(**fields_of(message))


def query_of(request: Any, analysis: Analysis = "predict") -> Query:
    """From any request with `model` and `options`. Its own `analysis`, if it has one, comes first."""
    if number := getattr(request, "analysis", None):
        if number not in ANALYSES.values():
            raise UsageError(f"There is no analysis number {number}.")
        analysis = next(name for name, known in ANALYSES.items() if known == number)
    return Query(analysis, request.model or Query().model, options_of(request.options))


def report_message(report: Report) -> common.Report:
    fields = {name: getattr(report, name) for name in Report.__struct_fields__}  # a job's report has more
    return common.Report(**msgspec.to_builtins(fields))


def report_of(message: common.Report) -> Report:
    return msgspec.convert(fields_of(message), Report)


def model_message(model: ModelInfo) -> prediction.Model:
    fields = msgspec.to_builtins(model)
    for predictor in fields["predictors"]:
        metrics = predictor["metrics"].items()
        predictor["metrics"] = {name: math.nan if value is None else value for name, value in metrics}
    return prediction.Model(**fields)


def model_of(message: prediction.Model) -> ModelInfo:
    fields = fields_of(message)
    for predictor in fields["predictors"]:
        metrics = predictor["metrics"].items()
        predictor["metrics"] = {name: None if math.isnan(value) else value for name, value in metrics}
    return msgspec.convert(fields, ModelInfo)


def document_message(document: Document) -> common.Document:
    return common.Document(name=document.name, data=document.rewound().read())


def content_of(message: common.Document) -> bytes:
    return message.data or message.text.encode()


def document_of(message: common.Document, name: str = INPUT_NAME) -> Document:
    return Document(message.name or name, io.BytesIO(content_of(message)))


def upload_messages(submission: Submission) -> Iterator[common.Upload]:
    """The size, then each file's name and its pieces."""
    yield common.Upload(total_bytes=submission.size)
    for is_proteins, document in ((False, submission.input), (True, submission.proteins)):
        if document:
            pieces = (common.Document(data=piece) for piece in document.pieces())
            for piece in chain([common.Document(name=document.name)], pieces):
                yield common.Upload(proteins=piece) if is_proteins else common.Upload(input=piece)
