"""The net's runtime, against JAX and against damaged arrays."""

import os
import subprocess
import sys
from pathlib import Path

import jax
import numpy as np
import pytest

from lysite.models.classifiers import load_classifier
from lysite.training.learners import net
from lysite.training.pooled.net import fit_weights
from lysite.training.recipes import find_recipe

(NET,) = (member for member in find_recipe("default").members if member.kind == "net")


@pytest.fixture(scope="module")
def fitted(examples):
    return fit_weights(examples[0], NET.parameters, seed=0)


@pytest.fixture(scope="module")
def arrays(fitted):
    weights, shape, reading, rows = fitted
    return net.export(weights, shape, reading, rows.traits[0].astype(np.float32), start=-1)


def test_each_task_scores_as_in_jax(fitted, examples):
    weights, shape, reading, rows = fitted
    features = examples[1].features
    in_jax = jax.jit(
        lambda traits: jax.nn.sigmoid(net.margins(weights, shape, reading, features, traits) - 1)
    )
    scores = []
    for traits in rows.traits.astype(np.float32):
        exported = net.export(weights, shape, reading, traits, start=-1)
        scores.append(load_classifier("net", exported, features.shape[1])(features))
        np.testing.assert_allclose(scores[-1], in_jax(np.tile(traits, (len(features), 1))), atol=1e-5, rtol=0)
    assert np.abs(scores[0] - scores[1]).mean() > 0.01


def test_a_score_does_not_depend_on_the_batch(arrays, examples):
    features = examples[1].features
    classifier = load_classifier("net", arrays, features.shape[1])
    together = classifier(features)
    for count in (0, 1, 15, 16, 17, 100):
        rows = np.random.default_rng(count).permutation(len(features))[:count]
        np.testing.assert_array_equal(classifier(features[rows]), together[rows])


def test_bytes_that_are_no_residue_are_read_safely(arrays, examples):
    features = np.random.default_rng(0).integers(256, size=examples[1].features.shape, dtype=np.uint8)
    classifier = load_classifier("net", arrays, features.shape[1])
    scores = classifier(features)
    for role in ("window", "letters"):
        features[:, arrays[role]] = np.minimum(features[:, arrays[role]], 20)
    np.testing.assert_array_equal(scores, classifier(features))
    with pytest.raises(ValueError, match="reads bytes"):
        classifier(features.astype(np.float32))


def test_every_array_is_checked(arrays, examples):
    for name, array in arrays.items():
        damaged = [array[None], np.full(array.shape, np.nan, np.float32)]
        if array.ndim:
            damaged += [array[:0], array[1:], array[..., 1:]]
        if array.dtype.kind == "i":
            damaged += [array + 1000, array - 1000]
        lacking = {other: values for other, values in arrays.items() if other != name}
        for broken in [lacking, *({**arrays, name: values} for values in damaged)]:
            with pytest.raises(ValueError, match=r"^a (net|classifier)"):
                load_classifier("net", broken, len(examples[0].columns))


def test_the_fit_does_not_depend_on_the_number_of_cores():
    program = [sys.executable, Path(__file__).with_name("fit_net.py")]
    unpinned = {name: value for name, value in os.environ.items() if name != "PJRT_NPROC"}
    one, eight = (subprocess.check_output(program, env={**unpinned, "NPROC": cores}) for cores in "18")
    assert one == eight
