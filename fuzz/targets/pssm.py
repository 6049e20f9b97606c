"""PSI-BLAST's ASCII PSSM files."""

from fuzz import cells
from lysite.evolution.pssm import parse_pssm, pssm_sequence, without_homologue

mutate = cells.mutate


def seeds() -> list[bytes]:
    text = without_homologue("MKWX").ascii_pssm
    return [text, text.replace(b"  -1", b"-10")]


def check(data: bytes) -> None:
    spelled = pssm_sequence(data)
    found = parse_pssm(data, "the file")
    assert (found.sequence, found.scores.shape) == (spelled, (len(spelled), 20))
    assert found.is_blosum62 in (True, False)
