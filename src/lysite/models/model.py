"""A bundle, ready to score. Each piece is unpacked when it is first needed."""

from functools import cache, cached_property

import numpy as np

from lysite.arrays import Arrays, Flags, Floats, Matrix
from lysite.errors import BundleError
from lysite.features.feature_set import Block, FeatureSet
from lysite.features.registry import ENCODINGS
from lysite.models.bundle import Bundle
from lysite.models.calibration import Calibration
from lysite.models.classifiers import KINDS, Classifier, load_classifier
from lysite.models.combiners import mean_score, stack_features
from lysite.models.info import ModelInfo, PredictorInfo
from lysite.models.manifest import BlockSpec, PredictorSpec
from lysite.sequences.sites import SiteBatch


class Model:
    """Predictors, members and feature sets are named by their places in the manifest."""

    def __init__(self, bundle: Bundle) -> None:
        self.bundle = bundle
        self.manifest = bundle.manifest
        # Cached per model, so that dropping a model frees its arrays.
        self.feature_set = cache(self._load_feature_set)
        self.calibration = cache(self._load_calibration)
        self._classifier = cache(self._load_classifier)
        self._fingerprints = cache(self._load_fingerprints)
        with bundle.reading():
            self._check_manifest()

    @cached_property
    def info(self) -> ModelInfo:
        predictors = [self._describe(predictor) for predictor in self.manifest.predictors]
        return ModelInfo(self.bundle.name, self.bundle.hash, self.manifest.provenance, predictors)

    def member(self, predictor: int, member: int) -> Classifier:
        spec = self.manifest.predictors[predictor].members[member]
        return self._classifier(spec.kind, spec.part, self.column_count(predictor, member))

    def column_count(self, predictor: int, member: int) -> int:
        spec = self.manifest.predictors[predictor]
        columns = spec.members[member].columns
        return self._feature_count(spec) if columns is None else len(columns)

    def combine(self, predictor: int, scores: Floats) -> Floats:
        """The raw score, from a sites-by-members matrix."""
        stacker = self.manifest.predictors[predictor].stacker
        if stacker is None:
            return mean_score(scores)
        features = stack_features(scores, stacker.inputs)
        return self._classifier(stacker.classifier.kind, stacker.classifier.part, features.shape[1])(features)

    def in_training(self, predictor: int, sites: SiteBatch) -> Flags:
        """Whether each site's very protein was trained on, or its window where either side lacks proteins."""
        trained_on = self._fingerprints(self.manifest.predictors[predictor].trained_on)
        by_protein = sites.whole_proteins and len(trained_on["proteins"])
        known = trained_on["proteins" if by_protein else "windows"]
        if not len(known):
            return np.zeros(len(sites), bool)
        if by_protein:
            found = sites.proteins.fingerprints[sites.protein]
        else:
            found = sites.with_width(self.info.predictors[predictor].width).window_fingerprints()
        matches: Flags = known.take(np.searchsorted(known, found), mode="clip") == found
        return matches

    def _feature_count(self, spec: PredictorSpec) -> int:
        return sum(len(block.columns) for block in self.manifest.feature_sets[spec.feature_set].blocks)

    def _describe(self, spec: PredictorSpec) -> PredictorInfo:
        features = self.manifest.feature_sets[spec.feature_set]
        needs = {ENCODINGS[block.encoding].needs for block in features.blocks}
        return PredictorInfo(
            modification=spec.modification,
            species=spec.species,
            width=features.width,
            features=self._feature_count(spec),
            members=[member.kind for member in spec.members],
            combiner=f"stacked by {spec.stacker.classifier.kind}" if spec.stacker else "mean",
            windows_only=spec.windows_only,
            needs_proteins=needs != {"window"},
            needs_profiles="profile" in needs,
            calibrated_on=spec.calibrated_on,
            metrics=spec.metrics,
        )

    def _check_manifest(self) -> None:
        predictors = self.manifest.predictors
        members = [member for spec in predictors for member in spec.members]
        members += [spec.stacker.classifier for spec in predictors if spec.stacker]
        encodings = {block.encoding for spec in self.manifest.feature_sets for block in spec.blocks}
        if unknown := ({member.kind for member in members} - set(KINDS)) | (encodings - set(ENCODINGS)):
            raise BundleError(
                f"The bundle {self.bundle.name} uses {min(unknown)!r}; upgrade lysite to open it."
            )
        for spec in predictors:
            for member in spec.members:
                _check_columns(member.columns or [0], self._feature_count(spec))

    def _load_feature_set(self, index: int) -> FeatureSet:
        spec = self.manifest.feature_sets[index]
        with self.bundle.reading():
            return FeatureSet(spec.width, tuple(self._load_block(block, spec.width) for block in spec.blocks))

    def _load_block(self, spec: BlockSpec, width: int) -> Block:
        encoding = ENCODINGS[spec.encoding]
        _check_columns(spec.columns, len(encoding.column_names(width)))
        state = self.bundle.arrays(spec.state) if spec.state else {}
        scaling = self.bundle.arrays(spec.scaling) if spec.scaling else {}
        if scaling:
            _check_scaling(scaling["low"], scaling["span"], len(spec.columns))
        return Block(
            encoding, np.array(spec.columns, np.int64), state, scaling.get("low"), scaling.get("span")
        )

    def _load_calibration(self, predictor: int) -> Calibration:
        with self.bundle.reading():
            return Calibration(**self.bundle.arrays(self.manifest.predictors[predictor].calibration))

    def _load_classifier(self, kind: str, part: str, column_count: int) -> Classifier:
        with self.bundle.reading():
            classifier = load_classifier(kind, self.bundle.arrays(part), column_count)

        def score(features: Matrix) -> Floats:
            # Finite weights can still overflow, and a score that is no number would outrank every other.
            if np.isnan(scores := classifier(features)).any():
                raise BundleError(f"The bundle {self.bundle.name} is damaged: its {kind} scores no number.")
            return scores

        return score

    def _load_fingerprints(self, part: str) -> Arrays:
        with self.bundle.reading():
            arrays = self.bundle.arrays(part)
            lists = (arrays["proteins"], arrays["windows"])
            if any(hashes.dtype != np.uint64 or hashes.ndim != 1 for hashes in lists):
                raise ValueError("the fingerprints of its training data are not lists of hashes")
            return arrays


def _check_scaling(low: Floats, span: Floats, count: int) -> None:
    if not low.shape == span.shape == (count,):
        raise ValueError("the scaling does not fit its columns")
    if not (low.dtype.kind == span.dtype.kind == "f" and np.isfinite([low, span]).all() and span.all()):
        raise ValueError("the scaling cannot be applied")


def _check_columns(columns: list[int], count: int) -> None:
    if not columns or min(columns) < 0 or max(columns) >= count:
        raise ValueError("it reads a column that does not exist")
