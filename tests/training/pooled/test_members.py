"""What every pooled trainer must do."""

from dataclasses import replace

import numpy as np
import pytest

from lysite.models.classifiers import load_classifier
from lysite.training.evaluation.metrics import auc
from lysite.training.recipes import find_recipe
from tests.training.tiny import shrunk_default

*READ_THE_SITE, WHOLE_PROTEIN = find_recipe("default").members


def held_out_scores(member, fitting, held_out):
    for task, arrays in enumerate(member.trainer(member, fitting, 0)):
        features, modified = held_out.of_task(task)
        yield modified, load_classifier(member.kind, arrays, features.shape[1])(features)


@pytest.mark.parametrize("member", READ_THE_SITE, ids=lambda member: member.kind)
def test_each_task_learns_its_own_motif(member, examples):
    aucs = [auc(*task) for task in held_out_scores(member, *examples)]
    assert len(aucs) == 2
    assert min(aucs) > 0.8


@pytest.mark.parametrize("member", shrunk_default().members[:3], ids=lambda member: member.kind)
def test_sampling_the_negatives_does_not_inflate_probabilities(member, examples):
    fitting, held_out = examples
    unrelated = replace(fitting, labels=np.random.default_rng(0).permutation(fitting.labels))
    sampling = member.with_parameters({"negative_share": 0.3, "fewest_negatives": 0})
    for modified, scores in held_out_scores(sampling, unrelated, held_out):
        assert scores.mean() == pytest.approx(modified.mean(), abs=0.07)  # uncorrected, it is 0.25 higher


def test_the_member_for_whole_proteins_scores_a_protein_s_lysines_alike(examples):
    fitting, held_out = (part.take(np.arange(len(part.labels)), protein_columns(part)) for part in examples)
    (_, scores), _ = held_out_scores(WHOLE_PROTEIN, fitting, held_out)
    proteins = np.unique(held_out.family)  # each is a family of its own
    assert [len(np.unique(scores[held_out.family == protein])) for protein in proteins] == [1] * len(proteins)
    assert len(np.unique(scores)) > 1


def protein_columns(examples):
    return np.flatnonzero([name.partition(".")[0] in WHOLE_PROTEIN.encodings for name in examples.columns])


def test_learning_within_families_ignores_which_families_are_rich_in_sites(examples):
    fitting, _ = examples
    rich = fitting.family % 2 == 0
    modified = np.random.default_rng(0).random(len(rich)) < np.where(rich, 0.6, 0.1)
    flagged = replace(
        fitting,
        features=rich[:, None].astype(np.uint8),
        columns=["rich"],
        labels=modified[:, None].astype(np.int8),
        tasks=fitting.tasks[:1],
    )

    def gap(within_families):
        member = READ_THE_SITE[1].with_parameters({"within_families": within_families})
        ((_, scores),) = held_out_scores(member, flagged, flagged)
        return scores[rich].mean() - scores[~rich].mean()

    assert gap(within_families=False) > 0.4
    assert abs(gap(within_families=True)) < 0.15
