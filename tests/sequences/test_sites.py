from hypothesis import given
from hypothesis import strategies as st

from lysite.sequences.digestion import tryptic_peptides
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

sequence_lists = st.lists(st.text("KKRPAAAGXU", min_size=1, max_size=50), min_size=1, max_size=6)


def windows_of(sites):
    return [row.tobytes().decode() for row in sites.window_letters]


def plain_peptide(sequence, site, before_proline=True, missed=0):
    cuts = [
        index + 1
        for index, letter in enumerate(sequence)
        if letter in "KR" and index != site and (before_proline or sequence[index + 1 : index + 2] != "P")
    ]
    starts = [cut for cut in cuts if cut <= site][::-1] + [0] * 3
    stops = [cut for cut in cuts if cut > site] + [len(sequence)] * 3
    return starts[missed], stops[missed]


@given(sequence_lists, st.sampled_from([1, 3, 21, 61]))
def test_windows_are_slices_of_the_padded_protein(sequences, width):
    padding = "_" * (width // 2)
    expected = [
        (padding + sequence + padding)[index : index + width]
        for sequence in sequences
        for index, letter in enumerate(sequence)
        if letter == "K"
    ]
    assert windows_of(SiteBatch.lysines(Proteins.pack(sequences), width)) == expected


@given(sequence_lists, st.integers(1, 9))
def test_splitting_keeps_every_site(sequences, size):
    sites = SiteBatch.lysines(Proteins.pack(sequences))
    parts = list(sites.split(size))
    assert all(len(part) <= size for part in parts)
    assert [window for part in parts for window in windows_of(part)] == windows_of(sites)


@given(sequence_lists, st.booleans(), st.integers(0, 2))
def test_peptides_follow_the_plain_definition(sequences, before_proline, missed):
    sites = SiteBatch.lysines(Proteins.pack(sequences))
    peptides = tryptic_peptides(sites, before_proline, missed)
    origin = sites.proteins.offsets[sites.protein]
    assert list(zip(peptides.start - origin, peptides.stop - origin, strict=True)) == [
        plain_peptide(sequences[protein], position, before_proline, missed)
        for protein, position in zip(sites.protein, sites.position, strict=True)
    ]


@given(st.lists(st.integers(0, 200), min_size=2, max_size=6), st.integers(0, 2), st.integers(1, 300))
def test_long_peptides_end_at_their_cuts_or_their_reach(gaps, missed, reach):
    sequence = "K".join("A" * gap for gap in gaps)
    sites = SiteBatch.lysines(Proteins.pack([sequence]))
    peptides = tryptic_peptides(sites, missed=missed, reach=reach)
    for at, *found in zip(sites.position, peptides.start, peptides.stop, strict=True):
        start, stop = plain_peptide(sequence, at, True, missed)
        assert found == [max(start, at - reach), min(stop, at + 1 + reach)]


@given(sequence_lists)
def test_a_window_gives_its_proteins_peptide_or_admits_that_it_cannot(sequences):
    whole = SiteBatch.lysines(Proteins.pack(sequences), width=9)
    alone = SiteBatch.centres(windows_of(whole))
    expected, found = tryptic_peptides(whole), tryptic_peptides(alone)
    for site, window in enumerate(windows_of(whole)):
        assert found.complete[site] == bool(set(window[:4]) & set("KR_") and set(window[5:]) & set("KR_"))
        if found.complete[site]:
            peptide = alone.proteins.letters[found.start[site] : found.stop[site]]
            assert (
                peptide.tobytes()
                == whole.proteins.letters[expected.start[site] : expected.stop[site]].tobytes()
            )


def test_detectable_means_7_to_30_residues():
    sites = SiteBatch.lysines(Proteins.pack(["K" + "A" * (length - 1) for length in (6, 7, 30, 31)]))
    assert tryptic_peptides(sites).detectable.tolist() == [False, True, True, False]
