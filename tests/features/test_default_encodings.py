"""The default recipe's encodings, against definitions that take one site at a time."""

import math
import re

import numpy as np
import pytest
from Bio.SeqUtils.ProtParamData import kd
from hypothesis import example, given
from hypothesis import strategies as st
from pyteomics.mass import std_aa_mass

from lysite.features import chemistry
from lysite.features.feature_set import FeatureSet
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from tests.support import random_protein

OF_WINDOW = ["Residues", "Properties", "Surroundings", "Face"]
OF_PEPTIDE = ["Cuts", "CutResidues", "Visibility", "Peptide"]
WITH_PROTEIN = FeatureSet.of([*OF_WINDOW, *OF_PEPTIDE, "Protein", "Place", "Rivals"], 33)
WITHOUT_PROTEIN = FeatureSet.of([*OF_WINDOW, *(f"Window{name}" for name in OF_PEPTIDE)], 21)

proteins = st.lists(st.text(AMINO_ACIDS + "KKKRRPPX", max_size=70), min_size=1, max_size=3)


def summed(scale):
    values = dict(zip(AMINO_ACIDS, scale, strict=False))
    return lambda text: sum(values.get(letter, 0) for letter in text)


mass, hydropathy, retention = map(summed, (chemistry.MASS, chemistry.HYDROPATHY, chemistry.RETENTION))
helix_cost, strand, disorder = map(summed, (chemistry.HELIX_COST, chemistry.STRAND, chemistry.DISORDER))


def count(text, letters):
    return sum(letter in letters for letter in text)


def charge(text):
    return count(text, "KR") - count(text, "DE")


def scaled(value, low, high):
    return (value - low) / (high - low) * 255


def likeness(sequence, index):
    return max("_DENQSTGPAHYWFMLIVCRK".find(sequence[index]), 0) if 0 <= index < len(sequence) else 0


def region(name, text):
    yield f"{name}.hydropathy", scaled(hydropathy(text) / len(text), -4, 4)
    yield f"{name}.helix_cost", scaled(helix_cost(text) / len(text), 0, 2)
    yield f"{name}.strand", scaled(strand(text) / len(text), 0, 1.6)
    yield f"{name}.disorder", scaled(disorder(text) / len(text), -0.4, 0.8)
    for group in ("K", "R", "DE", "AG", "FWY", "NQST"):
        yield f"{name}.{group}", 255 * count(text, group) / len(text)


def of_window(sequence, site, half):
    def stretch(first, last):
        return ("_" * 20 + sequence + "_" * 20)[20 + site + first : 21 + site + last]

    for offset in {*range(-half, half + 1)} - {0}:
        yield f"Residues.{offset:+d}", likeness(sequence, site + offset)
    for offset in {*range(-5, 6)} - {0}:
        name, letter = f"Properties.{offset:+d}", stretch(offset, offset)
        yield f"{name}.hydropathy", scaled(hydropathy(letter), -4.5, 4.5)
        yield f"{name}.mass", mass(letter)
        yield f"{name}.charge", scaled(charge(letter), -1, 1)
        yield f"{name}.helix_cost", scaled(helix_cost(letter), 0, 3.2)
    for reach in (3, 10):
        yield from region(f"Surroundings.-{reach}..+{reach}", stretch(-reach, reach))
    for first, last in ((-4, -1), (1, 2), (1, 5)):
        name, text = f"Surroundings.{first:+d}..{last:+d}", stretch(first, last)
        yield f"{name}.aromatic", count(text, "FWY")
        yield f"{name}.acidic", count(text, "DE")
        yield f"{name}.retention", scaled(retention(text), -10, 50)
        yield f"{name}.mass", scaled(mass(text), 0, 900)
    for name, turn, reach in (("helix", 100, 7), ("strand", 180, 4)):
        letters = enumerate(stretch(-reach, reach), -reach)
        facing = sum(math.cos(math.radians(turn * at)) * (retention(letter) - 2.5) for at, letter in letters)
        yield f"Face.{name}", scaled(facing, -50, 40)


def bounds(sequence, site, cut="[KR](?!P)", missed=0):
    cuts = [match.end() for match in re.finditer(cut, sequence)]
    before = [at for at in reversed(cuts) if at <= site] + [0] * 3
    after = [at for at in cuts if at > site + 1] + [len(sequence)] * 3
    return max(before[missed], site - 60), min(after[missed], site + 61)


