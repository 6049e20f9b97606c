"""PSI-BLAST's ASCII PSSM files."""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lysite.errors import InputError
from lysite.evolution.source import Profile
from lysite.sequences.alphabet import AMINO_ACIDS, PAD, to_codes
from lysite.sequences.tables import BLOSUM62

NO_HOMOLOGUE_TITLE = "No homologue was found, so these scores are rows of BLOSUM62"

_BLAST_ORDER = "ARNDCQEGHILKMFPSTWYV"
_HEADING = re.compile(rb"^[ \t]*" + rb"\s+".join(letter.encode() for letter in _BLAST_ORDER), re.MULTILINE)
_ROW = re.compile(rb"^[ \t]*(\d+)[ \t]+([A-Z*])[ \t]([-\d \t]+)", re.MULTILINE)
_FOOTER = re.compile(rb"\bK\s+Lambda\b")


class AsciiPssm(NamedTuple):
    sequence: str
    scores: NDArray[np.int8]  # columns in the order of AMINO_ACIDS
    has_observations: bool  # whether it reports residues of aligned sequences

    @property
    def is_blosum62(self) -> bool:
        """With nothing aligned, psiblast writes BLOSUM62, rescaled a little to the query's composition."""
        codes = to_codes(self.sequence)
        change = np.abs(self.scores.astype(int) - BLOSUM62[codes])[codes != PAD]
        return not self.has_observations and bool((change <= 1).all())


class Search(NamedTuple):
    """A protein's profile, and the file that holds it."""

    profile: Profile
    ascii_pssm: bytes


def is_pssm(head: bytes) -> bool:
    return _HEADING.search(head) is not None


def pssm_sequence(data: bytes) -> str:
    """The sequence that a file spells out, without reading its scores."""
    return b"".join(letter for _, letter, _ in _ROW.findall(data)).decode()


def parse_pssm(data: bytes, name: str) -> AsciiPssm:
    rows = _ROW.findall(data)
    if not (rows and is_pssm(data)):
        raise InputError(f"{name} is not an ASCII PSSM file.")
    if not _FOOTER.search(data):
        raise InputError(f"{name} is cut short, at row {len(rows)}.")
    size = len(_BLAST_ORDER)
    scores = np.empty((len(rows), size), np.int8)
    observed = False
    for index, (number, _, text) in enumerate(rows):
        values = text.replace(b"-", b" -").split()  # scores are three characters wide, and can touch
        try:
            if int(number) != index + 1 or len(values) < size:
                raise ValueError
            scores[index] = list(map(int, values[:size]))
            observed = observed or any(map(int, values[size : 2 * size]))
        except (ValueError, OverflowError):
            raise InputError(f"{name} is damaged, at row {index + 1}.") from None
    sequence = b"".join(letter for _, letter, _ in rows).decode()
    scores = scores.take([_BLAST_ORDER.index(letter) for letter in AMINO_ACIDS], axis=1)
    return AsciiPssm(sequence, scores, observed)


def without_homologue(sequence: str) -> Search:
    """BLOSUM62 rows, in the layout that psiblast writes."""
    scores = BLOSUM62[to_codes(sequence)]
    in_blast_order = scores[:, [AMINO_ACIDS.index(letter) for letter in _BLAST_ORDER]].tolist()
    lines = [
        "",
        NO_HOMOLOGUE_TITLE,
        " " * 9 + "".join(f"{letter:>4}" for letter in _BLAST_ORDER * 2),
        *(
            f"{number:5} {letter}  {''.join(f'{score:4}' for score in row)} {'   0' * len(row)}  0.00 0.00"
            for number, (letter, row) in enumerate(zip(sequence, in_blast_order, strict=True), 1)
        ),
        "",
        " " * 22 + "K         Lambda",
        "",
    ]
    return Search(Profile(scores, has_homologue=False), "\n".join(lines).encode())
