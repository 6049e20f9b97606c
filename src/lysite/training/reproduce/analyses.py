"""The papers' analyses of one species. Each gives the rows of one table."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import ttest_ind_from_stats

from lysite.arrays import Flags, Floats
from lysite.evolution.source import ProfileSource
from lysite.features.families.logo import frequency_differences
from lysite.features.registry import find_encoding
from lysite.models.combiners import mean_score
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.sites import SiteBatch
from lysite.training.dataset import Dataset
from lysite.training.ensemble import Ensemble
from lysite.training.evaluation import metrics
from lysite.training.evaluation.bootstrap import interval
from lysite.training.held_out import calibration_rows, natural_rows
from lysite.training.recipes.types import Member
from lysite.training.reproduce.leak import leak_scores
from lysite.training.reproduce.papers import ENSEMBLE, TEST, VALIDATION, Paper
from lysite.training.run import Run
from lysite.training.search import CRITERIA, PAPERS_CUTOFF, Candidate, Trial, compare
from lysite.training.splits import FINAL
from lysite.training.table import EncodedTable

Rows = Iterator[dict[str, Any]]

ALL_ENCODINGS = "all"
_CALL_METRICS = ("mcc", "accuracy", "sensitivity", "specificity", "precision")


@dataclass(frozen=True, eq=False)
class Scored:
    """Every model's raw scores for some sites."""

    modified: Flags
    proteins: list[str]
    scores: dict[str, Floats]


@dataclass(frozen=True, eq=False)
class Study:
    paper: Paper
    ensemble: Ensemble
    test: Dataset
    run: Run
    profiles: ProfileSource | None

    @property
    def species(self) -> str:
        return self.test.tasks[0].species

    @cached_property
    def sample(self) -> Dataset:
        """The paper's training rows."""
        dataset = self.ensemble.held_out[0].dataset
        return dataset.take(dataset.trainable)

    @cached_property
    def evaluations(self) -> dict[str, Scored]:
        held_out = self.ensemble.held_out[0]
        rows = held_out.dataset.trainable
        members = self.ensemble.members.score(self.test.sites, 0)
        return {
            TEST: self._scored(self.test, members, self.ensemble.combiners[0](members)),
            VALIDATION: self._scored(self.sample, held_out.member_scores[rows], held_out.raw[rows]),
        }

    def _scored(self, dataset: Dataset, members: Floats, raw: Floats) -> Scored:
        scores = {member.kind: members[:, place] for place, member in enumerate(self.ensemble.recipe.members)}
        place = self.paper.species.index(self.species)
        for subset in (*self.paper.subsets, *self.paper.chosen_subsets[place : place + 1]):
            scores[_mean_of(subset)] = mean_score(members[:, subset])
        proteins = [dataset.names[protein] for protein in dataset.sites.protein]
        return Scored(_modified(dataset), proteins, {**scores, ENSEMBLE: raw})


def _modified(dataset: Dataset) -> Flags:
    return dataset.labels[:, 0] == 1


def _mean_of(members: tuple[int, ...]) -> str:
    """Numbered from 1, as kmal-sp's tables are."""
    return "mean of " + ", ".join(str(member + 1) for member in members)


def _merits(trial: Trial) -> dict[str, float]:
    return {criterion: trial.mean(criterion) for criterion in CRITERIA}


def _settings(member: Member) -> str:
    return ", ".join(f"{name}={member.parameters[name]:g}" for name in member.grid)


def data(study: Study) -> Rows:
    held_out, sample, test = study.ensemble.held_out[0], study.sample, study.test
    calibration = calibration_rows(held_out.dataset)
    yield {
        "training_sites": int(_modified(sample).sum()),
        "training_others": int((~_modified(sample)).sum()),
        "test_sites": int(_modified(test).sum()),
        "test_others": int((~_modified(test)).sum()),
        "training_rows_without_protein": int((~sample.whole).sum()),
        "test_rows_without_protein": int((~test.whole).sum()),
        **(_homologues(sample, study.profiles) if study.profiles else {}),
        "calibrated_on": "proteins" if natural_rows(held_out.dataset).any() else "sample",
        "calibration_lysines": int(calibration.sum()),
        "calibration_auc": held_out.metrics()["auc"],
    }


