"""Boosting in two stages: trees that all tasks share, then smaller ones for what sets each task apart."""

from dataclasses import replace
from typing import NamedTuple

import lightgbm
import numpy as np
import xgboost

from lysite.arrays import Arrays, Flags, Floats, Matrix
from lysite.models.classifiers import load_classifier
from lysite.models.combiners import logit
from lysite.training.examples import Examples
from lysite.training.learners import Parameters
from lysite.training.learners.ensemble import TreeEnsemble, concatenate
from lysite.training.learners.lightgbm import REPEATABLE
from lysite.training.learners.lightgbm import from_booster as from_lightgbm
from lysite.training.learners.xgboost import from_booster as from_xgboost
from lysite.training.pooled.rows import PooledRows
from lysite.training.recipes.types import Member


class _Stage(NamedTuple):
    features: Matrix
    modified: Flags
    start: Floats  # the log-odds that boosting adds to
    weight: Floats | None = None


def boost_pooled(member: Member, examples: Examples, seed: int) -> list[Arrays]:
    """`shared` and `own` hold each stage's settings, under the library's names, and its number of `trees`.

    With fewer than `ample_sites` there are fewer shared trees. They count only by the factor `trust`, which
    leaves room for a task's own trees to disagree.
    """
    parameters, boost = member.parameters, _BOOSTERS[member.kind]
    rows = PooledRows.of(examples, parameters)
    sample = rows.sample(np.random.default_rng([seed, *member.kind.encode()]))
    features, task, modified = examples.features[rows.site[sample]], rows.task[sample], rows.modified[sample]
    width = features.shape[1]

    plenty = min(1, np.sqrt(modified.sum() / parameters["ample_sites"]))
    settings = {**parameters["shared"], "trees": int(np.ceil(parameters["shared"]["trees"] * plenty))}
    with_traits = np.hstack([features, rows.traits[task]])
    shared = boost(
        _Stage(with_traits, modified, rows.sampled_log_odds[task], rows.weight[task]), settings, seed
    )

    def fit_task(index: int) -> Arrays:
        inherited = shared.specialised(dict(enumerate(rows.traits[index], width))).scaled(parameters["trust"])
        own_features = features[task == index]
        start = logit(load_classifier(member.kind, inherited.arrays(), width)(own_features))
        stage = _Stage(own_features, modified[task == index], start + rows.sampled_log_odds[index])
        both = concatenate([inherited, boost(stage, parameters["own"], seed)])
        return replace(both, bias=float(rows.log_odds[index])).arrays()

    return [fit_task(index) for index in range(len(examples.tasks))]


def _lightgbm(stage: _Stage, parameters: Parameters, seed: int) -> TreeEnsemble:
    settings = {"objective": "binary", "seed": seed, "num_threads": 1, **REPEATABLE, **parameters}
    trees = settings.pop("trees")
    data = lightgbm.Dataset(stage.features, stage.modified, weight=stage.weight, init_score=stage.start)
    return from_lightgbm(lightgbm.train(settings, data, trees))


def _xgboost(stage: _Stage, parameters: Parameters, seed: int) -> TreeEnsemble:
    settings = {"objective": "binary:logistic", "base_score": 0.5, "seed": seed, "nthread": 1, **parameters}
    trees = settings.pop("trees")
    data = xgboost.QuantileDMatrix(
        stage.features,
        stage.modified,
        weight=stage.weight,
        base_margin=stage.start,
        max_bin=settings["max_bin"],
        nthread=1,
    )
    return from_xgboost(xgboost.train(settings, data, trees))


_BOOSTERS = {"lightgbm": _lightgbm, "xgboost": _xgboost}
