"""Lists and tables of substitutions."""

from fuzz import cells
from fuzz.scoring import score
from lysite.pipeline.variants import plan_variants
from tests.formats.tables.helpers import PROTEINS

mutate = cells.mutate


def seeds() -> list[bytes]:
    return [
        b"P00001 K4R\nP00001 p.Arg14Leu\nP00002 T21K\n",
        b"P00001:p.(Lys10=)\nbetB_M1K\n# a comment\n",
        b"protein\tvariant\tspecies\nP00001\tK60R\tE. coli\nALPHA_ECOLI\tp.Lys4fs*3\t562\n",
        b"accession,position,ref,alt\nP00001,4,K,R\nP00002,40,Gly,Lys\n",
    ]


def check(data: bytes) -> None:
    score(plan_variants, data, PROTEINS)
