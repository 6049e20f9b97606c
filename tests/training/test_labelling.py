import numpy as np
import pytest

from lysite.errors import InputError
from lysite.features.feature_set import FeatureSet
from lysite.sequences.tables import BLOSUM62
from lysite.training.dataset import ABSENT
from lysite.training.folds import Placement
from lysite.training.labelling import LabelledWindow, Site, label_lysines, label_windows
from lysite.training.profiles import with_profiles
from tests.support import random_protein, require_tool
from tests.training.tiny import ACETYLATION, MALONYLATION, BlosumProfiles, folds_of

PROTEINS = {"a": "MKAKLLKG", "b": "AKKA", "unused": "KKKK"}
FOLDS = folds_of(PROTEINS)


def labelled(dataset, task=0):
    sites = dataset.sites
    return {
        (dataset.names[sites.protein[row]], sites.position[row] + 1): dataset.labels[row, task]
        for row in dataset.rows(task)
    }


def test_negatives_are_the_other_lysines_of_proteins_with_a_site_of_that_task():
    rows = [Site("a", 4, *ACETYLATION), Site("a", 2, *MALONYLATION), Site("b", 3, *MALONYLATION)]
    dataset, problems = label_lysines([*rows, rows[0]], PROTEINS, FOLDS)
    assert not problems
    assert labelled(dataset, 0) == {("a", 2): 0, ("a", 4): 1, ("a", 7): 0}
    assert labelled(dataset, 1) == {("a", 2): 1, ("a", 4): 0, ("a", 7): 0, ("b", 2): 0, ("b", 3): 1}
    assert dataset.labels[3:, 0].tolist() == [ABSENT, ABSENT]
    assert dataset.fold.tolist() == [0, 0, 0, 1, 1]


def test_checksums_follow_the_content_and_not_the_order_of_rows():
    rows = [Site("a", 4, *ACETYLATION), Site("b", 3, *ACETYLATION)]
    forward, backward, other = (
        label_lysines(given, PROTEINS, FOLDS)[0].checksums()
        for given in (rows, rows[::-1], [rows[0], rows[1]._replace(position=2)])
    )
    assert forward == backward
    assert [role for role in forward if forward[role] != other[role]] == ["sites"]


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"protein": "absent"}, "not among those given"),
        ({"position": 3}, "residue 3 is A, not K"),
        ({"position": 9}, "outside the protein's 8 residues"),
        ({"position": 0}, "outside"),
        ({"window": "_MKAR"}, "its window differs"),
        ({"species": None}, "names its species"),
    ],
)
def test_a_row_that_does_not_fit_is_named_with_its_line_and_left_out(change, reason):
    good = Site("a", 4, *ACETYLATION, window="KAKLL")
    dataset, (problem,) = label_lysines(
        [good, Site("a", 2, *ACETYLATION, 17)._replace(**change)], PROTEINS, FOLDS
    )
    assert problem.line == 17
    assert reason in problem.reason
    assert labelled(dataset) == {("a", 2): 0, ("a", 4): 1, ("a", 7): 0}


def test_without_a_usable_row_the_first_problem_is_the_error():
    with pytest.raises(InputError, match=r"no usable site; the first is a \(line 2\).*--proteins"):
        label_lysines([Site("a", 2, *ACETYLATION, line=2)], {})


def test_without_a_folds_table_relatives_share_a_fold():
    require_tool("mmseqs")
    proteins = {f"p{seed}": "MK" + random_protein(120, seed) for seed in range(6)}
    proteins["cousin"] = proteins["p0"][:90] + random_protein(30, 9)
    dataset, _ = label_lysines([Site(name, 2, *ACETYLATION) for name in proteins], proteins)
    fold = dict(zip(np.array(dataset.names)[dataset.sites.protein], dataset.fold, strict=True))
    assert fold["cousin"] == fold["p0"]
    assert (len(set(dataset.family)), len(set(dataset.fold))) == (6, 5)


WINDOWS = [
    LabelledWindow("a", 2, "OMKAK", True, 1),
    LabelledWindow("a", 4, "KAKLL", False, 2),
    LabelledWindow("a", 7, "WWKWW", False, 3),
    LabelledWindow("lost", 5, "CCKCO", True, 4),
]


def test_labelled_windows_are_trained_on_and_their_proteins_other_lysines_are_not():
    dataset, problems = label_windows(WINDOWS, ACETYLATION, PROTEINS, FOLDS, known_sites=[("a", 7), ("a", 4)])
    assert [problem.line for problem in problems] == [3, 4]
    windows = dataset.as_windows(5).sites.proteins.sequences()
    assert list(zip(windows, dataset.labels[:, 0], dataset.trainable, dataset.whole, strict=True)) == [
        ("_MKAK", 1, True, True),
        ("KAKLL", 0, True, True),
        ("LLKG_", 1, False, True),
        ("WWKWW", 0, True, False),
        ("CCKC_", 1, True, False),
    ]
    assert len(set(dataset.family[:4])) == 1


def test_only_whole_proteins_are_searched_and_bare_windows_get_blosum_rows():
    class Sevens(BlosumProfiles):
        def profiles(self, sequences):
            assert sequences == [PROTEINS["a"]]
            return [found._replace(scores=found.scores * 0 + 7) for found in super().profiles(sequences)]

    dataset, _ = label_windows(WINDOWS, ACETYLATION, PROTEINS, {"a": Placement("a", 0)})
    sites = with_profiles(dataset, FeatureSet.of(["PSSM"], 5), Sevens()).sites
    assert (sites.profiles[:8] == 7).all()
    assert np.array_equal(sites.profiles[8:], BLOSUM62[sites.proteins.codes[8:]])


def test_a_window_without_a_central_lysine_is_an_error():
    with pytest.raises(InputError, match=r"\(line 9\) has no K in its middle"):
        label_windows([LabelledWindow("a", 2, "AKAAA", True, 9)], ACETYLATION)
