"""STALLION (Basith, Lee and Manavalan): five tree ensembles, each on its own features, stacked."""

from dataclasses import replace

from lysite.training.recipes.types import Member, Ranking, Recipe, Search, Selection, Stacking
from lysite.training.splits import RepeatedFolds

_FOREST_GRID = {
    "n_estimators": (100, 300, 1000),
    "max_features": (0.02, 0.05, 0.15),
    "min_samples_leaf": (1, 3, 10),
}
_BOOSTING_GRID = {
    "n_estimators": (100, 300, 1000),
    "learning_rate": (0.02, 0.05, 0.1),
    "max_depth": (2, 4, 6),
}
_ADABOOST_GRID = {"n_estimators": (100, 300, 1000), "learning_rate": (0.1, 0.5, 1.0), "max_depth": (1, 2)}
_STACKED_FOREST_GRID = {"max_depth": (3, 5, 7), "min_samples_leaf": (5, 20, 50)}
_STACKED_BOOSTING_GRID = {"n_estimators": (50, 100, 200), "max_depth": (1, 2, 3)}

PAPER = Recipe(
    name="stallion",
    effort="paper",
    width=21,
    encodings=("NRF", "BINA", "AAC", "DPC", "CTF", "AAI", "GDPC", "GTPC", "CKSAAGP", "Zscale", "BLOS"),
    balanced=True,
    selection=Selection(
        (
            Ranking("f-score", range(5, 2001, 5)),
            Ranking("random-forest", range(5, 2001, 5), {"n_estimators": 500}),
            Ranking(
                "xgboost", range(2, 2001, 2), {"n_estimators": 100, "max_depth": 3, "learning_rate": 0.1}
            ),
        )
    ),
    search=Search(RepeatedFolds(5), "mcc"),
    members=(
        Member("random-forest", grid=_FOREST_GRID),
        Member("extra-trees", grid=_FOREST_GRID),
        Member("gradient-boosting", {"max_features": "sqrt"}, grid=_BOOSTING_GRID),
        Member(
            "xgboost", {"max_depth": 3, "learning_rate": 0.1, "colsample_bytree": 0.3}, grid=_BOOSTING_GRID
        ),
        Member("adaboost", grid=_ADABOOST_GRID),
    ),
    combiner=Stacking(
        "probabilities-and-labels",
        (
            Member("random-forest", {"n_estimators": 200}, grid=_STACKED_FOREST_GRID),
            Member("extra-trees", {"n_estimators": 200}, grid=_STACKED_FOREST_GRID),
            Member("gradient-boosting", {"learning_rate": 0.05}, grid=_STACKED_BOOSTING_GRID),
            Member("xgboost", {"learning_rate": 0.05}, grid=_STACKED_BOOSTING_GRID),
            Member("adaboost", grid={"n_estimators": (50, 100, 200), "learning_rate": (0.1, 0.5, 1.0)}),
            Member("svm", grid={"C": (0.125, 0.5, 2.0, 8.0), "gamma": (2**-7, 2**-5, 2**-3, 0.5, 2.0)}),
        ),
        Search(RepeatedFolds(5, repeats=10), "mcc", median_parameters=True),
    ),
    notes=("Follows STALLION, by Basith, Lee and Manavalan; not their model, and not endorsed by them.",),
)

_FEW_TREES = {"n_estimators": 40}
_FEW_FAST_TREES = {"n_estimators": 40, "learning_rate": 0.2}
_BOOSTING = {"n_estimators": 400, "learning_rate": 0.03, "max_depth": 3, "subsample": 0.7}
# The members' scores are nearly alike, so a stacker does best when each split may see only one or two.
_STACKED_BOOSTING = {"n_estimators": 100, "learning_rate": 0.05, "subsample": 0.3}


def _forest(kind: str) -> Member:
    # Trees of up to 256 leaves score several times faster, and keep the bundle small.
    parameters = {"n_estimators": 400, "min_samples_leaf": 5, "max_leaf_nodes": 256}
    grid = {"min_samples_leaf": (3, 10)}
    return Member(kind, parameters, grid=grid, while_searching=_FEW_TREES, in_folds={"n_estimators": 150})


def _stacked_forest(kind: str) -> Member:
    parameters = {"n_estimators": 100, "min_samples_leaf": 30, "max_features": 1}
    return Member(kind, parameters, grid={"max_depth": (3, 4)}, while_searching=_FEW_TREES)


QUICK = replace(
    PAPER,
    effort="quick",
    selection=Selection(
        (
            Ranking("f-score", (100, 300, 900)),
            Ranking("random-forest", (100, 300, 900), {"n_estimators": 60, "max_leaf_nodes": 32}),
            Ranking(
                "xgboost",
                (100, 300),
                {
                    "n_estimators": 100,
                    "max_depth": 3,
                    "learning_rate": 0.1,
                    "colsample_bytree": 0.1,
                    "max_bin": 32,
                },
            ),
        )
    ),
    search=Search(criterion="mcc", most_rows=1500),
    members=(
        _forest("random-forest"),
        _forest("extra-trees"),
        Member(
            "gradient-boosting",
            {**_BOOSTING, "max_features": "sqrt", "min_samples_leaf": 20},
            grid={"max_depth": (3, 5)},
            while_searching=_FEW_FAST_TREES,
        ),
        Member(
            "xgboost",
            {**_BOOSTING, "colsample_bytree": 0.2, "min_child_weight": 3, "reg_lambda": 10, "max_bin": 32},
            grid={"max_depth": (3, 5)},
            while_searching=_FEW_FAST_TREES,
        ),
        Member(
            "adaboost",
            {"n_estimators": 400, "learning_rate": 0.5, "max_features": "sqrt"},
            grid={"max_depth": (1, 2)},
            while_searching={"n_estimators": 40, "learning_rate": 1.0},
        ),
    ),
    combiner=Stacking(
        "probabilities-and-labels",
        (
            _stacked_forest("random-forest"),
            _stacked_forest("extra-trees"),
            Member(
                "gradient-boosting",
                {**_STACKED_BOOSTING, "min_samples_leaf": 20, "max_features": 2},
                grid={"max_depth": (1, 2)},
            ),
            Member(
                "xgboost",
                {**_STACKED_BOOSTING, "min_child_weight": 5, "colsample_bynode": 0.2},
                grid={"max_depth": (1, 2)},
            ),
            # Left to choose, its stumps repeat, and so few distinct scores cannot give a set specificity.
            Member("adaboost", {"n_estimators": 150, "max_features": 1}, grid={"learning_rate": (0.2, 0.5)}),
            # Most rows become support vectors, and each of those costs time at every site scored.
            Member("svm", {"gamma": 0.125}, grid={"C": (0.25, 2.0)}, most_rows=3000),
        ),
        Search(criterion="mcc", most_rows=1500, median_parameters=True),
    ),
)

SEARCHES = {"quick": QUICK, "paper": PAPER}
