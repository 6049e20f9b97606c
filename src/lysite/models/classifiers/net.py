"""A small neural net that reads a matrix of bytes.

Its inputs are, in this order:

- the `embedding` of the `letters` columns, and of the `near` residues of the `window` on each side. A residue
  inside the peptide, whose reach is in the two `bounds` columns, has an embedding of its own;
- rectified `motif` filters run along the window: at the `motif_near` middle places on each side, summed over
  the peptide, and summed over the window;
- the `numbers` columns, each clipped to `low` and `high`, less its `centre`.

Two rectified layers follow, `first` and `second`. The `last` reads the inputs, then the second layer.
Each layer is a matrix of inputs by units, whose first row is the bias.
"""

from typing import NamedTuple

import numpy as np

from lysite.arrays import Arrays, Bytes, Floats, Indices, Matrix, kernel
from lysite.errors import BundleError
from lysite.models.classifiers.common import by_column, checked, sigmoid
from lysite.models.classifiers.vectors import (
    SUMS_AT_ONCE,
    multiply_add,
    multiply_add_each,
    repeat_each,
    store,
    where_above,
)
from lysite.models.classifiers.vectors import load as load_vector
from lysite.sequences.alphabet import ALPHABET

CODES = len(ALPHABET)

# Sites run side by side through the same instructions, so a score cannot depend on its place in a batch.
_LANES = 16
_GROUP = SUMS_AT_ONCE  # units whose sums stay in registers together


class _Weights(NamedTuple):
    window: Indices
    bounds: Indices
    letters: Indices
    numbers: Indices
    near: int
    motif_near: int
    filters: int
    low: Floats
    high: Floats
    centre: Floats
    embedding: Floats
    motif: Floats
    first: Floats
    second: Floats
    last: Floats


