"""The net in JAX, for many tasks at once. `lysite.models.classifiers.net` describes it as it is exported.

A task acts through its traits: they scale and shift the hidden units, and choose the last layer's weights.
"""

import os
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

from lysite.arrays import Arrays, Bytes, Flags, Floats, Indices
from lysite.models.classifiers.net import CODES

# XLA shares out sums by the size of its thread pool, so a model would depend on the number of cores. With a
# pool of one, and no dispatch to it, each fit runs on the thread that called it. Both are read at first use.
os.environ["PJRT_NPROC"] = "1"
jax.config.update("jax_cpu_enable_async_dispatch", False)

Weights = dict[str, Any]

_SCALING_PACE = 2  # of a trait's hold on the first layer, against that of other weights
_DIRECT_PACE = 10  # direct weights are held at this fraction of their size in prior standard deviations
_ADAM = optax.scale_by_adam()


class Architecture(NamedTuple):
    depth: int  # of a residue's embedding
    near: int
    span: int  # of a motif
    filters: int
    motif_near: int
    first: int
    second: int


class Reading(NamedTuple):
    """Which columns the net reads, and how much of each input it takes."""

    window: Indices
    bounds: Indices
    letters: Indices
    numbers: Indices
    low: Floats
    high: Floats
    centre: Floats
    gain: Floats  # by input
    prior: Floats  # by input: the standard deviation expected of one trait's direct weight on it


class Dropout(NamedTuple):
    """Rows of factors, each 0 or the inverse of the share that is kept."""

    residues: Floats  # the window, then the letters
    numbers: Floats
    hidden: Floats


class Batch(NamedTuple):
    features: Bytes
    traits: Floats
    modified: Flags
    start: Floats  # the log-odds that the net adds to
    weight: Floats
    dropout: Dropout


def initial_weights(shape: Architecture, inputs: int, traits: int, random: np.random.Generator) -> Weights:
    def spread(rows: int, *columns: int, size: float = 1) -> Floats:
        return random.normal(0, size / np.sqrt(rows), (rows, *columns))

    weights = {
        "embedding": spread(2 * CODES, shape.depth, size=3),
        "motif": spread(shape.span * shape.depth, shape.filters),
        "motif_bias": np.zeros(shape.filters),
        "first": spread(inputs, shape.first, size=0.8),
        "first_bias": np.zeros(shape.first),
        "first_scaling": np.zeros((traits, shape.first)),
        "first_shift": np.zeros((traits, shape.first)),
        "second": spread(shape.first, shape.second),
        "second_bias": np.zeros(shape.second),
        "second_shift": np.zeros((traits, shape.second)),
        "last": spread(shape.second),
        "last_change": np.zeros((traits, shape.second)),
        "last_shift": np.zeros(traits),
        "direct": np.zeros((traits, inputs)),
    }
    return {name: values.astype(np.float32) for name, values in weights.items()}


def margins(
    weights: Weights,
    shape: Architecture,
    reading: Reading,
    features: Bytes,
    traits: Floats,
    dropout: Dropout | None = None,
) -> jax.Array:
    """What the net adds to each row's log-odds."""
    inputs = _inputs(weights, shape, reading, jnp.asarray(features), dropout) * reading.gain
    hidden = inputs @ weights["first"] + weights["first_bias"]
    hidden *= 1 + _SCALING_PACE * traits @ weights["first_scaling"]
    hidden = jax.nn.relu(hidden + traits @ weights["first_shift"]) * (dropout.hidden if dropout else 1)
    hidden = jax.nn.relu(
        hidden @ weights["second"] + weights["second_bias"] + traits @ weights["second_shift"]
    )
    deep = hidden * (weights["last"] + traits @ weights["last_change"])
    direct = inputs * (traits @ _direct(weights, reading))
    return jnp.sum(deep, axis=1) + jnp.sum(direct, axis=1) + traits @ weights["last_shift"]


def _direct(weights: Weights, reading: Reading) -> Any:
    return weights["direct"] * reading.prior * _DIRECT_PACE


