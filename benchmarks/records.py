"""Apart from the harness, which must not import NumPy before the thread count is set."""

from pathlib import Path

from lysite.formats.fasta import Record, read_fasta
from lysite.formats.text import open_input


def read_records(fasta: Path) -> list[Record]:
    """Those that can be scored."""
    with open_input(fasta) as file:
        return [record for record in read_fasta(file) if isinstance(record, Record)]
