"""The table of families and folds that `lysite train --folds` takes."""

from fuzz import cells
from lysite.formats.text import open_input
from lysite.training.folds import read_folds

mutate = cells.mutate


def seeds() -> list[bytes]:
    return [
        b"protein\tfamily\tfold\nsp|P00001|ALPHA_ECOLI\t7\t0\nP00002\t8\t1\n",
        b'Folds of run 7\r\n"accession";"fold"\r\n"1";"P00001";2.0\r\n"2";"P00002";3\r\n',
        b"protein fold\nP00001  1\n",
    ]


def check(data: bytes) -> None:
    with open_input(data) as file:
        read_folds(file)
