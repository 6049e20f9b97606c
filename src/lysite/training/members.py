"""Choosing and fitting a recipe's members, once for each round."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from lysite.arrays import Arrays, Floats, Indices
from lysite.features.feature_set import FeatureSet
from lysite.models.classifiers import load_classifier
from lysite.pipeline.stages import BATCH_SITES
from lysite.sequences.sites import SiteBatch
from lysite.training.encoded_table import EncodedTable
from lysite.training.recipes.types import Member, Recipe
from lysite.training.search import Candidate, Choice, select_features, tune
from lysite.training.splits import FINAL


@dataclass(frozen=True, eq=False)
class FittedMember:
    choice: Choice
    columns: Indices  # of the feature set
    classifiers: list[Arrays]  # by task

    @property
    def member(self) -> Member:
        return self.choice.candidate.member


@dataclass(frozen=True, eq=False)
class FittedMembers:
    """One round's members, and the features that any of them reads."""

    features: FeatureSet
    members: list[FittedMember]

    def score(self, sites: SiteBatch, task: int) -> Floats:
        """Sites by members, computed as a bundle would."""
        classifiers = [
            load_classifier(fitted.member.kind, fitted.classifiers[task], len(fitted.columns))
            for fitted in self.members
        ]
        batches = [np.empty((0, len(self.members)), np.float32)]
        for batch in sites.split(BATCH_SITES):
            features = self.features.compute(batch)
            scores = [
                classifier(features.T[fitted.columns].T)
                for fitted, classifier in zip(self.members, classifiers, strict=True)
            ]
            batches.append(np.column_stack(scores))
        return np.concatenate(batches)


def choose_members(
    table: EncodedTable, recipe: Recipe, rounds: Sequence[int], subject: str
) -> list[dict[int, Choice]]:
    """For each member, each round's features and parameters."""
    selection, search = recipe.selection, recipe.search
    shared = None
    if selection and selection.judge:
        shared = select_features(table, selection.judge, selection, search, rounds, f"{subject}: selecting")
    chosen = []
    for member in recipe.members:
        if shared:
            choices = {
                round_: choice._replace(candidate=replace(choice.candidate, member=member))
                for round_, choice in shared.items()
            }
        elif selection:
            step = f"{subject}: selecting for {member.kind}"
            choices = select_features(table, member, selection, search, rounds, step)
        else:
            fixed = Candidate(member, fixed_columns=table.columns_of(member.encodings))
            choices = dict.fromkeys(rounds, Choice(fixed))
        chosen.append(tune(table, choices, search, f"{subject}: tuning {member.kind}"))
    return chosen


def fit_members(
    table: EncodedTable, recipe: Recipe, rounds: Sequence[int], subject: str
) -> dict[int, FittedMembers]:
    chosen = choose_members(table, recipe, rounds, subject)
    views = {round_: table.encoded_view(np.flatnonzero(table.fold != round_)) for round_ in rounds}

    def fit(job: tuple[int, Choice]) -> FittedMember:
        round_, choice = job
        member, columns = choice.candidate.member, choice.candidate.columns(views[round_])
        columns = np.arange(len(table.features)) if columns is None else columns
        member = member if round_ == FINAL else member.with_parameters(member.in_folds)
        return FittedMember(choice, columns, views[round_].fit_and_keep(member, columns))

    jobs = [(round_, choices[round_]) for choices in chosen for round_ in rounds]
    fitted = table.run.map(f"{subject}: fitting", fit, jobs)

    def gather(round_: int, members: list[FittedMember]) -> FittedMembers:
        used = np.unique(np.concatenate([member.columns for member in members]))
        renumbered = [replace(member, columns=np.searchsorted(used, member.columns)) for member in members]
        return FittedMembers(views[round_].feature_set(used), renumbered)

    return {round_: gather(round_, fitted[place :: len(rounds)]) for place, round_ in enumerate(rounds)}
