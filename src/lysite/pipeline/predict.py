"""The plan for a prediction, whatever the input holds. Every interface starts here."""

from collections.abc import Iterator

from lysite.errors import UsageError
from lysite.formats.fasta import read_fasta
from lysite.formats.results import Report
from lysite.formats.sniff import may_be_sequences, starts_as_fasta, unrecognised
from lysite.formats.text import Input
from lysite.models.info import ModelInfo
from lysite.pipeline.options import Limits, Options
from lysite.pipeline.records import plan_records
from lysite.pipeline.work import Work, bounded


def plan_prediction(
    file: Input, proteins: Input | None, model: ModelInfo, options: Options, limits: Limits, report: Report
) -> Iterator[Work]:
    if not starts_as_fasta(file):
        # Imported here, so that FASTA does not wait for them.
        from lysite.formats.tables.opening import SITE_TABLE, open_site_table
        from lysite.pipeline.tables import plan_table

        if table := open_site_table(file, report):
            plan = plan_table(table, proteins, model, options, limits, report)
            return bounded(plan, model, limits.rows, report)
        if proteins is not None:
            raise unrecognised(file, f"{SITE_TABLE}, to go with --proteins")
        if not may_be_sequences(file):
            raise unrecognised(file, f"FASTA, {SITE_TABLE}")
    if proteins is not None:
        raise UsageError(f"--proteins goes with a table of sites or peptides, but {file.name} is FASTA.")
    plan = plan_records(read_fasta(file, options.windows, limits.residues), model, options, report)
    return bounded(plan, model, limits.rows, report)
