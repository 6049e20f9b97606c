"""JSON: one object, with the rows under `sites` and the report beside them."""

from collections.abc import Iterator

import msgspec

from lysite.formats.results import Results


def render(results: Results) -> Iterator[bytes]:
    before = b'{"sites":['
    started = False
    for chunk in results.chunks:
        if len(chunk.rows):
            yield (b"," if started else before) + chunk.rows.write_json()[1:-1].encode()
            started = True
    yield (b"" if started else before) + b"]," + msgspec.json.encode(results.report)[1:] + b"\n"