def _inputs(
    weights: Weights, shape: Architecture, reading: Reading, features: jax.Array, dropout: Dropout | None
) -> jax.Array:
    half, edge = len(reading.window) // 2, shape.span // 2
    distance = jnp.arange(1, half + 1)
    before, after = (features[:, bound, None] for bound in reading.bounds)
    inside = jnp.hstack([distance[::-1] <= before, distance <= after])
    tokens = jnp.hstack([features[:, reading.window] + CODES * inside, features[:, reading.letters]])
    # As a product, the look-up has a gradient that is several times faster than a scatter.
    embedded = jax.nn.one_hot(tokens.ravel(), 2 * CODES) @ weights["embedding"]
    embedded = embedded.reshape(*tokens.shape, -1) * (dropout.residues[:, :, None] if dropout else 1)

    places = 2 * (half - edge)
    stretches = jnp.concatenate([embedded[:, shift : shift + places] for shift in range(shape.span)], axis=2)
    found = stretches.reshape(-1, stretches.shape[2]) @ weights["motif"] + weights["motif_bias"]
    found = jax.nn.relu(found).reshape(len(features), places, -1)

    numbers = jnp.clip(features[:, reading.numbers], reading.low, reading.high) - reading.centre
    parts = [
        embedded[:, 2 * half :],
        embedded[:, half - shape.near : half + shape.near],
        found[:, half - edge - shape.motif_near : half - edge + shape.motif_near],
        jnp.sum(found * inside[:, edge : edge + places, None], axis=1),
        jnp.sum(found, axis=1),
        numbers * (dropout.numbers if dropout else 1),
    ]
    return jnp.hstack([part.reshape(len(features), -1) for part in parts])


def descend(
    weights: Weights,
    shape: Architecture,
    reading: Reading,
    steps: Iterable[tuple[Batch, float]],
    decay: float,
    rows: int,
) -> Weights:
    """AdamW over batches and their learning rates. The prior on direct weights is set against `rows` rows."""
    state, on_device = _ADAM.init(weights), jax.device_put(reading)
    for batch, rate in steps:
        weights, state = _step(weights, state, shape, on_device, batch, rate, decay, rows)
    return {name: np.asarray(values) for name, values in weights.items()}


@partial(jax.jit, static_argnames="shape")
def _step(
    weights: Weights,
    state: Any,
    shape: Architecture,
    reading: Reading,
    batch: Batch,
    rate: float,
    decay: float,
    rows: int,
) -> tuple[Weights, Any]:
    def loss(weights: Weights) -> jax.Array:
        odds = batch.start + margins(weights, shape, reading, batch.features, batch.traits, batch.dropout)
        misfit = jnp.mean(batch.weight * optax.sigmoid_binary_cross_entropy(odds, batch.modified))
        return misfit + jnp.sum((weights["direct"] * _DIRECT_PACE) ** 2) / (2 * rows)

    directions, state = _ADAM.update(jax.grad(loss)(weights), state)
    return jax.tree.map(lambda old, up: old - rate * (up + decay * old), weights, directions), state


def export(weights: Weights, shape: Architecture, reading: Reading, traits: Floats, start: float) -> Arrays:
    """One task's net: its traits, and the inputs' gains, are folded into the layers."""

    def layer(bias: Floats, matrix: Floats) -> NDArray[np.float32]:
        return np.vstack([bias, matrix], dtype=np.float32)

    scaling = 1 + _SCALING_PACE * traits @ weights["first_scaling"]
    last = np.concatenate(
        [traits @ _direct(weights, reading) * reading.gain, weights["last"] + traits @ weights["last_change"]]
    )
    return {
        **{name: values for name, values in reading._asdict().items() if name not in ("gain", "prior")},
        "near": np.array(shape.near),
        "motif_near": np.array(shape.motif_near),
        "embedding": weights["embedding"],
        "motif": layer(weights["motif_bias"], weights["motif"]),
        "first": layer(
            weights["first_bias"] * scaling + traits @ weights["first_shift"],
            weights["first"] * reading.gain[:, None] * scaling,
        ),
        "second": layer(weights["second_bias"] + traits @ weights["second_shift"], weights["second"]),
        "last": layer(start + traits @ weights["last_shift"], last[:, None]),
    }
