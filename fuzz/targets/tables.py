"""Tables of sites and peptides in text, from every search engine and database, to score and to train on."""

from random import Random

from fuzz import cells
from fuzz.scoring import sample_tables, score
from lysite.formats.results import Report
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input
from lysite.pipeline.predict import plan_prediction
from tests.formats.tables.helpers import PROTEINS

mutate = cells.mutate
seeds = sample_tables


def check(data: bytes) -> None:
    use = Random(data[::-1]).random()
    if use < 0.8:
        score(plan_prediction, data, PROTEINS if use < 0.6 else None)
    else:
        with open_input(data) as file, open_input(PROTEINS) as proteins:
            read_sites(file, proteins if use < 0.9 else None, Report())
