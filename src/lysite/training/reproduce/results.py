"""What a reproduction found: `run.json`, and a TSV for each table. The report needs nothing else."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import polars as pl

from lysite.errors import InputError
from lysite.files import whole_file
from lysite.models.manifest import Provenance


class _Index(msgspec.Struct):
    provenance: Provenance
    bundle: str
    tables: list[str]


@dataclass(frozen=True)
class Results:
    provenance: Provenance
    bundle: str  # its hash
    tables: dict[str, pl.DataFrame]

    def save(self, folder: Path) -> None:
        (folder / "tables").mkdir(parents=True, exist_ok=True)
        for name, table in self.tables.items():
            with whole_file(_table_path(folder, name)) as stream:
                table.fill_nan(None).write_csv(stream, separator="\t", float_precision=5)
        with whole_file(folder / "run.json") as stream:
            index = _Index(self.provenance, self.bundle, list(self.tables))
            stream.write(msgspec.json.format(msgspec.json.encode(index)))

    @classmethod
    def load(cls, folder: Path) -> "Results":
        try:
            index = msgspec.json.decode((folder / "run.json").read_bytes(), type=_Index)
            tables = {
                name: pl.read_csv(
                    _table_path(folder, name).read_bytes(), separator="\t", infer_schema_length=None
                )
                for name in index.tables
            }
        except OSError as error:
            raise InputError(
                f"There are no finished results in {folder}: cannot read {error.filename}: {error.strerror}."
            ) from error
        except (msgspec.DecodeError, pl.exceptions.PolarsError) as error:
            reason = str(error).partition("\n")[0]
            raise InputError(f"There are no finished results in {folder}: {reason}.") from error
        return cls(index.provenance, index.bundle, tables)


def _table_path(folder: Path, name: str) -> Path:
    return folder / "tables" / f"{name}.tsv"
