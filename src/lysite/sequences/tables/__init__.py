"""Published values for residues. Each file credits its authors."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lysite.sequences.alphabet import AMINO_ACIDS


def read_table(name: str, rows: Sequence[str]) -> NDArray[np.float64]:
    """The named rows of a table, with a column for each residue code. Padding is 0.

    >>> read_table("blosum62", "K")[0, [8, 20]].tolist()
    [5.0, 0.0]
    """
    lines = Path(__file__).with_name(f"{name}.tsv").read_text("ascii").splitlines()
    values = {row[0]: row[1:] for line in lines if (row := line.partition("#")[0].split())}
    return np.array([[*values[row], 0] for row in rows], np.float64)


BLOSUM62 = read_table("blosum62", AMINO_ACIDS).T.astype(np.int8, order="C")  # residue codes by amino acids
