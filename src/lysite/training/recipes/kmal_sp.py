"""kmal-sp (Zhang and others): five classifiers on one set of features, and the mean of the best subset."""

from dataclasses import replace

from lysite.training.recipes.types import BestSubsetMean, Member, Ranking, Recipe, Search, Selection
from lysite.training.splits import RepeatedFolds

_TOP_FEATURES = (Ranking("gain-ratio", range(50, 701, 50), {"bins": 10}),)
_POWERS_OF_TWO = tuple(2.0**power for power in range(-10, 7, 2))

PAPER = Recipe(
    name="kmal-sp",
    effort="paper",
    width=25,
    encodings=("AAC", "DPC", "QSO", "NUM", "BINA", "LOGO", "EBGW", "AAINDEX", "KNN", "PSSM", "S-FPSSM"),
    balanced=True,
    scaled=True,
    selection=Selection(_TOP_FEATURES, judge=Member("random-forest", {"n_estimators": 1000})),
    search=Search(RepeatedFolds(10, repeats=10), "auc"),
    members=(
        Member("random-forest", {"n_estimators": 1000}, grid={"max_features": (0.025, 0.05, 0.1)}),
        Member("svm", grid={"C": _POWERS_OF_TWO[2:], "gamma": _POWERS_OF_TWO[:6]}),
        Member(
            "lightgbm",
            {"learning_rate": 0.02, "subsample": 0.7, "subsample_freq": 1},
            grid={
                "n_estimators": (200, 600),
                "num_leaves": (7, 15, 31),
                "min_child_samples": (10, 40),
                "colsample_bytree": (0.2, 0.6),
                "reg_lambda": (0.0, 10.0),
            },
        ),
        Member("knn", grid={"n_neighbors": range(1, 101)}),
        Member("logistic", grid={"C": (0.01, 0.1, 1.0, 10.0, 10_000.0)}),
    ),
    combiner=BestSubsetMean("auc"),
    notes=(
        "Follows kmal-sp, by Zhang and others; not their model, and not endorsed by them.",
        "It may hold training windows: share it only where you may share the data.",
    ),
)

_FOREST = Member(
    "random-forest",
    {"n_estimators": 1000, "min_samples_leaf": 3, "max_leaf_nodes": 256},
    while_searching={"n_estimators": 60},
    in_folds={"n_estimators": 200},
)

QUICK = replace(
    PAPER,
    effort="quick",
    selection=Selection(_TOP_FEATURES, judge=_FOREST),
    search=Search(criterion="auc", most_rows=2000),
    members=(
        replace(_FOREST, grid={"max_features": (0.03, 0.07)}),
        Member("svm", grid={"C": (0.5, 2.0), "gamma": (2**-7, 2**-5, 2**-3)}),
        Member(
            "lightgbm",
            {
                "n_estimators": 400,
                "learning_rate": 0.02,
                "colsample_bytree": 0.3,
                "subsample": 0.7,
                "subsample_freq": 1,
                "reg_lambda": 10.0,
                "max_bin": 63,
            },
            grid={"num_leaves": (7, 15)},
            while_searching={"n_estimators": 100, "learning_rate": 0.08},
        ),
        # Every row that it keeps costs time at every site scored.
        Member("knn", grid={"n_neighbors": (10, 25, 50, 100)}, most_rows=3000),
        Member("logistic", grid={"C": (0.01, 0.1, 1.0)}),
    ),
)

SEARCHES = {"quick": QUICK, "paper": PAPER}
