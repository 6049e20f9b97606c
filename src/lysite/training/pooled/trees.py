"""Boosting in two stages: trees that all tasks share, then smaller ones for what sets each task apart."""

from dataclasses import replace

import numpy as np

from lysite.arrays import Arrays
from lysite.concurrency import current_cancellation
from lysite.models.classifiers import load_classifier
from lysite.models.combiners import logit
from lysite.training.examples import Examples
from lysite.training.learners import learner
from lysite.training.learners.ensemble import BoostingRows, TreeEnsemble, concatenate
from lysite.training.pooled.rows import PooledRows, matching
from lysite.training.recipes.types import Member


def boost_pooled(member: Member, examples: Examples, seed: int) -> list[Arrays]:
    """`shared` and `own` hold each stage's settings, under the library's names, and its number of `trees`.

    With fewer than `ample_sites` there are fewer shared trees. They count only by the factor `trust`, which
    leaves room for a task's own trees to disagree. Columns that match a pattern in `unread` are blanked.
    """
    parameters = member.parameters

    def boost(stage: str, data: BoostingRows, share_of_trees: float = 1) -> TreeEnsemble:
        current_cancellation().check()
        settings = dict(parameters[stage])
        trees = int(np.ceil(settings.pop("trees") * share_of_trees))
        grown: TreeEnsemble = learner(member.kind).boost(data, trees, settings, seed)
        return grown

    rows = PooledRows.of(examples, parameters)
    sample = rows.sample(np.random.default_rng([seed, *member.kind.encode()]))  # each member draws its own
    features, task, modified = examples.features[rows.site[sample]], rows.task[sample], rows.modified[sample]
    features[:, matching(examples.columns, parameters.get("unread", ()))] = 0
    width = features.shape[1]

    with_traits = np.hstack([features, rows.traits[task]])
    shared = boost(
        "shared",
        BoostingRows(with_traits, modified, rows.start[sample], rows.weight[task]),
        share_of_trees=min(1, np.sqrt(modified.sum() / parameters["ample_sites"])),
    )

    def fit_task(index: int) -> Arrays:
        inherited = shared.specialised(dict(enumerate(rows.traits[index], width))).scaled(parameters["trust"])
        own_features = features[task == index]
        start = logit(load_classifier(member.kind, inherited.arrays(), width)(own_features))
        own = boost(
            "own",
            BoostingRows(own_features, modified[task == index], start + rows.start[sample][task == index]),
        )
        return replace(concatenate([inherited, own]), bias=float(rows.log_odds[index])).arrays()

    return [fit_task(index) for index in range(len(examples.tasks))]
