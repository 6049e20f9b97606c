import io
import json
import tracemalloc

import msgspec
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


@pytest.mark.parametrize("line", ["MK\n", "\\", "\U0001f9ec"])
def test_a_string_that_is_dense_with_escapes_is_still_read_in_pieces(line, tmp_path):
    raw = msgspec.Raw(json.dumps(line * (4 << 20)).encode())
    with (tmp_path / "text").open("wb") as target:
        tracemalloc.start()
        json_body.copy_text("fasta", raw, target)
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert target.tell() == len(line.encode()) * (4 << 20)
    assert peak < 2 * PIECE_BYTES
