"""Runs a command's work in this process, or on the server that --server names."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lysite.cli.output import ConsoleReport
from lysite.errors import UsageError
from lysite.formats.fasta import MAX_RESIDUES
from lysite.formats.results import Results
from lysite.memory import reuse_freed_memory
from lysite.pipeline.session import Resources, run_locally
from lysite.remote.query import Query, planner_of


@contextmanager
def run_query(
    query: Query, input: Path, proteins: Path | None, resources: Resources, server: str | None
) -> Iterator[Results]:
    if server is None:
        reuse_freed_memory()
        planner = planner_of(query.analysis)
        with run_locally(
            planner, input, proteins, query.model, query.options, resources, ConsoleReport()
        ) as results:
            yield results
    else:
        from lysite.client import Client

        _refuse_local_options(resources)
        with Client(server) as client, client.run(query, input, proteins) as results:
            yield results


def _refuse_local_options(resources: Resources) -> None:
    """But not those that come from the environment, which may be meant for a server started in this shell."""
    typed = {
        "--profiles": resources.profiles,
        "--database": resources.database and "LYSITE_DATABASE" not in os.environ,
        "--max-residues": resources.limits.residues != MAX_RESIDUES
        and "LYSITE_MAX_RESIDUES" not in os.environ,
    }
    for option, given in typed.items():
        if given:
            raise UsageError(f"{option} does not go with --server: the server uses its own setting.")
