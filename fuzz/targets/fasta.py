"""FASTA, bare sequences and windows, plain or compressed, and the headers' fields."""

import gzip
import lzma

from fuzz import cells
from fuzz.scoring import score
from lysite.pipeline.predict import plan_prediction
from tests.formats.tables.helpers import PROTEINS
from tests.support import EXAMPLE_PROTEINS

mutate = cells.mutate


def seeds() -> list[bytes]:
    text = PROTEINS.read_bytes()
    return [
        text,
        EXAMPLE_PROTEINS.read_bytes(),
        text.decode().encode("utf-16"),
        gzip.compress(text, mtime=0),
        lzma.compress(text),
        b"; a comment\r\n>rev_NP_414543.1 [gene=thrA] \\TaxName=Homo sapiens \\NcbiTaxId=9606\r\nmk-a.k*\r\n",
        b"  1 msekagltdk vaerllqgks\n 21 pefdkyagnr\n",
        b"_______MSEKAGLTDKVAER\nAGLTDKVAERKLQGKSPEFDK\n",
    ]


def check(data: bytes) -> None:
    score(plan_prediction, data, None)
