"""GFF3: a feature for each site and modification, in protein coordinates."""

from collections.abc import Iterator
from functools import partial
from urllib.parse import quote

import polars as pl

from lysite.errors import UsageError
from lysite.formats.modifications import ACYLATIONS
from lysite.formats.results import SITE_COLUMNS, Results, scored_sites
from lysite.formats.tables.claims import map_distinct

_ATTRIBUTES = (
    *("modification", "species", "call", "fpr", "accession", "gene"),
    *("window", "peptide", "detectable", "in_training", "model"),
)
_ESCAPES = {chr(code): f"%{code:02X}" for code in [*range(32), 127, *b"%;=&,"]}
_PSI_MOD = {name: found.psi_mod[0] for name, found in ACYLATIONS.items() if found.psi_mod}


def render(results: Results) -> Iterator[bytes]:
    written = pl.Series(dtype=pl.UInt64)
    for number, chunk in enumerate(results.chunks):
        sites = scored_sites(chunk, "GFF3")
        if sites["protein"].has_nulls() or sites["position"].has_nulls():
            raise UsageError("GFF3 needs a protein and a position for every site, which this table lacks.")
        if chunk.sites is not None:  # a table has a site again for each spectrum, run and charge
            hashes = sites.select(*SITE_COLUMNS).hash_rows()
            is_new = hashes.is_first_distinct() & ~hashes.is_in(written.implode())
            sites = sites.filter(is_new)
            written.append(hashes.filter(is_new))
        yield (b"" if number else b"##gff-version 3\n") + _features(sites).encode()


def _features(sites: pl.DataFrame) -> str:
    call, modification = pl.col("call"), pl.col("modification")
    attributes = [
        pl.when(call).then(pl.format("Note=Predicted {}", modification)),
        "Ontology_term=" + pl.when(call).then(modification.replace_strict(_PSI_MOD, default=None)),
        *(f"{name}=" + pl.col(name).cast(pl.String).str.replace_many(_ESCAPES) for name in _ATTRIBUTES),
    ]
    features = sites.select(
        seqid=map_distinct(sites["protein"], partial(quote, safe=":^*$@!+?|")).str.replace_all("~", "%7E"),
        source=pl.lit("lysite"),
        # Both are Sequence Ontology terms. A lysine that is not called must not pass for a modified one.
        type=pl.when(call).then(pl.lit("post_translationally_modified_region")).otherwise(pl.lit("lysine")),
        start="position",
        end="position",
        score="probability",
        strand=pl.lit("."),
        phase=pl.lit("."),
        attributes=pl.concat_str(attributes, separator=";", ignore_nulls=True),
    )
    return features.write_csv(
        separator="\t", include_header=False, quote_style="never", float_scientific=False
    )
