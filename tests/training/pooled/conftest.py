import numpy as np
import pytest

from lysite.features.feature_set import FeatureSet
from lysite.training.examples import Examples
from lysite.training.labelling import Site, label_lysines
from lysite.training.recipes import find_recipe
from tests.training.tiny import ACETYLATION, MALONYLATION, folds_of, made_up_proteins


@pytest.fixture(scope="session")
def two_motifs():
    """Acetylation follows A, D, E, G or S. Malonylation, in most of those proteins, precedes F, I, L or V."""
    proteins = made_up_proteins(count=75, length=200)
    sites = [
        Site(name, at + 1, *task)
        for task, offset, letters, count in ((ACETYLATION, -1, "ADEGS", 75), (MALONYLATION, 1, "FILV", 60))
        for name, sequence in list(proteins.items())[:count]
        for at in range(1, len(sequence) - 1)
        if sequence[at] == "K" and sequence[at + offset] in letters
    ]
    return label_lysines(sites, proteins, folds_of(proteins))[0]


@pytest.fixture(scope="session")
def examples(two_motifs):
    """Those to fit on, and those held out."""
    recipe = find_recipe("default")
    features = FeatureSet.of(recipe.encodings, recipe.width)
    matrix, names = features.compute(two_motifs.sites), features.column_names()
    every = Examples(matrix, names, two_motifs.labels, two_motifs.tasks, two_motifs.family)
    return every.take(np.flatnonzero(two_motifs.fold != 0)), every.take(np.flatnonzero(two_motifs.fold == 0))
