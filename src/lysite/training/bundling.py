"""From fitted ensembles to a bundle."""

from collections.abc import Sequence

import numpy as np

from lysite.arrays import Arrays
from lysite.features.feature_set import FeatureSet
from lysite.models.bundle import Bundle, BundleBuilder
from lysite.models.manifest import MemberSpec, Part, PredictorSpec, Provenance, StackerSpec
from lysite.training.calibration import fit_calibration
from lysite.training.dataset import Dataset
from lysite.training.ensemble import Ensemble
from lysite.training.held_out import calibration_rows, natural_rows


def build_bundle(ensembles: Sequence[Ensemble], provenance: Provenance) -> Bundle:
    builder = BundleBuilder()
    predictors = []
    for ensemble in ensembles:
        # Pooled members learn from every task, so each task's predictor has seen all of the proteins.
        trained_on = builder.add_arrays(_fingerprints(ensemble.dataset, ensemble.members.features))
        tasks = range(len(ensemble.held_out))
        predictors += [_add_predictor(builder, ensemble, task, trained_on) for task in tasks]
    return builder.build(provenance.recipe, provenance, predictors)


def _add_predictor(builder: BundleBuilder, ensemble: Ensemble, task: int, trained_on: Part) -> PredictorSpec:
    held_out, combiner = ensemble.held_out[task], ensemble.combiners[task]
    features = ensemble.members.features
    members = [
        MemberSpec(
            fitted.member.kind,
            builder.add_arrays(fitted.classifiers[task]),
            None if len(fitted.columns) == len(features) else fitted.columns.tolist(),
            dict(fitted.member.parameters),
        )
        for fitted in (ensemble.members.members[index] for index in combiner.members)
    ]
    stacker = None
    if stacked := combiner.stacker:
        part = builder.add_arrays(stacked.arrays)
        classifier = MemberSpec(stacked.member.kind, part, parameters=dict(stacked.member.parameters))
        stacker = StackerSpec(stacked.inputs, classifier)
    rows = calibration_rows(held_out.dataset)
    calibration = fit_calibration(combiner(held_out.member_scores[rows]), held_out.modified[rows])
    return PredictorSpec(
        modification=held_out.task.modification,
        species=held_out.task.species,
        feature_set=builder.add_feature_set(features),
        members=members,
        stacker=stacker,
        calibration=builder.add_arrays(vars(calibration)),
        calibrated_on="proteins" if natural_rows(held_out.dataset).any() else "sample",
        trained_on=trained_on,
        windows_only=held_out.windows_only,
        metrics=held_out.metrics(),
    )


def _fingerprints(dataset: Dataset, features: FeatureSet) -> Arrays:
    """Only those that the predictor can meet: one that needs proteins never scores a bare window."""
    sites, none = dataset.sites, np.empty(0, np.uint64)
    proteins = sites.proteins.fingerprints[sites.protein[dataset.whole]] if sites.whole_proteins else none
    windows = none if features.needs_proteins else sites.with_width(features.width).window_fingerprints()
    return {"proteins": np.unique(proteins), "windows": np.unique(windows)}
