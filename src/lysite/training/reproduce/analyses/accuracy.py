"""How well the models score, and how well they would seem to with a leak."""

from typing import Any

import numpy as np

from lysite.sequences.sites import SiteBatch
from lysite.training.evaluation import metrics
from lysite.training.evaluation.bootstrap import interval
from lysite.training.reproduce.leak import leak_scores
from lysite.training.reproduce.papers import ENSEMBLE, TEST
from lysite.training.reproduce.study import Rows, Study
from lysite.training.search import PAPERS_CUTOFF

_CALL_METRICS = ("mcc", "accuracy", "sensitivity", "specificity", "precision")


def models(study: Study) -> Rows:
    for evaluation, scored in study.evaluations.items():
        for model, scores in scored.scores.items():
            for metric in ("auc", *_CALL_METRICS):
                values = scores if metric == "auc" else scores >= PAPERS_CUTOFF
                estimate = interval(getattr(metrics, metric), scored.modified, values, scored.proteins)
                published = study.paper.published(study.species, model, evaluation, metric)
                row = {"evaluation": evaluation, "model": model, "metric": metric}
                yield {**row, **estimate._asdict(), "published": published}


def roc(study: Study) -> Rows:
    scored = study.evaluations[TEST]
    for model in (*(member.kind for member in study.ensemble.recipe.members), ENSEMBLE):
        for false, true in zip(*metrics.roc_curve(scored.modified, scored.scores[model]), strict=True):
            yield {"model": model, "false_positive_rate": false, "true_positive_rate": true}


def knn_leak(study: Study) -> Rows:
    parts = (study.sample, study.test)
    width = study.ensemble.recipe.width
    windows = [window for part in parts for window in part.as_windows(width).sites.proteins.sequences()]
    modified = np.concatenate([part.modified for part in parts])
    proteins = np.array([part.names[protein] for part in parts for protein in part.sites.protein])
    training = np.arange(len(windows)) < len(study.sample)
    first_fold = np.append(study.sample.fold == study.sample.fold.min(), np.zeros(len(study.test), bool))
    rows = {"one held-out fold": (training & ~first_fold, first_fold), TEST: (training, ~training)}
    sites = SiteBatch.centres(windows, width)

    def diagnose(evaluation: str) -> list[dict[str, Any]]:
        fitted, scored = rows[evaluation]
        found = leak_scores(sites, modified, training, fitted, study.paper.beside_knn, study.run.seed)
        return [
            {"neighbours": variant, "evaluation": evaluation, "metric": "auc"}
            | interval(metrics.auc, modified[scored], scores[scored], proteins[scored])._asdict()
            for variant, scores in found
        ]

    for found in study.run.map(f"{study.species}: the KNN leak", diagnose, list(rows)):
        yield from found
