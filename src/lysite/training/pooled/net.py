"""One net for all tasks: which columns it reads, and the batches that it learns from."""

from collections.abc import Iterator, Sequence

import numpy as np

from lysite.arrays import Arrays, Bytes, Floats
from lysite.concurrency import current_cancellation
from lysite.training.examples import Examples
from lysite.training.learners import Parameters, net
from lysite.training.pooled.rows import PooledRows, matching
from lysite.training.recipes.types import Member

_BEND_QUANTILES = (0.1, 0.25, 0.42, 0.58, 0.75, 0.9)
_MOST_DEVIATIONS = 5
_ROWS_FOR_STATISTICS = 20_000
_DROPOUT_ROWS = 8192  # drawn once and reused, since drawing costs as much as a step
_FEWEST_STEPS_IN_EPOCH = 32
_BATCH_SIZES = (16, 64, 256)  # few, since each is compiled


def fit_pooled_net(member: Member, examples: Examples, seed: int) -> list[Arrays]:
    weights, shape, reading, rows = fit_weights(examples, member.parameters, seed)
    return [
        net.export(weights, shape, reading, traits.astype(np.float32), start)
        for traits, start in zip(rows.traits, rows.log_odds, strict=True)
    ]


def fit_weights(
    examples: Examples, parameters: Parameters, seed: int
) -> tuple[net.Weights, net.Architecture, net.Reading, PooledRows]:
    random = np.random.default_rng(seed)
    shape, rows = net.Architecture(**parameters["architecture"]), PooledRows.of(examples, parameters)
    features = np.ascontiguousarray(examples.features)
    reading = _plan_reading(features, examples.columns, shape, parameters)
    weights = net.initial_weights(shape, len(reading.gain), rows.traits.shape[1], random)
    dropout = _draw_dropout(reading, examples.columns, shape, parameters, random)

    epoch_rows = len(rows.sample(random))
    size = max((s for s in _BATCH_SIZES if s * _FEWEST_STEPS_IN_EPOCH <= epoch_rows), default=_BATCH_SIZES[0])
    epochs, steps = parameters["epochs"], -(-epoch_rows // size)
    batches = (batch for _ in range(epochs) for batch in _epoch(features, rows, dropout, steps, size, random))
    rates = parameters["learning_rate"] * np.sqrt(size / _BATCH_SIZES[-1]) * _schedule(epochs * steps)
    paced = zip(batches, rates.tolist(), strict=True)
    return net.descend(weights, shape, reading, paced, parameters["decay"], epoch_rows), shape, reading, rows


def _plan_reading(
    features: Bytes, columns: Sequence[str], shape: net.Architecture, parameters: Parameters
) -> net.Reading:
    """`columns` in the parameters has patterns of names for each role. Columns without one are numbers."""
    roles = {role: matching(columns, patterns) for role, patterns in parameters["columns"].items()}
    window, bounds, letters, bent = (
        np.flatnonzero(roles[role]) for role in ("window", "bounds", "letters", "bent")
    )
    plain = np.flatnonzero(~(roles["window"] | roles["letters"] | roles["unread"]))
    sample = features[:: -(-len(features) // _ROWS_FOR_STATISTICS)]

    # A bent column comes again capped at several heights, so that one weight each can draw any curve of it.
    numbers = np.concatenate([plain, np.tile(bent, len(_BEND_QUANTILES))])
    caps = np.append(np.full(len(plain), 255), np.quantile(sample[:, bent], _BEND_QUANTILES, axis=0))
    capped = np.minimum(sample[:, numbers], caps)
    centre, deviation = capped.mean(axis=0), capped.std(axis=0)
    low, high = centre - _MOST_DEVIATIONS * deviation, np.minimum(centre + _MOST_DEVIATIONS * deviation, caps)

    distance = np.abs(np.delete(np.arange(-shape.near, shape.near + 1), shape.near))
    prior = parameters["prior"]
    gains_and_priors = [
        (np.full(len(letters) * shape.depth, 0.6), prior["residues"]),
        (np.repeat(1.5 / (1 + distance / 4), shape.depth), prior["residues"]),  # the nearer, the louder
        (np.ones(2 * shape.motif_near * shape.filters), prior["motifs"]),
        (np.repeat([0.2, 2 / len(window)], shape.filters), prior["motifs"]),
        (1 / np.maximum(deviation, 0.1), prior["numbers"]),
    ]
    gain = np.concatenate([gains for gains, _ in gains_and_priors])
    priors = np.concatenate([np.full(len(gains), value) for gains, value in gains_and_priors])
    floats = (values.astype(np.float32) for values in (low, high, centre, gain, priors))
    return net.Reading(window, bounds, letters, numbers, *floats)


def _draw_dropout(
    reading: net.Reading,
    columns: Sequence[str],
    shape: net.Architecture,
    parameters: Parameters,
    random: np.random.Generator,
) -> net.Dropout:
    """A protein's own columns are dropped most: they let a net learn the training proteins by heart."""

    def draw(rate: float | Floats, width: int) -> Floats:
        return ((random.random((_DROPOUT_ROWS, width)) >= rate) / (1 - rate)).astype(np.float32)

    rates = parameters["dropout"]
    of_protein = matching(columns, parameters["columns"]["protein"])[reading.numbers]
    return net.Dropout(
        draw(rates["residues"], len(reading.window) + len(reading.letters)),
        draw(np.where(of_protein, rates["protein"], rates["numbers"]), len(reading.numbers)),
        draw(rates["hidden"], shape.first),
    )


def _epoch(
    features: Bytes,
    rows: PooledRows,
    dropout: net.Dropout,
    steps: int,
    size: int,
    random: np.random.Generator,
) -> Iterator[net.Batch]:
    """Every site, and a fresh sample of the other lysines."""
    current_cancellation().check()
    traits, start, weight = (values.astype(np.float32) for values in (rows.traits, rows.start, rows.weight))
    for chosen in np.resize(random.permutation(rows.sample(random)), (steps, size)):
        task, first = rows.task[chosen], random.integers(_DROPOUT_ROWS - size)
        dropped = net.Dropout(*(factors[first : first + size] for factors in dropout))
        yield net.Batch(
            features[rows.site[chosen]],
            traits[task],
            rows.modified[chosen],
            start[chosen],
            weight[task],
            dropped,
        )


def _schedule(steps: int) -> Floats:
    """A short rise to 1, then half a cosine."""
    progress = np.arange(1, steps + 1) / steps
    return np.minimum(progress / 0.05, 0.51 + 0.49 * np.cos(np.pi * progress))
