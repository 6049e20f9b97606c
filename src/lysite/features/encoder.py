"""Named columns for people who want features rather than a model."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from lysite.arrays import Flags, Indices, Matrix
from lysite.errors import InputError, UsageError
from lysite.features.feature_set import FeatureSet
from lysite.features.registry import find_encoding
from lysite.sequences.sites import SiteBatch

WIDEST = 255


class Encoder:
    """Every column of some encodings, in the order in which they were named.

    >>> encoder = Encoder("NUM, 1-gram", width=3)
    >>> encoder.columns[:3], encoder.compute(SiteBatch.centres(["AKC"]))[0, :2].tolist()
    (['NUM.-1', 'NUM.+1', 'AAC.A'], [1.0, 2.0])
    """

    def __init__(self, names: str | Iterable[str], width: int) -> None:
        listed = names if isinstance(names, str) else ",".join(names)
        chosen = {found.name: found for found in map(find_encoding, listed.replace(",", " ").split() or [""])}
        if width % 2 == 0 or not 3 <= width <= WIDEST:
            raise UsageError(f"The window must have an odd width from 3 to {WIDEST}, not {width}.")
        self.features = FeatureSet.of(list(chosen), width)
        self.columns = [column for found in chosen.values() for column in found.column_names(width)]
        self.learners = [name for name, found in chosen.items() if found.fit]
        place = {column: index for index, column in enumerate(self.features.column_names())}
        self._order = np.array([place[column] for column in self.columns])
        self._training_features: dict[str, Matrix] = {}
        self._training_rows: dict[int, int] = {}  # by the window's fingerprint

    def fit(self, sites: SiteBatch, labels: Flags) -> None:
        if labels.all() or not labels.any():
            raise InputError(f"{self.learners[0]} needs both modified and unmodified sites to learn from.")
        sites = sites.with_width(self.features.width)
        blocks = list(self.features.blocks)
        for index, block in enumerate(blocks):
            if block.encoding.fit:
                state, own = block.encoding.fit(sites, labels)
                blocks[index] = replace(block, state=state)
                self._training_features[block.encoding.name] = np.asarray(own)
        self.features = replace(self.features, blocks=tuple(blocks))
        self._training_rows = {window: row for row, window in enumerate(sites.window_fingerprints().tolist())}

    def compute(self, sites: SiteBatch, as_fitted: bool = False) -> Matrix:
        """A window that was fitted on gets the features that leave its own label out.

        `as_fitted` says that these are the very rows given to `fit`, which tells repeated windows apart.
        """
        sites = sites.with_width(self.features.width)
        matrix = self.features.compute(sites)
        if self._training_rows:
            rows = np.arange(len(sites)) if as_fitted else self._find_training_rows(sites)
            start = 0
            for block in self.features.blocks:
                if block.encoding.fit:
                    own = self._training_features[block.encoding.name]
                    matrix[rows >= 0, start : start + len(block.columns)] = own[rows[rows >= 0]]
                start += len(block.columns)
        return matrix if (np.diff(self._order) == 1).all() else matrix.T[self._order].T

    def _find_training_rows(self, sites: SiteBatch) -> Indices:
        windows = sites.window_fingerprints().tolist()
        return np.array([self._training_rows.get(window, -1) for window in windows], np.int64)
