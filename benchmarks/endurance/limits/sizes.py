"""The limits on the size of one input."""

import json
import subprocess
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import lysite
from benchmarks.endurance.limits.inputs import MIB, compressed_sparse, lysines, sparse, write_sparse
from benchmarks.endurance.limits.rig import CHEAP, SECONDS_TO_READ, TASKS, WIDE, Rig, post, stream
from benchmarks.endurance.program import Verdict
from benchmarks.harness import LYSITE
from lysite.errors import SkippedRecordWarning
from lysite.files import read_pieces
from lysite.formats.text import Source
from lysite.pipeline.options import Options
from lysite.remote.query import Query, open_submission
from tests.system.cluster import Server

_DEFAULT = {"species": "human", "modification": "malonylation"}


def protein(rig: Rig) -> Iterator[Verdict]:
    with rig.server("protein") as server, lysite.Client(server.http_url) as client:

        def predict(length: int) -> int:
            with warnings.catch_warnings(action="error", category=SkippedRecordWarning):
                return len(client.predict({"long": "K" * length, "short": "MAR"}, **_DEFAULT))

        yield rig.succeeds("a protein of 100,000 K, `default`", partial(predict, 100_000), 100_000)
        over = partial(predict, 100_001)
        yield rig.refuses("one more", over, "Skipped long", "100,000", error=SkippedRecordWarning)


def request(rig: Rig) -> Iterator[Verdict]:
    largest = b"".join(sparse(8 * MIB))
    with rig.server("request") as server, lysite.Client(server.grpc_url) as client:

        def by_http(content: bytes) -> int:
            return len(post(server, "/v1/predict", data=_DEFAULT, files={"file": content}).json()["sites"])

        def by_grpc(content: bytes) -> int:
            query = Query(options=Options("human", ("malonylation",)))
            with open_submission(query, content, None) as sent, client.transport.answer(sent) as results:
                return len(results.frame())

        for name, ask in (("HTTP", by_http), ("gRPC", by_grpc)):
            yield rig.succeeds(f"a request of 8 MiB by {name}", partial(ask, largest), largest.count(b">"))
            yield rig.refuses("one byte more", partial(ask, largest + b" "), "8,388,608", "job", "stream")
            bomb = compressed_sparse(256)[0]
            yield rig.refuses("gzip of 256 MiB", partial(ask, bomb), "8,388,608", "job", "stream")
            yield rig.succeeds(f"a request of 50,000 rows by {name}", partial(ask, lysines(50_000)), 50_000)
            yield rig.refuses("one row more", partial(ask, lysines(50_001)), "50,000", "job", "stream")


def _job(server: Server, source: Source, **options: Any) -> int:
    with lysite.Client(server.http_url, retry_seconds=0) as client:
        job = client.jobs.wait(client.jobs.submit(source, **options), timeout=900)
        with client.jobs.stream(job) as results:
            assert sum(len(chunk.rows) for chunk in results.chunks) == job.counts.rows
        client.jobs.delete(job)
        return job.counts.scored


def _as_json(fasta: Path) -> Iterator[bytes]:
    yield json.dumps(CHEAP).encode()[:-1] + b', "fasta": "'
    with fasta.open("rb") as file:
        yield from (piece.replace(b"\n", b"\\n") for piece in read_pieces(file))
    yield b'"}'


def bulk_bytes(rig: Rig) -> Iterator[Verdict]:
    path = rig.folder / "bulk.fasta"
    proteins, bomb = write_sparse(path, 512 * MIB), compressed_sparse(4096)[0]
    with rig.server("bytes") as server:
        ways = {
            "a stream by gRPC": partial(stream, server.grpc_url, model="cheap"),
            "a job": partial(_job, server, **CHEAP),
        }
        for name, ask in ways.items():
            yield rig.succeeds(f"{name}, 512 MiB", partial(ask, path), proteins)

        def as_json() -> int:
            headers = {"Content-Type": "application/json"}
            return len(
                post(server, "/v1/predict/stream", content=_as_json(path), headers=headers).json()["sites"]
            )

        yield rig.succeeds("a stream by HTTP, 512 MiB in a JSON string", as_json, proteins)
        with path.open("ab") as file:
            file.write(b" ")
        for name, ask in ways.items():
            words = "536,870,912", "Split"
            yield rig.refuses(f"{name}, one byte more", partial(ask, path), *words, within=SECONDS_TO_READ)
            yield rig.refuses(f"{name}, gzip of 4 GiB", partial(ask, bomb), *words, within=SECONDS_TO_READ)
        with path.open("ab") as file:
            file.truncate(513 * MIB)
        for name, ask in ways.items():
            yield rig.refuses(f"{name}, 513 MiB", partial(ask, path), "536,870,912", "Split")
    path.unlink()


def bulk_rows(rig: Rig) -> Iterator[Verdict]:
    most = 100_000_000
    with rig.server("rows") as server:
        ways = {
            "a stream": partial(stream, server.grpc_url, model="wide"),
            "a job that keeps only its calls": partial(_job, server, **WIDE, cutoff=0.99, called_only=True),
        }
        for name, ask in ways.items():
            yield rig.succeeds(f"{name}, 100 million rows", partial(ask, lysines(most // TASKS)), most)
            over = partial(ask, lysines(most // TASKS + 1))
            yield rig.refuses("one lysine more", over, "100,000,000", "Split", within=SECONDS_TO_READ)


def command_line(rig: Rig) -> Iterator[Verdict]:
    path, peaks = rig.folder / "large.fasta.gz", []

    def predict() -> int:
        command = [*LYSITE, "predict", path, "--model", "cheap", "--species", "ecoli"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            rig.cap.hold(process.pid)
            rows = sum(piece.count(b"\n") for piece in read_pieces(process.stdout)) - 1
        assert process.returncode == 0, f"it ended with {process.returncode}"
        peaks.append(rig.cap.peak)
        return rows

    for mebibytes in (256, 2560):
        content, proteins = compressed_sparse(mebibytes)
        path.write_bytes(content)
        yield rig.succeeds(f"a file of {mebibytes:,} MiB on the command line", predict, proteins)
    yield Verdict("its memory is flat", f"{peaks[1] / peaks[0]:.2f} times", peaks[1] <= 1.2 * peaks[0])
