"""Small tables that would take a gigabyte if a protein, or a row, were copied for each of its sites."""

import subprocess
import sys
from pathlib import Path

import pytest

from lysite.errors import LimitError
from tests.formats.tables.helpers import score
from tests.support import ROOT, random_protein

PROTEIN = random_protein(100_000)
LYSINES = [at for at in range(30, 50_000) if PROTEIN[at] == "K"]
SITES = [(at, before) for at in LYSINES for before in range(5, 10)]

STATUS = Path("/proc/self/status")
GROWTH = f"""
import re, sys
from pathlib import Path
from lysite.formats.results import Report
from lysite.formats.tables.sites import read_sites
from lysite.formats.text import open_input
from tests.formats.tables.helpers import score

def peak_after(table):
    score(table, sys.argv[2], proteins, species="ecoli").render("html")
    with open_input(table) as file, open_input(proteins) as fasta:
        read_sites(file, fasta, Report())
    return int(re.search(r"VmHWM:\\s*(\\d+)", Path("{STATUS}").read_text())[1]) >> 10

proteins, small, large = (Path(sys.argv[1], name) for name in ("proteins", "small", "large"))
before = peak_after(small)
print(peak_after(large) - before)
"""


def peptides(sites, ending=""):
    rows = (f"p,{PROTEIN[at - before : at]}K[Acetyl]{PROTEIN[at + 1 : at + 8]}" for at, before in sites)
    return "protein,peptide\n" + f"{ending}\n".join(rows)


def positions_in_one_row(sites):
    positions = ";".join(str(at + 1) for at, _ in sites)
    return f"protein,position,modification,protein sequence\np,{positions},Kac,{PROTEIN}"


@pytest.mark.skipif(not STATUS.exists(), reason="needs Linux's account of a process's memory")
@pytest.mark.parametrize(
    "table",
    [peptides, lambda sites: peptides(sites, "WW"), positions_in_one_row],
    ids=["peptides", "peptides that are not found", "positions in one row"],
)
def test_many_sites_of_a_long_protein_take_little_memory(table, tiny, tmp_path):
    for name, text in (("proteins", f">p\n{PROTEIN}"), ("small", table(SITES[:9])), ("large", table(SITES))):
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-c", GROWTH, tmp_path, tiny]
    assert int(subprocess.check_output(command, cwd=ROOT)) < 300


MANY = range(1, 20_001)
RUN = "K" * len(MANY)


@pytest.mark.parametrize(
    "table",
    [
        "protein\tpeptide\np\t" + "K[Acetyl]" * len(MANY),
        "protein\tpeptide\n" + ("p\t" + "K[Acetyl]" * 1000 + "\n") * 40,
        f"protein\tposition\twindow\np\t{';'.join(map(str, MANY))}\t{RUN}K",
        f"Peptide\tProtein\tAssigned Modifications\n{RUN}\tp\t" + ",".join(f"{at}K(42.0106)" for at in MANY),
        f"Sequence\tModifications\tMaster Protein Accessions\n{RUN}\t{'K1(Acetyl);' * len(MANY)}\tp",
        f"MTD\tx\ty\nPSH\tsequence\taccession\tmodifications\nPSM\t{RUN}\tp\t{'1-UNIMOD:1,' * len(MANY)}",
        f"protein\tposition\twindow\np\t{'2;' * 3000}\t{'KKK;' * 3000}",
    ],
    ids=range(7),
)
def test_long_rows_with_thousands_of_sites_are_refused(table, tiny):
    with pytest.raises(LimitError, match="too many sites"):
        score(table, tiny, f">p\n{RUN}", species="ecoli")
