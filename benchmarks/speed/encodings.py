"""STALLION's eleven encodings, all columns, on one thread."""

from collections.abc import Iterator

from benchmarks.harness import Bench, Figure, seconds
from benchmarks.records import read_records
from lysite.features.feature_set import FeatureSet
from lysite.pipeline.stages import BATCH_SITES
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.training.recipes import find_recipe


def measure(bench: Bench) -> Iterator[Figure]:
    recipe = find_recipe("stallion")
    features = FeatureSet.of(recipe.encodings, recipe.width)
    sequences = [record.sequence for record in read_records(bench.proteome("ecoli"))]

    def encode() -> int:
        sites = SiteBatch.lysines(Proteins.pack(sequences))
        return sum(len(features.compute(batch)) for batch in sites.split(BATCH_SITES))

    count = encode()
    work = f"STALLION's encodings, {len(features):,} columns, E. coli proteome, one thread"
    yield Figure(work, count / seconds(encode) / bench.y, "Y", at_least=200)
