"""What every pooled trainer must do."""

from dataclasses import replace

import numpy as np
import pytest

from lysite.models.classifiers import load_classifier
from lysite.training.evaluation.metrics import auc
from lysite.training.recipes import find_recipe
from tests.training.tiny import shrunk_default


def held_out_scores(member, fitting, held_out):
    for task, arrays in enumerate(member.trainer(member, fitting, 0)):
        features, modified = held_out.of_task(task)
        yield modified, load_classifier(member.kind, arrays, features.shape[1])(features)


@pytest.mark.parametrize("member", find_recipe("default").members, ids=lambda member: member.kind)
def test_each_task_learns_its_own_motif(member, examples):
    aucs = [auc(*task) for task in held_out_scores(member, *examples)]
    assert len(aucs) == 2
    assert min(aucs) > 0.8


@pytest.mark.parametrize("member", shrunk_default().members, ids=lambda member: member.kind)
def test_sampling_the_negatives_does_not_inflate_probabilities(member, examples):
    fitting, held_out = examples
    unrelated = replace(fitting, labels=np.random.default_rng(0).permutation(fitting.labels))
    sampling = member.with_parameters({"negative_share": 0.3, "fewest_negatives": 0})
    for modified, scores in held_out_scores(sampling, unrelated, held_out):
        assert scores.mean() == pytest.approx(modified.mean(), abs=0.07)  # uncorrected, it is 0.25 higher
