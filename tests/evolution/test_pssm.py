from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lysite.errors import InputError
from lysite.evolution.pssm import parse_pssm, without_homologue

PROFILE, FILE = without_homologue("MKWU")


def test_what_is_written_reads_back():
    found = parse_pssm(FILE, "file")
    assert (found.sequence, found.is_blosum62) == ("MKWU", True)
    assert np.array_equal(found.scores, PROFILE.scores)


def test_scores_may_touch():
    lines = FILE.splitlines()
    lines[3] = b"    1 M   -10-11  3" + b"-12" * 17 + b"  100" + b"   0" * 19 + b"  1.50 0.20"
    found = parse_pssm(b"\r\n".join(lines), "file")
    assert found.scores[0].tolist() == [-10, *[-12] * 10, 3, -12, -12, -11, *[-12] * 5]
    assert found.has_observations


def test_a_cut_anywhere_is_noticed():
    for length in range(0, len(FILE) - 1, 7):
        with pytest.raises(InputError):
            parse_pssm(FILE[:length], "file")


@pytest.mark.parametrize(("old", "new"), [(b"    2 K", b"    3 K"), (b"  11", b" 911"), (b"  11", b"   x")])
def test_damage_is_reported_with_its_row(old, new):
    with pytest.raises(InputError, match=r"damaged, at row [23]"):
        parse_pssm(FILE.replace(old, new), "file")


@given(st.integers(0, len(FILE)), st.integers(0, 9), st.binary(max_size=9))
def test_any_edit_reads_or_is_refused(place, removed, added):
    with suppress(InputError):
        found = parse_pssm(FILE[:place] + added + FILE[place + removed :], "file")
        assert found.scores.shape == (len(found.sequence), 20)
