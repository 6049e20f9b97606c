"""What a FASTA header says: accession, gene, organism, and whether it is a decoy."""

import re

from lysite.tasks import SPECIES, species_key

DECOY_PREFIXES = ("rev_", "REV__", "DECOY_", "decoy_", "XXX_")

_UNIPROT = r"(?:[OPQ]\d[A-Z\d]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z\d]{2}\d){1,2})(?:-\d+)?"
_NCBI = r"[A-Z]{2}_\d{5,}(?:\.\d+)?|[A-Z]{3}\d{5,7}\.\d+"
_ACCESSION = re.compile(
    rf"(?:contam_|CON__)?(?:gi\|\d+\|)?(?:(?:sp|tr|up|ref|gb|emb|dbj)[|:]([^|]+)|({_UNIPROT}|{_NCBI})(?:\||$))"
)
_GENE = re.compile(r"(?:\sGN=|\[gene=|\\GName=)([^\s\]]+)")
_ORGANISM = re.compile(r"(?:\sOS|\\TaxName)=\s*([A-Za-z].{0,300}?)(?=\s[A-Z]{2}=|\s\\|$)")
_TAXON = re.compile(r"(?:[\s\\]OX=|\\NcbiTaxId=)([0-9]{1,10})\b")


def is_decoy(name: str) -> bool:
    return name.startswith(DECOY_PREFIXES)


def accession(name: str) -> str | None:
    """A decoy has none, so that it cannot be joined to its target by mistake.

    >>> [accession(name) for name in ("sp|P13445|RPOS_ECOLI", "NP_414543.1", "rev_sp|P13445|RPOS_ECOLI")]
    ['P13445', 'NP_414543.1', None]
    """
    match = _ACCESSION.match(name)
    return (match[1] or match[2]) if match else None


def gene(header: str) -> str | None:
    match = _GENE.search(header)
    return match[1] if match else None


def organism(header: str) -> str | None:
    match = _ORGANISM.search(header)
    return match[1] if match else None


def taxon(header: str) -> str | None:
    match = _TAXON.search(header)
    return match[1] if match else None


def species(header: str) -> str | None:
    """The species key, from UniProt's `OS=` or else its taxon id.

    >>> species("sp|P13445|RPOS_ECOLI RpoS OS=Escherichia coli (strain K12) OX=83333 GN=rpoS")
    'ecoli'
    """
    named = (name := organism(header)) and species_key(name)
    if named in SPECIES:
        return named
    numbered = (number := taxon(header)) and species_key(number)
    return numbered if numbered in SPECIES else named or numbered
