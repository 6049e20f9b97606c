"""Small made-up data, and the papers' recipes shrunk to train on it in a second or two."""

import random
from dataclasses import replace
from functools import cache

import numpy as np

from lysite.evolution.source import Profile
from lysite.sequences.alphabet import AMINO_ACIDS, to_codes
from lysite.sequences.tables import BLOSUM62
from lysite.tasks import Task
from lysite.training.engine import train
from lysite.training.folds import Placement
from lysite.training.labelling import Site, label_lysines
from lysite.training.recipes import find_recipe
from lysite.training.recipes.types import Stacking
from lysite.training.run import Run

ACETYLATION = Task("acetylation", "ecoli")
MALONYLATION = Task("malonylation", "ecoli")


class BlosumProfiles:
    """Needs no BLAST. With `setup=None`, a bundle accepts profiles from any database."""

    def __init__(self, setup=None):
        self.setup = setup

    def profiles(self, sequences):
        return [Profile(BLOSUM62[to_codes(sequence)], True) for sequence in sequences]

    def count_new_searches(self, sequences):
        return 0


def made_up_proteins(count=36, length=150, seed=0):
    generator = random.Random(seed)
    return {f"P{n:04}": "".join(generator.choices(AMINO_ACIDS + "KK", k=length)) for n in range(count)}


def motif_sites(proteins, task=ACETYLATION):
    """The lysines that follow A, D, E, G or S."""
    return [
        Site(name, position, *task)
        for name, sequence in proteins.items()
        for position in range(2, len(sequence) + 1)
        if sequence[position - 1] == "K" and sequence[position - 2] in "ADEGS"
    ]


def folds_of(proteins, count=3):
    return {name: Placement(name, index % count) for index, name in enumerate(proteins)}


def motif_dataset(tasks=(ACETYLATION,), count=36, folds=3):
    proteins = made_up_proteins(count)
    sites = [site for task in tasks for site in motif_sites(proteins, task)]
    return label_lysines(sites, proteins, folds_of(proteins, folds))[0]


def shuffled(dataset, seed=0):
    """Of a dataset with one task."""
    return replace(dataset, labels=np.random.default_rng(seed).permutation(dataset.labels))


def _shrunk(member, trees, grid_values):
    parameters = {**member.parameters}
    if "n_estimators" in parameters:
        parameters["n_estimators"] = trees
    grid = {name: values[:grid_values] for name, values in member.grid.items()}
    return replace(member, parameters=parameters, grid=grid, while_searching={}, in_folds={})


def shrunk_recipe(name, sizes=(60,), trees=8, grid_values=1):
    """Every encoding, ranking and kind of classifier of the real recipe, with little to search."""
    recipe = find_recipe(name)
    judge, rankings = recipe.selection.judge, recipe.selection.rankings
    combiner = recipe.combiner
    if isinstance(combiner, Stacking):
        combiner = replace(combiner, stackers=tuple(_shrunk(s, trees, 1) for s in combiner.stackers))
    selection = replace(
        recipe.selection,
        judge=judge and _shrunk(judge, trees, 1),
        rankings=tuple(replace(_with_trees(ranking, trees), sizes=sizes) for ranking in rankings),
    )
    members = tuple(_shrunk(member, trees, grid_values) for member in recipe.members)
    return replace(recipe, selection=selection, members=members, combiner=combiner)


def _with_trees(ranking, trees):
    if "n_estimators" not in ranking.parameters:
        return ranking
    return replace(ranking, parameters={**ranking.parameters, "n_estimators": trees})


@cache
def tiny_stallion():
    """A trained bundle for acetylation in ecoli."""
    return train(motif_dataset(), shrunk_recipe("stallion"), Run(threads=1)).bundle


@cache
def tiny_kmal_sp(setup=None):
    """A trained bundle for malonylation in ecoli, which reads profiles and has all five members.

    Give the `setup` of a real profile source to tie the bundle to that database.
    """
    recipe = shrunk_recipe("kmal-sp", sizes=(2275,))
    every_member = Stacking("logits", (recipe.members[-1],))
    dataset = motif_dataset((MALONYLATION,))
    return train(
        dataset, replace(recipe, combiner=every_member), Run(threads=1), BlosumProfiles(setup)
    ).bundle


def shrunk_default(trees=10):
    """The default recipe, without its companion for windows, and with few trees."""
    recipe = find_recipe("default")

    def with_few_trees(member):
        stages = {"shared", "own"} & member.parameters.keys()
        return member.with_parameters(
            {stage: {**member.parameters[stage], "trees": trees} for stage in stages}
        )

    return replace(recipe, members=tuple(map(with_few_trees, recipe.members)), windows=None)
