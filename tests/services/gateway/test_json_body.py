import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lysite.remote.query import PIECE_BYTES, spool
from lysite_services.gateway.http import json_body


def copied(content):
    with spool() as body:
        body.write(content)
        text = io.BytesIO()
        json_body.copy_text("fasta", json_body.read_members(body, len(content), ["fasta"])["fasta"], text)
    return text.getvalue().decode()


@given(st.text('MKu0\\"\n\u00e9\U0001f9ec', max_size=200), st.booleans())
def test_a_string_cut_into_pieces_is_the_same_string(text, ensure_ascii):
    content = json.dumps({"fasta": text}, ensure_ascii=ensure_ascii).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_body, "_TEXT_PIECE_BYTES", 1)
        assert copied(content) == text


def test_a_body_that_went_to_disk_is_read_from_there():
    text = ">\u00e9\U0001f9ec\nMKAAAAAAAA\n" * (PIECE_BYTES // 8)
    assert copied(json.dumps({"fasta": text}).encode()) == text
