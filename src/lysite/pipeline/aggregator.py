"""Runs a batch through the stages, then combines and calibrates."""

import operator
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Executor
from functools import partial
from typing import TypeVar

import numpy as np

from lysite.arrays import Flags, Floats, Matrix
from lysite.concurrency import current_cancellation, submit
from lysite.evolution.source import Profile, ProfileSource
from lysite.features.registry import ENCODINGS
from lysite.models.bundle import Bundle
from lysite.models.classifiers import KINDS
from lysite.models.info import ModelInfo
from lysite.models.model import Model
from lysite.models.store import ModelStore
from lysite.pipeline.local import LocalClassifier, LocalEvolution, LocalWindowing
from lysite.pipeline.stages import Classifier, Evolution, MemberId, Scores, Windowing
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task

Result = TypeVar("Result")


class LocalAggregator:
    """With an `executor`, classifiers are called side by side, which pays where they are remote."""

    def __init__(
        self,
        store: ModelStore,
        windowing: Windowing,
        evolution: Evolution,
        classifiers: Mapping[str, Classifier],
        executor: Executor | None = None,
    ) -> None:
        self._store = store
        self._windowing = windowing
        self._evolution = evolution
        self._classifiers = classifiers
        self._executor = executor

    @classmethod
    def in_process(cls, store: ModelStore, profiles: ProfileSource | None = None) -> "LocalAggregator":
        classifiers = dict.fromkeys(KINDS, LocalClassifier(store))
        return cls(store, LocalWindowing(store), LocalEvolution(store, profiles), classifiers)

    def models(self) -> list[ModelInfo]:
        return [model.info for model in self._store.models()]

    def describe(self, model: str) -> ModelInfo:
        return self._store.get(model).info

    def bundle(self, model: str) -> Bundle:
        return self._store.get(model).bundle

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        return self._evolution.profiles(sequences)

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        return self._evolution.count_new_searches(sequences)

    def score(self, model: str, tasks: Sequence[Task], sites: SiteBatch) -> Scores:
        loaded = self._store.get(model)
        predictors = [loaded.info.predictor_index(task, sites.whole_proteins) for task in tasks]
        sharing_features = defaultdict(list)
        for predictor in predictors:
            sharing_features[loaded.manifest.predictors[predictor].feature_set].append(predictor)

        raw: dict[int, Floats] = {}
        no_homologue = np.zeros(len(sites), bool)
        for feature_set, group in sharing_features.items():
            current_cancellation().check()
            features, flagged = self._encode(loaded, feature_set, sites)
            no_homologue |= flagged
            raw |= self._raw_scores(loaded, group, features)

        return Scores(
            raw=np.column_stack([raw[p] for p in predictors]),
            probability=np.column_stack([loaded.calibration(p).probabilities(raw[p]) for p in predictors]),
            fpr=np.column_stack([loaded.calibration(p).false_positive_rates(raw[p]) for p in predictors]),
            in_training=np.column_stack([loaded.in_training(p, sites) for p in predictors]),
            no_homologue=no_homologue,
        )

    def _encode(self, model: Model, feature_set: int, sites: SiteBatch) -> tuple[Matrix, Flags]:
        stages = {
            ENCODINGS[block.encoding].stage for block in model.manifest.feature_sets[feature_set].blocks
        }
        if "evolution" not in stages:
            return self._windowing.encode(model.bundle.hash, feature_set, sites), np.zeros(len(sites), bool)
        features, no_homologue = self._evolution.encode(model.bundle.hash, feature_set, sites)
        if "windowing" in stages:
            from_sequence = self._windowing.encode(model.bundle.hash, feature_set, sites)
            features = np.vstack([from_sequence.T, features.T]).T
        return features, no_homologue

    def _raw_scores(self, model: Model, predictors: list[int], features: Matrix) -> dict[int, Floats]:
        specs = model.manifest.predictors
        # Members of one kind share a call if they read the same columns, or if one of them reads all.
        sent_all = {member.kind for p in predictors for member in specs[p].members if not member.columns}
        calls = defaultdict(list)
        for predictor in predictors:
            for place, member in enumerate(specs[predictor].members):
                columns = tuple(member.columns or ())
                if member.kind in sent_all and len(columns) < features.shape[1]:
                    columns = ()
                calls[member.kind, columns].append(MemberId(predictor, place))

        results = self._run_all(
            [
                partial(
                    self._classifiers[kind].score,
                    model.bundle.hash,
                    members,
                    features.T[list(columns)].T if columns else features,
                )
                for (kind, columns), members in calls.items()
            ]
        )
        scores = {p: np.empty((len(features), len(specs[p].members)), np.float32) for p in predictors}
        for members, result in zip(calls.values(), results, strict=True):
            for (predictor, place), column in zip(members, result.T, strict=True):
                scores[predictor][:, place] = column
        return {predictor: model.combine(predictor, scores[predictor]) for predictor in predictors}

    def _run_all(self, calls: list[Callable[[], Result]]) -> list[Result]:
        if self._executor is None:
            return [call() for call in calls]
        futures = [submit(self._executor, operator.call, call) for call in calls[1:]]
        return [calls[0](), *(future.result() for future in futures)]