def of_peptide(sequence, site):
    nested = {
        "usual": bounds(sequence, site),
        "shortest": bounds(sequence, site, cut="[KR]"),
        "one_missed": bounds(sequence, site, missed=1),
        "two_missed": bounds(sequence, site, missed=2),
    }
    for name, (start, stop) in nested.items():
        yield f"Cuts.{name}.before", site - start
        yield f"Cuts.{name}.after", stop - site - 1

    (start, stop), (earlier, later) = nested["usual"], nested["one_missed"]
    peptide, previous, following = sequence[start:stop], sequence[earlier:start], sequence[stop:later]
    likely = {
        "usual": peptide,
        "shortest": sequence[slice(*nested["shortest"])],
        "with_previous": previous + peptide,
        "with_next": peptide + following,
    }
    for name, text in {**likely, "previous": previous, "next": following}.items():
        yield f"Cuts.{name}.length", len(text)
    for name, text in likely.items():
        yield f"Visibility.{name}.mass", scaled(mass(text), 0, 6000)
        yield f"Visibility.{name}.mass_to_charge", scaled(mass(text) / count(text, "HKR"), 0, 3000)
        yield f"Visibility.{name}.retention", scaled(retention(text), -10, 150)
    elution = retention(peptide) - 3 * count(peptide, "HKR") + 1.2 * count(peptide, "DE")
    elution -= 0.42 * retention(peptide[0]) + 0.22 * retention(peptide[1:2])
    elution *= 1 - 0.027 * max(10 - len(peptide), 0) - 0.014 * max(min(len(peptide), 55) - 20, 0)
    yield "Visibility.usual.elution", scaled(elution, -15, 100)

    for end, cut in (("N", start), ("C", stop)):
        for offset, place in enumerate(("P3", "P2", "P1", "P1'", "P2'"), -3):
            yield f"CutResidues.{end}.{place}", likeness(sequence, cut + offset)

    groups = {"acidic": "DE", "basic": "HKR", "aromatic": "FWY"} | {letter: letter for letter in AMINO_ACIDS}
    for name, letters in groups.items():
        yield f"Peptide.{name}", count(peptide, letters)
    yield "Peptide.charge", scaled(charge(peptide), -12, 5)
    yield "Peptide.mean_retention", scaled(retention(peptide) / len(peptide), -2, 8)
    yield "Peptide.mean_hydropathy", scaled(hydropathy(peptide) / len(peptide), -4.5, 3)
    yield "Peptide.mean_mass", scaled(mass(peptide) / len(peptide), 70, 160)
    yield "Peptide.mean_helix_cost", scaled(helix_cost(peptide) / len(peptide), 0, 2)
    yield "Peptide.mean_strand", scaled(strand(peptide) / len(peptide), 0.5, 1.5)
    halves = {"before": sequence[start:site], "after": sequence[site + 1 : stop]}
    for name, text in {**halves, "previous": previous, "next": following}.items():
        yield f"Peptide.{name}.retention", scaled(retention(text), -10, 100)
        yield f"Peptide.{name}.acidic", count(text, "DE")


def ease(peptide):
    in_range = min(1, (mass(peptide) - 700) / 400, (3500 - mass(peptide)) / 1500)
    in_gradient = min(1, retention(peptide) / 16, (80 - retention(peptide)) / 40)
    return 0.02 + 0.98 * max(in_range, 0) * max(in_gradient, 0)


