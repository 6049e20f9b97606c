"""What the searches tried, and what they chose."""

from collections import Counter

from lysite.features.registry import find_encoding
from lysite.training.encoded_table import EncodedTable
from lysite.training.recipes.types import Member
from lysite.training.reproduce.study import Rows, Study, name_of_mean
from lysite.training.search import CRITERIA, Candidate, Trial, compare
from lysite.training.splits import FINAL

ALL_ENCODINGS = "all"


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
        "classifier": stacker.member.kind if stacker else name_of_mean(combiner.members),
        "ranking": None,
        "features": None,
        "tuned": _settings(stacker.member) if stacker else None,
    }


def stackers(study: Study) -> Rows:
    stacker = study.ensemble.combiners[0].stacker
    for trial in stacker.trials if stacker else ():
        member = trial.candidate.member
        yield {"classifier": member.kind, "parameters": _settings(member), **_merits(trial)}


def _merits(trial: Trial) -> dict[str, float]:
    return {criterion: trial.mean(criterion) for criterion in CRITERIA}


def _settings(member: Member) -> str:
    return ", ".join(f"{name}={member.parameters[name]:g}" for name in member.grid)
