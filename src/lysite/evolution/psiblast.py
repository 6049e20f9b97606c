"""One PSI-BLAST search."""

import re
import tempfile
from pathlib import Path

import numpy as np

from lysite.errors import DeadlineError, InputError, SetupError, UnavailableError
from lysite.evolution.blast_database import BlastDatabase
from lysite.evolution.programs import ProgramError, run_program
from lysite.evolution.pssm import Search, parse_pssm, without_homologue
from lysite.evolution.source import Profile, describe_protein
from lysite.sequences.alphabet import to_codes

INCLUSION_E_VALUE = 0.001
# kmal-sp asks for three rounds, but psiblast then saves the matrix that the third round starts from.
# Two rounds, with the matrix saved after each, give the same one sooner.
FLAGS = (
    f"-num_iterations 2 -inclusion_ethresh {INCLUSION_E_VALUE} -save_pssm_after_last_round -save_each_pssm"
)

_MATRIX = "pssm"
_E_VALUE = re.compile(rb"^\d[\d.e+-]*$", re.MULTILINE)
_SECONDS_PER_CELL = 1e-10  # a cell is one residue of the query against one of the database


def psiblast_version() -> str:
    found = re.search(rb"psiblast: (\S+)", run_program("psiblast", ["-version"]))
    if not found:
        raise SetupError("The psiblast on PATH does not give its version. Install NCBI BLAST+.")
    return found[1].decode()


def expected_seconds(residues: int, database: BlastDatabase) -> float:
    """A rough figure for one core: the number of hits matters too."""
    return residues * database.residues * _SECONDS_PER_CELL


def search(sequence: str, database: BlastDatabase, timeout: float | None) -> Search:
    """One query a call, because psiblast writes every query's matrix to the same file."""
    query = re.sub("[^A-Z]", "X", sequence)
    arguments = ["-db", database.argument, *FLAGS.split(), "-out_ascii_pssm", _MATRIX, "-outfmt", "6 evalue"]
    protein = describe_protein(query)
    with tempfile.TemporaryDirectory(prefix="lysite-psiblast-") as name:
        folder = Path(name)
        (folder / "query").write_text(f">query\n{query}\n")
        try:
            hits = run_program("psiblast", ["-query", "query", *arguments], folder, timeout=timeout)
            return read_search(query, hits, folder / _MATRIX)
        except ProgramError as error:
            if "Karlin-Altschul" in str(error):  # too few known residues to search with
                return without_homologue(query)
            raise
        except DeadlineError as error:
            raise DeadlineError(f"{error} Raise LYSITE_SEARCH_TIMEOUT to finish {protein}.") from error
        except InputError as error:
            raise UnavailableError(f"The search for {protein} failed; is the disk full? {error}") from error


def read_search(query: str, hits: bytes, matrix: Path) -> Search:
    """Make sense of what psiblast printed, and of the files that it wrote beside `matrix`."""
    significant = any(float(value) < INCLUSION_E_VALUE for value in _E_VALUE.findall(hits))
    rounds = (1,) if b"CONVERGED" in hits else (2, 1)
    saved = [file for number in rounds if (file := matrix.with_name(f"{matrix.name}.{number}")).exists()]
    if not saved:
        if significant:
            raise InputError("psiblast found homologues but saved no matrix.")
        return without_homologue(query)
    data = saved[0].read_bytes()
    found = parse_pssm(data, "Its matrix")
    if not np.array_equal(to_codes(found.sequence), to_codes(query)):
        raise InputError("Its matrix does not spell the protein.")
    # E-values are printed rounded, so one just under the threshold shows only in the matrix.
    if significant or found.has_observations:
        return Search(Profile(found.scores, has_homologue=True), data)
    return without_homologue(query)
