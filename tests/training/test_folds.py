import pytest

from lysite.errors import InputError
from lysite.formats.text import open_input
from lysite.training.folds import Placement, read_folds
from lysite.training.labelling import Site, label_lysines
from tests.support import random_protein, require_tool
from tests.training.tiny import ACETYLATION


def read(text, encoding="utf-8"):
    with open_input(text.encode(encoding), "folds.tsv") as file:
        return read_folds(file)


def label(proteins, folds):
    return label_lysines(
        [Site(name, 2, *ACETYLATION) for name in proteins], dict.fromkeys(proteins, "MKA"), folds
    )[0]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("protein\tspecies\tfamily\tfold\nP13445\tecoli\tf1\t3\n", "utf-8"),
        ("Fold,Family,Protein\r\n3.0,f1,sp|P13445|RPOS_ECOLI\r\n,,\r\n", "utf-8-sig"),
        ('"accession";"family";"fold"\n"P13445";"f1"; 3\n', "utf-16"),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text, encoding):
    assert read(text, encoding) == {"P13445": Placement("f1", 3)}


def test_a_protein_is_found_by_its_accession():
    assert label(["sp|P13445|RPOS_ECOLI"], read("protein\tfold\nP13445\t4\n")).fold.tolist() == [4]


def test_each_sequence_of_one_accession_brings_its_relatives_into_the_family():
    require_tool("blastp")
    first, second, third = (f"MK{random_protein(150, seed)}" for seed in range(3))
    proteins = {"P13445": first, "sp|P13445|A": second, "x": f"{first}A", "y": f"{second}A", "z": third}
    dataset, _ = label_lysines([Site(name, 2, *ACETYLATION) for name in proteins], proteins)
    *related, alone = dataset.family[dataset.labels[:, 0] == 1]
    assert len(set(related)) == 1
    assert alone not in related


def test_a_later_version_of_a_protein_shares_its_fold():
    assert label(["P13445", "P13445#2"], read("protein\tfold\nP13445\t4\n")).fold.tolist() == [4, 4]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("protein\tfamily\na\t1\n", "a table with `protein` and `fold` columns"),
        ("protein\tfold\na\t1\nb\t-1\n", "Line 3 of folds.tsv needs a protein, and a whole number"),
        ("protein\tfold\na\t1\na\t2\n", "Line 3 of folds.tsv gives a a second"),
        ("protein\tfold\na\t1\n", "lacks 1 of the proteins, such as b"),
        ("protein\tfamily\tfold\na\tf\t1\nb\tf\t2\n", "The family f is in folds 1 and 2"),
    ],
)
def test_a_table_that_would_spoil_the_folds_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        label(["a", "b"], read(text))
