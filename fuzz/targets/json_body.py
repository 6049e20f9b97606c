"""The gateway's JSON bodies: its reader must agree with Python's, and the options must be checked."""

import io
import json
from unittest.mock import patch

from pydantic import ValidationError

from fuzz import cells
from lysite_services.gateway.http import json_body
from lysite_services.gateway.http.errors import invalid
from lysite_services.gateway.http.job_schemas import JobFields

mutate = cells.mutate


def seeds() -> list[bytes]:
    bodies = [
        {"fasta": '>a "\u00e9" \\ \U0001f9ec\nMSEKAGLTDK\n', "species": 562, "specificity": 0.9},
        {"fasta": "MK", "modification": ["acetylation", "mal"], "windows": None, "called_only": True},
        {"fasta": "MK", "kind": "variants", "sample_id": "S1", "metadata": {"plate": [7, {"row": "B"}]}},
    ]
    return [json.dumps(body, ensure_ascii=plain).encode() for body in bodies for plain in (True, False)]


def check(data: bytes) -> None:
    members = json_body.read_members(io.BytesIO(data), len(data), ("fasta", *JobFields.model_fields))
    if fasta := members.pop("fasta", None):
        text = io.BytesIO()
        with patch.object(json_body, "_TEXT_PIECE_BYTES", 1):  # so that short strings are cut too
            json_body.copy_text("fasta", fasta, text)
        assert text.getvalue().decode() == json.loads(bytes(fasta))
    options = {name: json_body.parse_option(name, raw) for name, raw in members.items()}
    try:
        JobFields.model_validate(options).query("predict")
    except ValidationError as error:
        raise invalid(error) from error
