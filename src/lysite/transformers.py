"""The encodings as a scikit-learn transformer."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from lysite.arrays import Matrix
from lysite.concurrency import available_cores
from lysite.errors import InputError
from lysite.evolution.opening import open_profiles
from lysite.evolution.source import attach_profiles
from lysite.features.encoder import Encoder
from lysite.formats.fasta import pad_window
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import DEFAULT_WIDTH, SiteBatch

_RESIDUES = re.compile(r"[A-Z*_]+")


class SiteEncoder(TransformerMixin, BaseEstimator):
    """Encodes rows that are either a window, or a protein's sequence and a lysine's 1-based position.

    `window` is the width: by default that of the narrowest window, or 21 in proteins. LOGO and KNN learn from
    `y`, whose greater value marks the modified sites; no row's features then hold its own label.

    >>> encoder = SiteEncoder("NUM").fit(["AKC", "DK_"])
    >>> encoder.get_feature_names_out().tolist(), encoder.transform(["YKA"]).tolist()
    (['NUM.-1', 'NUM.+1'], [[20.0, 1.0]])
    """

    def __init__(
        self,
        encoding: str | Iterable[str],
        window: int | None = None,
        database: str | Path | None = None,
        profiles: str | Path | None = None,
    ) -> None:
        self.encoding = encoding
        self.window = window
        self.database = database
        self.profiles = profiles

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        sites = _as_sites(X)
        natural = DEFAULT_WIDTH if sites.whole_proteins else int(sites.proteins.lengths.min())
        encoder = Encoder(self.encoding, natural if self.window is None else self.window)
        _check_width(sites, encoder)
        if encoder.learners:
            labels = np.ravel([] if y is None else y)
            classes = np.unique(labels)
            if len(labels) != len(sites) or len(classes) != 2:
                raise InputError(f"{encoder.learners[0]} needs y: a label for each row, of two classes.")
            encoder.fit(sites, labels == classes[1])
        self.encoder_ = encoder
        return self

    def transform(self, X: Any) -> Matrix:
        check_is_fitted(self)
        return self._encode(X, as_fitted=False)

    def fit_transform(self, X: Any, y: ArrayLike | None = None) -> Matrix:
        return self.fit(X, y)._encode(X, as_fitted=True)

    def _encode(self, X: Any, as_fitted: bool) -> Matrix:
        sites = _as_sites(X)
        _check_width(sites, self.encoder_)
        if self.encoder_.features.needs_profiles and sites.whole_proteins:
            database, folder = (Path(path) if path else None for path in (self.database, self.profiles))
            if source := open_profiles(database, folder, available_cores()):
                sites, _ = attach_profiles(sites, source)
        return self.encoder_.compute(sites, as_fitted).astype(np.float32, copy=False)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        check_is_fitted(self)
        return np.array(self.encoder_.columns, object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


def _as_sites(X: Any) -> SiteBatch:
    table = np.asarray(X, object)
    if table.ndim not in (1, 2) or not table.size or (table := table.reshape(len(table), -1)).shape[1] > 2:
        raise InputError("X must have rows that are each a window, or each a sequence and a position.")
    typed = [text.strip().upper() if isinstance(text, str) else "" for text in table[:, 0]]
    if table.shape[1] == 1:
        typed = list(map(pad_window, typed))
        positions = [(len(window) + 1) / 2 for window in typed]
    else:
        positions = table[:, 1].astype(float).tolist()
    numbers: dict[str, int] = {}
    for row, (text, position) in enumerate(zip(typed, positions, strict=True)):
        if text not in numbers and not _RESIDUES.fullmatch(text):
            raise InputError(f"Row {row} of X is not a sequence of residues.")
        if not (position.is_integer() and 1 <= position <= len(text) and text[int(position) - 1] == "K"):
            place = "in its middle" if table.shape[1] == 1 else f"at position {position:g}, counting from 1"
            raise InputError(f"Row {row} of X has no lysine {place}.")
        numbers.setdefault(text, len(numbers))
    protein = np.array([numbers[text] for text in typed])
    return SiteBatch(
        Proteins.pack(list(numbers)),
        protein,
        np.array(positions, np.int64) - 1,
        whole_proteins=table.shape[1] == 2,
    )


def _check_width(sites: SiteBatch, encoder: Encoder) -> None:
    if not sites.whole_proteins and (narrowest := sites.proteins.lengths.min()) < encoder.features.width:
        raise InputError(f"A window of {narrowest} residues is too narrow for {encoder.features.width}.")