def of_protein(sequence, site):
    length = len(sequence)
    for letter in AMINO_ACIDS:
        yield f"Protein.{letter}", scaled(sequence.count(letter) / length, 0, 0.25)
    yield "Protein.charge", scaled(charge(sequence) / length, -0.15, 0.25)
    yield "Protein.hydropathy", scaled(hydropathy(sequence) / length, -2, 1)
    yield "Protein.disorder", scaled(disorder(sequence) / length, -0.1, 0.4)
    yield "Protein.K_of_KR", 255 * sequence.count("K") / count(sequence, "KR")
    yield "Protein.leader.hydropathy", scaled(hydropathy(sequence[:25]), -70, 60)
    for group in ("DE", "R", "K", "ALS"):
        yield f"Protein.leader.{group}", count(sequence[:25], group)
    yield "Protein.second_residue_mass", mass(sequence[1:2])
    spans = (sequence[max(stop - 19, 0) : stop] for stop in range(length + 1))
    yield "Protein.membrane_span", scaled(max(map(hydropathy, spans)), 0, 65)
    yield "Protein.log_length", scaled(math.log(1 + length), 3.5, 9)
    yield "Protein.mean_mass", scaled(mass(sequence) / length, 95, 125)
    for group in ("AGV", "CFHWY", "PQS", "DE"):
        yield f"Protein.{group}", scaled(count(sequence, group) / length, 0, 0.5)

    yield "Place.log_before", scaled(math.log(1 + site), 0, 9)
    yield "Place.log_after", scaled(math.log(length - site), 0, 9)
    yield "Place.share_before", 255 * site / length
    yield from region("Place.domain", sequence[max(site - 30, 0) : site + 31])

    peptides = {at: sequence[slice(*bounds(sequence, at))] for at in range(length) if sequence[at] == "K"}
    detectable = sum(7 <= len(peptide) <= 30 for peptide in peptides.values())
    own, total = ease(peptides[site]), sum(map(ease, peptides.values()))
    yield "Rivals.log_lysines", scaled(math.log(len(peptides)), 0, 6.5)
    yield "Rivals.log_detectable", scaled(math.log(1 + detectable), 0, 6.5)
    yield "Rivals.share_detectable", 255 * detectable / len(peptides)
    yield "Rivals.log_ease", scaled(math.log(total), -1, 6)
    yield "Rivals.own_ease", 255 * own
    yield "Rivals.log_own_share", scaled(math.log(own / total), -9, 0)


def assert_rounds_to(features, row, definitions):
    wanted = dict(definitions)
    assert wanted.keys() == set(features.column_names())
    found = dict(zip(features.column_names(), row.tolist(), strict=True))
    assert found == pytest.approx(
        {name: min(max(value, 0), 255) for name, value in wanted.items()}, abs=0.501
    )


@given(proteins)
@example(["K", "", "PKP", "KP" * 35, "A" * 70 + "K" + "W" * 70, random_protein(300)])
def test_columns_match_their_definitions(sequences):
    sites = SiteBatch.lysines(Proteins.pack(sequences))
    matrix = WITH_PROTEIN.compute(sites)
    assert matrix.dtype == np.uint8
    for row, protein, site in zip(matrix, sites.protein, sites.position.tolist(), strict=True):
        sequence = sequences[protein]
        definitions = [
            *of_window(sequence, site, 16),
            *of_peptide(sequence, site),
            *of_protein(sequence, site),
        ]
        assert_rounds_to(WITH_PROTEIN, row, definitions)


@given(proteins)
def test_a_window_is_digested_as_if_it_were_the_whole_protein(sequences):
    sites = SiteBatch.lysines(Proteins.pack(sequences), width=31)
    wider_windows = [letters.tobytes().decode() for letters in sites.window_letters]
    matrix = WITHOUT_PROTEIN.compute(SiteBatch.centres(wider_windows))
    np.testing.assert_array_equal(matrix, WITHOUT_PROTEIN.compute(sites))
    for row, wider in zip(matrix, wider_windows, strict=True):
        fragment, site = wider[5:-5].strip("_"), len(wider[5:15].lstrip("_"))
        of_fragment = [(f"Window{name}", value) for name, value in of_peptide(fragment, site)]
        assert_rounds_to(WITHOUT_PROTEIN, row, [*of_window(fragment, site, 10), *of_fragment])


def test_columns_depend_on_the_protein_alone():
    sequences = [random_protein(length, seed=length) for length in (900, 40, 2000, 333)]
    sites = SiteBatch.lysines(Proteins.pack(sequences))
    together = WITH_PROTEIN.compute(sites)
    np.testing.assert_array_equal(
        np.vstack([WITH_PROTEIN.compute(part) for part in sites.split(7)]), together
    )
    some = np.random.default_rng(0).permutation(len(sites))[:30]
    np.testing.assert_array_equal(WITH_PROTEIN.compute(sites.take(some)), together[some])


@pytest.mark.parametrize("width", [3, 7, 41])
def test_any_width_gives_its_named_columns(width):
    features = FeatureSet.of([block.encoding.name for block in WITHOUT_PROTEIN.blocks], width)
    sites = SiteBatch.lysines(Proteins.pack([random_protein(200)]), width)
    for block in features.blocks:
        assert block.encoding(sites, {}).shape == (len(sites), len(block.columns))


def test_scales_agree_with_other_libraries():
    assert chemistry.HYDROPATHY.tolist() == [*(kd[letter] for letter in AMINO_ACIDS), 0]
    assert chemistry.MASS.tolist() == [*(round(std_aa_mass[letter]) for letter in AMINO_ACIDS), 0]