class Net:
    def __init__(self, arrays: Arrays, column_count: int) -> None:
        self._column_count = column_count
        window, letters, numbers = (
            checked(arrays, name, np.int64, None) for name in ("window", "letters", "numbers")
        )
        bounds = checked(arrays, "bounds", np.int64, 2)
        read = np.concatenate([window, letters, numbers, bounds])
        if read.min() < 0 or read.max() >= column_count:
            raise ValueError("a net reads a column that does not exist")

        near, motif_near = (int(checked(arrays, name, np.int64)) for name in ("near", "motif_near"))
        embedding = checked(arrays, "embedding", np.float32, 2 * CODES, None)
        motif = checked(arrays, "motif", np.float32, None, None)
        depth, filters, half = embedding.shape[1], motif.shape[1], len(window) // 2
        span, left_over = divmod(len(motif) - 1, depth)
        if left_over or span % 2 == 0 or len(window) % 2:
            raise ValueError("a net's filters do not fit its window")
        if not (0 <= near <= half and 0 <= motif_near <= half - span // 2 and span < len(window)):
            raise ValueError("a net reads past its window")

        inputs = (len(letters) + 2 * near) * depth + (2 * motif_near + 2) * filters + len(numbers)
        first = checked(arrays, "first", np.float32, 1 + inputs, None)
        second = checked(arrays, "second", np.float32, 1 + first.shape[1], None)
        last = checked(arrays, "last", np.float32, 1 + inputs + second.shape[1], 1)
        low, high, centre = (
            checked(arrays, name, np.float32, len(numbers)) for name in ("low", "high", "centre")
        )
        layers = map(_grouped, (motif, first, second, last))
        self._weights = _Weights(
            window, bounds, letters, numbers, near, motif_near, filters, low, high, centre, embedding, *layers
        )

    def __call__(self, features: Matrix) -> Floats:
        if features.dtype != np.uint8:
            raise BundleError("A net reads bytes, but its features are not: the model is damaged.")
        margins = np.empty(len(features))
        _run(by_column(features, self._column_count), self._weights, margins)
        return sigmoid(margins)


def _grouped(layer: Floats) -> Floats:
    """Groups by inputs by the units of a group. The last is filled up with zeros."""
    layer = np.pad(layer, ((0, 0), (0, -layer.shape[1] % _GROUP)))
    return np.ascontiguousarray(layer.reshape(len(layer), -1, _GROUP).transpose(1, 0, 2))


@kernel
def _run(columns: Bytes, net: _Weights, margins: Floats) -> None:
    depth, filters, half = net.embedding.shape[1], net.filters, len(net.window) // 2
    span = (net.motif.shape[1] - 1) // depth
    tile = np.zeros((len(columns), _LANES), np.uint8)
    embedded, inside = _rows(2 * half * depth), _rows(2 * half)
    found, hidden, margin = _rows(filters), _rows(net.second.shape[1] - 1), _rows(1)
    inputs = _rows(net.last.shape[1] - 1)  # the second layer is written after them
    at_near = len(net.letters) * depth
    at_motifs = at_near + 2 * net.near * depth
    at_sums = at_motifs + 2 * net.motif_near * filters
    at_numbers = at_sums + 2 * filters

    for start in range(0, len(margins), _LANES):
        size = min(_LANES, len(margins) - start)
        _fill_tile(columns, start, size, tile)
        _embed_window(tile, net, inside, embedded)
        for place, column in enumerate(net.letters):
            _embed(tile[column], net.embedding, inputs[place * depth :])
        _copy(embedded[(half - net.near) * depth :], inputs[at_near:at_motifs])

        sums = inputs[at_sums:at_numbers]
        sums[:] = 0
        for place in range(2 * half - span + 1):
            _layer(embedded[place * depth :], net.motif, 0.0, found)
            _add_to_sums(found, inside[place + span // 2], sums)
            kept = place + span // 2 - (half - net.motif_near)
            if 0 <= kept < 2 * net.motif_near:
                _copy(found, inputs[at_motifs + kept * filters :][:filters])

        for place, column in enumerate(net.numbers):
            low, high, centre = net.low[place], net.high[place], net.centre[place]
            for lane in range(_LANES):
                inputs[at_numbers + place, lane] = (
                    min(max(np.float32(tile[column, lane]), low), high) - centre
                )

        _layer(inputs, net.first, 0.0, hidden)
        _layer(hidden, net.second, 0.0, inputs[at_numbers + len(net.numbers) :])
        _layer(inputs, net.last, -np.inf, margin)
        for lane in range(size):
            margins[start + lane] = margin[0, lane]


@kernel
def _rows(count: int) -> Floats:
    return np.zeros((count, _LANES), np.float32)


@kernel
def _fill_tile(columns: Bytes, start: int, size: int, tile: Bytes) -> None:
    for column in range(len(columns)):
        if size == _LANES:
            store(tile, column * _LANES, load_vector(columns, column * columns.shape[1] + start, _LANES))
        else:
            for lane in range(size):
                tile[column, lane] = columns[column, start + lane]


@kernel
def _embed_window(tile: Bytes, net: _Weights, inside: Floats, embedded: Floats) -> None:
    depth, half = net.embedding.shape[1], len(net.window) // 2
    for place, column in enumerate(net.window):
        distance, bound = (half - place, net.bounds[0]) if place < half else (place - half + 1, net.bounds[1])
        for lane in range(_LANES):
            is_inside = distance <= tile[bound, lane]
            inside[place, lane] = is_inside
            token = min(tile[column, lane], CODES - 1) + CODES * is_inside
            for axis in range(depth):
                embedded[place * depth + axis, lane] = net.embedding[token, axis]


@kernel
def _embed(codes: Bytes, embedding: Floats, out: Floats) -> None:
    for lane in range(_LANES):
        for axis in range(embedding.shape[1]):
            out[axis, lane] = embedding[min(codes[lane], CODES - 1), axis]


@kernel
def _copy(source: Floats, out: Floats) -> None:
    for at in range(0, out.size, _LANES):
        store(out, at, load_vector(source, at, _LANES))


@kernel
def _add_to_sums(found: Floats, inside: Floats, sums: Floats) -> None:
    """Each filter's sum over the peptide, then each one's sum over the window."""
    is_inside = load_vector(inside, 0, _LANES)
    for at in range(0, found.size, _LANES):
        value, peptide = load_vector(found, at, _LANES), load_vector(sums, at, _LANES)
        store(sums, at, where_above(is_inside, 0, multiply_add(1, value, peptide), peptide))
        store(sums, found.size + at, multiply_add(1, value, load_vector(sums, found.size + at, _LANES)))


@kernel
def _layer(inputs: Floats, weights: Floats, floor: float, out: Floats) -> None:
    """`max(bias + weights @ inputs, floor)`, for as many inputs as have weights, and units as fit `out`."""
    out[0] = floor
    floors = load_vector(out, 0, _LANES)
    rows = weights.shape[1]
    for group in range(len(weights)):
        first = group * rows * _GROUP
        totals = repeat_each(weights, first, _GROUP, _LANES)
        for row in range(1, rows):
            value = load_vector(inputs, (row - 1) * _LANES, _LANES)
            totals = multiply_add_each(weights, first + row * _GROUP, value, totals)
        for unit, total in enumerate(totals):
            if group * _GROUP + unit < len(out):
                store(out, (group * _GROUP + unit) * _LANES, where_above(total, floor, total, floors))


load = Net
