"""DIA-NN's main report and precursor matrix."""

import polars as pl

from lysite.formats.tables.claims import is_marked
from lysite.formats.tables.page import Layout, Page
from lysite.formats.tables.peptides import tagged_lysines


def _read(page: Page) -> pl.DataFrame:
    rows = page.select(modified="modifiedsequence", group="proteingroup", every="proteinids", decoy="decoy")
    # `Protein.Ids` lists every match in no order of merit; the group holds those that DIA-NN inferred.
    return tagged_lysines(
        rows.with_columns(is_marked(pl.col("decoy")), protein=pl.coalesce("group", "every"))
    )


REPORT = Layout(
    "DIA-NN report", lambda header: header.has("modifiedsequence", ("proteinids", "proteingroup")), _read
)