def _homologues(dataset: Dataset, source: ProfileSource) -> dict[str, int]:
    proteins = [dataset.sites.proteins[index] for index in np.unique(dataset.sites.protein[dataset.whole])]
    without = sum(not profile.has_homologue for profile in source.profiles(proteins))
    return {"training_proteins": len(proteins), "proteins_without_homologue": without}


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


def logos(study: Study) -> Rows:
    sites, modified = study.sample.sites.with_width(study.ensemble.recipe.width), _modified(study.sample)
    flanks, half = sites.flanks, sites.width // 2
    differences = frequency_differences(flanks, modified)
    for place, offset in enumerate([*range(-half, 0), *range(1, half + 1)]):
        for code, residue in enumerate(AMINO_ACIDS):
            present = flanks[:, place] == code
            p_value = _t_test(present[modified], present[~modified])
            yield {"offset": offset, "residue": residue, "difference": differences[place, code], "p": p_value}


def _t_test(first: Flags, second: Flags) -> float:
    """From the means and deviations, which a residue that one class lacks does not upset."""
    if not first.std() + second.std():
        return float(first[0] == second[0])
    summaries = [(part.mean(), part.std(ddof=1), len(part)) for part in (first, second)]
    return float(ttest_ind_from_stats(*summaries[0], *summaries[1]).pvalue)


def encodings(study: Study) -> Rows:
    """Each encoding alone, and all together, compared as the search compares its candidates."""
    recipe = study.ensemble.recipe
    table = EncodedTable(study.sample, recipe, study.run)
    columns = {**{name: table.columns_of([name]) for name in recipe.encodings}, ALL_ENCODINGS: None}
    judges = recipe.members[: study.paper.encodings_judges]
    pairs = [(name, member) for name in columns for member in judges]
    candidates = [Candidate(member, fixed_columns=columns[name]) for name, member in pairs]
    trials = compare(table, {FINAL: candidates}, recipe.search, f"{study.species}: each encoding alone")
    for (name, member), trial in zip(pairs, trials[FINAL], strict=True):
        yield {"encoding": name, "classifier": member.kind, **_merits(trial)}


def selection(study: Study) -> Rows:
    fitted = study.ensemble.members.members
    shared = study.ensemble.recipe.selection and study.ensemble.recipe.selection.judge
    for member in fitted[:1] if shared else fitted:
        chosen = member.choice.candidate
        for trial in member.choice.selection:
            tried = trial.candidate
            yield {
                "classifier": tried.member.kind,
                "ranking": tried.ranking and tried.ranking.name,
                "features": tried.size,
                **_merits(trial),
                "chosen": (tried.ranking, tried.size) == (chosen.ranking, chosen.size),
            }


def make_up(study: Study) -> Rows:
    """Of the features that any member reads."""
    features = study.ensemble.members.features
    chosen = Counter({block.encoding.name: len(block.columns) for block in features.blocks})
    for name in study.ensemble.recipe.encodings:
        available = len(find_encoding(name).column_names(features.width))
        yield {"encoding": name, "chosen": chosen[name], "available": available}


def choices(study: Study) -> Rows:
    combiner = study.ensemble.combiners[0]
    for place, fitted in enumerate(study.ensemble.members.members):
        ranking = fitted.choice.candidate.ranking
        yield {
            "role": f"member {place + 1}" + ("" if place in combiner.members else " (left out)"),
            "classifier": fitted.member.kind,
            "ranking": ranking and ranking.name,
            "features": len(fitted.columns),
            "tuned": _settings(fitted.member),
        }
    stacker = combiner.stacker
    yield {
        "role": "combiner",
        "classifier": stacker.member.kind if stacker else _mean_of(combiner.members),
        "ranking": None,
        "features": None,
        "tuned": _settings(stacker.member) if stacker else None,
    }


def stackers(study: Study) -> Rows:
    stacker = study.ensemble.combiners[0].stacker
    for trial in stacker.trials if stacker else ():
        member = trial.candidate.member
        yield {"classifier": member.kind, "parameters": _settings(member), **_merits(trial)}


def knn_leak(study: Study) -> Rows:
    parts = (study.sample, study.test)
    width = study.ensemble.recipe.width
    windows = [window for part in parts for window in part.as_windows(width).sites.proteins.sequences()]
    modified = np.concatenate([_modified(part) for part in parts])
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


ANALYSES: tuple[Callable[[Study], Rows], ...] = (
    data,
    models,
    roc,
    logos,
    encodings,
    selection,
    make_up,
    choices,
    stackers,
    knn_leak,
)
