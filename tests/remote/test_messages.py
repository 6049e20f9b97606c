import subprocess
import sys

import msgspec
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lysite.errors import UnavailableError
from lysite.formats.results import Chunk, Problem, Report, Results
from lysite.models.model import Model
from lysite.pipeline.options import Options
from lysite.remote import messages
from lysite.remote.result_stream import framed, result_messages, results_of, unframed
from lysite.v1 import common_pb2
from tests.bundles import tiny_bundle

REPORT = Report([Problem("a", 1, "why")], 1, ["A note."])
CHUNK = Chunk(pl.DataFrame({"mine": ["\u00e9", None], "n": [1, 2]}), pl.DataFrame({"protein": ["a"]}))
STREAM = b"".join(map(framed, result_messages(Results([CHUNK, CHUNK], REPORT))))


def test_every_option_has_a_field():
    assert set(common_pb2.Options.DESCRIPTOR.fields_by_name) == set(Options.__struct_fields__)


@pytest.mark.parametrize("options", [Options(), Options("ecoli", ("a", "b"), None, 0, False, True, True, 7)])
def test_zero_and_false_are_not_taken_for_absent(options):
    assert messages.options_of(messages.options_message(options)) == options


def test_a_figure_that_is_not_defined_stays_so():
    info = Model(tiny_bundle()).info
    info = msgspec.structs.replace(
        info, predictors=[msgspec.structs.replace(info.predictors[0], metrics={"auc": 0.7, "mcc": None})]
    )
    assert messages.model_of(messages.model_message(info)) == info


@given(st.integers(1, len(STREAM)))
def test_a_stream_may_arrive_in_pieces_of_any_size(size):
    results = results_of(unframed(STREAM[start : start + size] for start in range(0, len(STREAM), size)))
    chunks = list(results.chunks)
    assert [chunk.rows.equals(CHUNK.rows) and chunk.proteins.equals(CHUNK.proteins) for chunk in chunks] == [
        1,
        1,
    ]
    assert results.report == REPORT


@given(st.integers(0, len(STREAM) - 1))
def test_a_stream_cut_anywhere_is_not_complete(length):
    with pytest.raises(UnavailableError):
        results_of(unframed([STREAM[:length]])).frame()


def test_the_client_needs_no_extra():
    script = (
        "import sys, lysite.client, lysite.remote.grpc_transport, lysite.remote.http_transport;"
        "print(*{name.partition('.')[0] for name in sys.modules})"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    extras = {"lysite_services", "fastapi", "starlette", "pydantic", "opentelemetry", "bentoml", "sklearn"}
    assert not extras & set(loaded.stdout.split())
