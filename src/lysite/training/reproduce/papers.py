"""The two papers: where their data is, and what they report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from lysite.errors import UsageError
from lysite.tasks import species_key
from lysite.training.reproduce.published import Benchmark, Files, read_kmal_sp, read_stallion

ENSEMBLE = "ensemble"
TEST, VALIDATION = "independent test", "cross-validation"

Figures = Mapping[tuple[str, str, str], tuple[float | None, ...]]  # (model, evaluation, metric): by species


@dataclass(frozen=True)
class Paper:
    recipe: str
    title: str
    citation: str
    modification: str
    species: tuple[str, ...]
    data_credit: str
    repository: str  # on GitHub
    commit: str
    files: Mapping[str, str]  # SHA-256, by path in the repository
    read: Callable[[Files, str], Benchmark]
    headline: str  # the metric by which the paper is judged
    figures: Figures
    mean_of: tuple[str, ...]  # the species whose tests are large enough to average
    encodings_judges: int  # how many of the recipe's first members try each encoding alone
    beside_knn: tuple[str, ...]  # the other encodings in the leak diagnostic
    subsets: tuple[tuple[int, ...], ...] = ()  # of members, whose means the paper reports
    chosen_subsets: tuple[tuple[int, ...], ...] = ()  # by species

    def choose_species(self, names: Sequence[str]) -> list[str]:
        """All of them, if none is named."""
        if unknown := [name for name in names if species_key(name) not in self.species]:
            raise UsageError(
                f"{self.title} has no data for {unknown[0]!r}. Choose from: {', '.join(self.species)}."
            )
        return [key for key in self.species if not names or key in map(species_key, names)]

    def published(self, species: str, model: str, evaluation: str, metric: str) -> float | None:
        figures = self.figures.get((model, evaluation, metric))
        return figures[self.species.index(species)] if figures else None


STALLION = Paper(
    recipe="stallion",
    title="STALLION",
    citation="Basith, Lee and Manavalan, “STALLION: a stacking-based ensemble learning framework for "
    "prokaryotic lysine acetylation site prediction”",
    modification="acetylation",
    species=("ecoli", "bsubtilis", "cglutamicum", "mtuberculosis", "gkaustophilus", "styphimurium"),
    data_credit="the ProAcePred 2.0 data sets, which Chen and others drew from the PLMD database",
    repository="cgdhuo/ProAcePred-1.0",
    commit="53a286e142bdacc04f178cd9d0b781ba3ce0d2e4",
    files={
        "ProAcePred 1.0/Supplementary data/Training Datasets.xlsx": (
            "a6ef4818bc8415003e82e3705944b0f0a21b302cb30bd5db821d25be57b1aba9"
        ),
        "ProAcePred 1.0/Supplementary data/Independent Datasets.xlsx": (
            "8cda6f5efdb014b276beffc648808bf7ac5ccd2e506424126acb2e3649e7beb5"
        ),
    },
    read=read_stallion,
    headline="mcc",
    figures={
        (ENSEMBLE, TEST, "mcc"): (0.390, 0.295, 0.329, 0.380, 0.259, 0.202),
        # The paper lists these as "ACC, MCC and AUC", but its first figure is the MCC.
        (ENSEMBLE, VALIDATION, "mcc"): (0.357, 0.403, 0.513, 0.557, 0.603, 0.571),
        (ENSEMBLE, VALIDATION, "accuracy"): (0.678, 0.700, 0.756, 0.779, 0.801, 0.785),
        (ENSEMBLE, VALIDATION, "auc"): (0.733, 0.745, 0.809, 0.782, 0.836, 0.770),
    },
    mean_of=("ecoli", "bsubtilis", "cglutamicum", "mtuberculosis"),
    encodings_judges=5,
    beside_knn=(),
)

KMAL_SP = Paper(
    recipe="kmal-sp",
    title="kmal-sp",
    citation="Zhang and others, “Computational analysis and prediction of lysine malonylation sites by "
    "exploiting informative features in an integrative machine-learning framework”",
    modification="malonylation",
    species=("ecoli", "mouse", "human"),
    data_credit="the MaloPred data sets of Wang and others, in the copy that the authors of DeepMal posted",
    repository="QUST-AIBBDRC/DeepMal",
    commit="77df4172db8418262dad6a912ea706ab809d0353",
    files={
        f"Datasets/{path}.fasta": checksum
        for path, checksum in {
            "training_data/ecoli_train": "b0252efa3dc224fd2a86ee5f83b6bd0e3e39f0088f5ed57941f9abde5b9fafcb",
            "training_data/mus_train": "29193755e1b3d91f69b7fd7da0152efc6b6a740a30af13f6219cbf2f5a52ec6e",
            "training_data/H_train": "f11b063a31174e672f990c7cc461437d8671b409e8a1a3df8f213b31bb6c9e69",
            "independent_data/ecoli_test": "bd2f377541daaacd8108cc56dcfecef8f3518f7abace64dadc79d57e0dfe8499",
            "independent_data/mus_test": "3af66ab8aad38fd574d2b52954a427b1ebf42565d427141ea187a8acdd9d5da1",
            "independent_data/H_test": "32a87d4935046ba2719a581745143c0fd76d7f585b4c4f6fd4068f0b65e8fad0",
        }.items()
    },
    read=read_kmal_sp,
    headline="auc",
    figures={
        (ENSEMBLE, TEST, "auc"): (0.930, 0.923, 0.944),
        (ENSEMBLE, TEST, "mcc"): (0.690, 0.667, 0.720),
        (ENSEMBLE, TEST, "accuracy"): (0.845, 0.833, 0.860),
        (ENSEMBLE, TEST, "sensitivity"): (0.830, 0.829, 0.849),
        (ENSEMBLE, TEST, "specificity"): (0.860, 0.837, 0.870),
        ("random-forest", TEST, "mcc"): (0.650, 0.647, 0.677),
        ("svm", TEST, "mcc"): (0.590, 0.647, 0.677),
        ("lightgbm", TEST, "mcc"): (0.630, 0.633, 0.717),
        ("knn", TEST, "mcc"): (0.635, 0.563, 0.603),
        ("logistic", TEST, "mcc"): (0.610, 0.634, 0.667),
        ("mean of 1, 2", TEST, "mcc"): (0.651, 0.647, 0.703),
        ("mean of 1, 2, 3", TEST, "mcc"): (0.660, 0.627, 0.703),
        ("mean of 1, 2, 3, 4", TEST, "mcc"): (0.670, 0.663, 0.713),
        ("mean of 1, 2, 3, 4, 5", TEST, "mcc"): (0.641, 0.663, 0.713),
        ("mean of 1, 3, 4", TEST, "mcc"): (0.690, None, None),
        ("mean of 1, 2, 4", TEST, "mcc"): (None, 0.667, None),
        ("mean of 3, 4, 5", TEST, "mcc"): (None, None, 0.720),
        ("random-forest", VALIDATION, "mcc"): (0.603, 0.650, 0.670),
        ("svm", VALIDATION, "mcc"): (0.624, 0.665, 0.659),
        ("lightgbm", VALIDATION, "mcc"): (0.592, 0.659, 0.671),
        ("knn", VALIDATION, "mcc"): (0.558, 0.599, 0.606),
        ("logistic", VALIDATION, "mcc"): (0.586, 0.641, 0.644),
    },
    mean_of=("ecoli", "mouse", "human"),
    encodings_judges=1,
    beside_knn=("BINA", "AAC", "BLOS"),
    subsets=((0, 1), (0, 1, 2), (0, 1, 2, 3), (0, 1, 2, 3, 4)),
    chosen_subsets=((0, 2, 3), (0, 1, 3), (2, 3, 4)),
)

PAPERS = {paper.recipe: paper for paper in (STALLION, KMAL_SP)}


def find_paper(name: str) -> Paper:
    if name not in PAPERS:
        raise UsageError(f"There is no paper {name!r} to reproduce. Choose from: {', '.join(PAPERS)}.")
    return PAPERS[name]
