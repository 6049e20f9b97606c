"""What the targets for users' files share: a parser's fault often shows only when its rows are used."""

from functools import cache
from pathlib import Path
from random import Random

from lysite.formats.results import Report
from lysite.formats.writers import FORMATS
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.session import Planner, Resources, local_store, run_locally
from tests.bundles import tiny_bundle
from tests.formats.tables.helpers import PROTEINS, SAMPLES

_WRITERS = ("tsv", "json", "gff3", "peff", "mztab")
_TASKS = [(modification, "ecoli") for modification in ("acetylation", "malonylation", "succinylation")]


def sample_tables() -> list[bytes]:
    return [path.read_bytes() for path in sorted(SAMPLES.iterdir()) if path != PROTEINS]


@cache
def _model() -> str:
    return local_store().add(tiny_bundle(tasks=_TASKS)).bundle.hash


def score(planner: Planner, data: bytes, proteins: Path | None) -> None:
    """The options follow from the input, so that a finding can be replayed."""
    random = Random(data)
    options = Options(
        species="ecoli" if random.random() < 0.75 else None,
        modifications=("acetylation",) if random.random() < 0.25 else (),
        windows=random.choice([None, None, False, True]),
        called_only=random.random() < 0.25,
    )
    resources = Resources(threads=1, limits=Limits(rows=50_000))
    with run_locally(planner, data, proteins, _model(), options, resources, Report()) as results:
        for _ in FORMATS[random.choice(_WRITERS)].render(results):
            pass
