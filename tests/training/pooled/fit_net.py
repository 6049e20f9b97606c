"""Prints the hash of a net fitted on random bytes. JAX sizes its thread pool once, so this is a program."""

import numpy as np

from lysite.features.feature_set import FeatureSet
from lysite.tasks import Task
from lysite.training.examples import Examples
from lysite.training.recipes import find_recipe
from lysite.training.run import digest

ROWS = 16_000  # enough for the largest batches, whose sums are the ones that get split

if __name__ == "__main__":
    recipe, random = find_recipe("default"), np.random.default_rng(0)
    columns = FeatureSet.of(recipe.encodings, recipe.width).column_names()
    features = random.integers(21, size=(ROWS, len(columns)), dtype=np.uint8)
    labels = random.integers(2, size=(ROWS, 1), dtype=np.int8)
    examples = Examples(features, columns, labels, (Task("acetylation", "ecoli"),), np.arange(ROWS) // 10)
    (net,) = (member.with_parameters({"epochs": 1}) for member in recipe.members if member.kind == "net")
    print(digest(net.trainer(net, examples, 0)))
