"""What is kept of a job as JSON."""

from typing import Any

import msgspec
from msgspec.structs import replace

from lysite.formats.results import Report
from lysite.pipeline.options import Options
from lysite.remote.job_types import PROBLEMS_SHOWN, JobKind, JobProvenance


class StoredRequest(msgspec.Struct, frozen=True):
    kind: JobKind
    options: Options
    metadata: dict[str, Any]
    provenance: JobProvenance


def decode_request(data: bytes) -> StoredRequest:
    return msgspec.json.decode(data, type=StoredRequest)


def decode_report(data: bytes) -> Report:
    return msgspec.json.decode(data, type=Report)


def report_columns(report: Report) -> dict[str, bytes]:
    summary = replace(report, problems=report.problems[:PROBLEMS_SHOWN])
    return {"summary": msgspec.json.encode(summary), "report": msgspec.json.encode(report)}
