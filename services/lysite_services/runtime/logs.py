"""One JSON object a line, on standard error."""

import logging
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import msgspec
from opentelemetry import trace

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)

_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}


class JsonFormatter(logging.Formatter):
    """`extra` becomes fields. Of an exception it keeps the type and stack: the text may quote a sequence."""

    def __init__(self, role: str) -> None:
        super().__init__()
        self._role = role

    def format(self, record: logging.LogRecord) -> str:
        entry: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "role": self._role,
            "logger": record.name,
            "message": record.getMessage(),
        }
        if current := request_id.get():
            entry["request_id"] = current
        if (span := trace.get_current_span().get_span_context()).is_valid:
            entry["trace_id"] = trace.format_trace_id(span.trace_id)
        entry |= {name: value for name, value in vars(record).items() if name not in _NOT_FIELDS}
        if record.exc_info and record.exc_info[0]:
            frames = traceback.extract_tb(record.exc_info[2])
            entry["exception"] = record.exc_info[0].__name__
            entry["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        return msgspec.json.encode(entry, enc_hook=str).decode()


@contextmanager
def logging_json(role: str, level: str) -> Iterator[None]:
    """`level` is for lysite's own loggers. Libraries only warn: their chatter can hold addresses and data."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter(role))
    root = logging.getLogger()
    earlier, root.handlers = root.handlers, [handler]
    logging.captureWarnings(True)
    for name in ("lysite", "lysite_services"):
        logger = logging.getLogger(name)
        logger.handlers.clear()
        logger.propagate = True
        logger.setLevel(level.upper())
    try:
        yield
    finally:
        logging.captureWarnings(False)
        root.handlers = earlier
