import pytest

from lysite.errors import UsageError
from lysite.tasks import species_key


@pytest.mark.parametrize(
    ("name", "key"),
    [
        ("ECOLI", "ecoli"),
        ("E.coli", "ecoli"),
        ("Escherichia coli O157:H7", "ecoli"),
        ("83333", "ecoli"),
        ("9606.0", "human"),
        ("Salmonella typhimurium (strain LT2 / SGSC1412 / ATCC 700720)", "styphimurium"),
        ("Salmonella enterica subsp. enterica serovar Typhimurium str. LT2", "styphimurium"),
        ("Salmonella typhi", "salmonella_typhi"),
        ("Homo sapiens (Human)", "human"),
        ("Human immunodeficiency virus 1", "human_immunodeficiency_virus_1"),
        ("Bacillus subtilis phage SPO1", "bacillus_subtilis_phage_spo1"),
        ("Mycobacterium smegmatis", "mycobacterium_smegmatis"),
    ],
)
def test_species_names(name, key):
    assert species_key(name) == key
    assert species_key(key) == key


def test_a_blank_species_is_refused():
    with pytest.raises(UsageError):
        species_key(" ")
