"""The project's own recipe: two kinds of boosted trees and a net, pooled over all tasks, then stacked."""

from lysite.training.pooled.net import fit_pooled_net
from lysite.training.pooled.trees import boost_pooled
from lysite.training.recipes.types import Member, Recipe, Stacking
from lysite.training.shrinkage import shrunk_logistic

_WINDOW = ("Residues", "Properties", "Surroundings", "Face")
_PEPTIDE = ("Cuts", "CutResidues", "Visibility", "Peptide")
_PROTEIN = ("Protein", "Place", "Rivals")

_POOLING = {"related_species": [["human", "mouse"]], "evening": 0.3}
_BOOSTING = {**_POOLING, "negative_share": 1, "fewest_negatives": 4000, "ample_sites": 25_000, "trust": 0.8}

_WITHIN_FAMILIES = {"within_families": True}

# Random thresholds give smooth curves, and errors unlike those of XGBoost's best thresholds.
_RANDOM_SPLITS = {"extra_trees": True, "feature_fraction": 0.2, "max_bin": 31}
_SHARED_RANDOM = {**_RANDOM_SPLITS, "num_leaves": 20, "min_data_in_leaf": 60, "lambda_l2": 30}
_OWN_RANDOM = {**_RANDOM_SPLITS, "num_leaves": 8, "min_data_in_leaf": 20, "lambda_l2": 20}
_PROTEIN_SPLITS = {**_OWN_RANDOM, "feature_fraction": 0.4}
_BEST_SPLITS = {"colsample_bytree": 0.15, "subsample": 0.7, "max_bin": 32}
_SHARED_BEST = {**_BEST_SPLITS, "max_depth": 4, "min_child_weight": 8, "lambda": 30}
_OWN_BEST = {**_BEST_SPLITS, "max_depth": 3, "min_child_weight": 2, "lambda": 20}

_LIGHTGBM = Member(
    "lightgbm",
    {
        **_BOOSTING,
        "shared": {**_SHARED_RANDOM, "trees": 450, "learning_rate": 0.075},
        "own": {**_OWN_RANDOM, "trees": 800, "learning_rate": 0.06},
    },
    trainer=boost_pooled,
)

_XGBOOST = Member(
    "xgboost",
    {
        **_BOOSTING,
        **_WITHIN_FAMILIES,
        "shared": {**_SHARED_BEST, "trees": 220, "learning_rate": 0.1},
        "own": {**_OWN_BEST, "trees": 500, "learning_rate": 0.06},
    },
    trainer=boost_pooled,
)

# What the members that learn within families leave out: how rich in sites the protein is as a whole.
_WHOLE_PROTEIN = Member(
    "lightgbm",
    {
        **_BOOSTING,
        "unread": ["Rivals.*own*"],
        "shared": {
            **_PROTEIN_SPLITS,
            "trees": 250,
            "learning_rate": 0.1,
            "num_leaves": 10,
            "min_data_in_leaf": 200,
        },
        "own": {**_PROTEIN_SPLITS, "trees": 150, "learning_rate": 0.045, "num_leaves": 4},
    },
    encodings=("Protein", "Rivals"),
    trainer=boost_pooled,
)

_ARCHITECTURE = {"depth": 12, "near": 7, "span": 5, "filters": 16, "motif_near": 5, "first": 96, "second": 48}
_NET = Member(
    "net",
    {
        **_POOLING,
        "negative_share": 0.5,
        "fewest_negatives": 4000,
        "columns": {
            "window": ["Residues.*"],
            "bounds": ["*Cuts.usual.before", "*Cuts.usual.after"],
            "letters": ["*CutResidues.*"],
            "bent": ["*Cuts.*", "*Visibility.usual.*", "*Peptide.mean_retention"],
            "protein": ["Protein.*"],
            "unread": ["Properties.*"],
        },
        "architecture": _ARCHITECTURE,
        "prior": {"residues": 0.16, "motifs": 0.12, "numbers": 0.1},
        "dropout": {"residues": 0.2, "numbers": 0.15, "protein": 0.4, "hidden": 0.27},
        "epochs": 14,
        "learning_rate": 0.004,
        "decay": 0.3,
    },
    trainer=fit_pooled_net,
)

_STACKING = Stacking("logits", (Member("logistic", {"shrinkage": 1000}, trainer=shrunk_logistic),))

_FOR_WINDOWS = Recipe(
    "default",
    width=21,
    encodings=(*_WINDOW, *(f"Window{name}" for name in _PEPTIDE)),
    members=(
        _LIGHTGBM.with_parameters(
            {
                "negative_share": 0.25,
                "shared": {**_SHARED_RANDOM, "trees": 250, "learning_rate": 0.1},
                "own": {**_OWN_RANDOM, "trees": 300, "learning_rate": 0.06},
            }
        ),
        _NET.with_parameters({"architecture": {**_ARCHITECTURE, "first": 48, "second": 32}, "epochs": 7}),
    ),
    combiner=_STACKING,
    pooled=True,
)

SEARCHES = {
    "quick": Recipe(
        "default",
        width=33,
        encodings=(*_WINDOW, *_PEPTIDE, *_PROTEIN),
        members=(_LIGHTGBM, _XGBOOST, _NET.with_parameters(_WITHIN_FAMILIES), _WHOLE_PROTEIN),
        combiner=_STACKING,
        pooled=True,
        windows=_FOR_WINDOWS,
    )
}
