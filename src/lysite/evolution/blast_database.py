"""Protein BLAST databases: building one, and telling one from another by content."""

import hashlib
import logging
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from lysite.errors import OutputError, SetupError, UsageError
from lysite.evolution.programs import ProgramError, run_program
from lysite.storage.database import database_errors, put_row
from lysite.storage.schema import blast_databases

log = logging.getLogger(__name__)

_FILE_ENDING = r"(\.\d{2,})?\.p(al|db|hr|in|js|og|os|ot|sq|tf|to)"
_SIZE = re.compile(r"([\d,]+) sequences; ([\d,]+) total residues")
_SLOW_TO_READ = 10**9  # residues


@dataclass(frozen=True)
class BlastDatabase:
    path: Path  # what its files' names start with
    sequences: int
    residues: int
    volumes: tuple[Path, ...]  # the files that hold the residues

    @classmethod
    def open(cls, path: Path) -> "BlastDatabase":
        """`path` is the name that BLAST takes, or any one of the database's files."""
        path = path.absolute()
        if path.is_file():
            path = path.with_name(re.sub(_FILE_ENDING + "$", "", path.name))
        try:
            info = os.fsdecode(run_program("blastdbcmd", ["-db", _quoted(path), "-dbtype", "prot", "-info"]))
        except ProgramError as error:
            raise SetupError(
                f"There is no readable protein BLAST database at {path}. "
                "Make one from a FASTA file with `lysite database build FASTA -o DB`."
            ) from error
        size = _SIZE.search(info)
        volumes = [Path(f"{line.strip()}.psq") for line in info.partition("Volumes:")[2].strip().splitlines()]
        if not (size and volumes and all(map(Path.is_file, volumes))):
            raise SetupError(f"The BLAST database {path} is incomplete. Build it again.")
        sequences, residues = (int(number.replace(",", "")) for number in size.groups())
        return cls(path, sequences, residues, tuple(volumes))

    @property
    def argument(self) -> str:
        return _quoted(self.path)

    def checksum(self, store: sa.Engine) -> str:
        """Of the residues alone, so that names, dates and the split into volumes do not count."""
        stats = [(str(volume), volume.stat()) for volume in self.volumes]
        state = [self.sequences, *((name, stat.st_size, stat.st_mtime_ns) for name, stat in stats)]
        files = hashlib.sha256(ascii(state).encode()).hexdigest()
        with database_errors(), store.connect() as connection:
            checksum: str | None = connection.scalar(
                sa.select(blast_databases.c.checksum).where(blast_databases.c.files == files)
            )
        if checksum is None:
            checksum = self._read_checksum()
            put_row(store, blast_databases, files=files, checksum=checksum)
        return checksum

    def _read_checksum(self) -> str:
        """Bundles store this, so it cannot change."""
        if self.residues > _SLOW_TO_READ:
            log.info("Reading %s once, for its checksum.", self.path.name)
        # The counts tell apart aliases that select from the same volumes.
        digest = hashlib.sha256(f"{self.sequences} {self.residues}\n".encode())
        for volume in self.volumes:
            with volume.open("rb") as stream:
                stream.seek(1)  # each volume opens with a separator of its own
                while chunk := stream.read(1 << 20):
                    digest.update(chunk)
        return digest.hexdigest()


def build_database(proteins: Iterable[tuple[str, str]], path: Path) -> BlastDatabase:
    """Index headers and sequences. An earlier database at `path` stays until the new one is complete."""
    if path.is_dir() or not re.fullmatch(r'[^\s"-][^\s"]*', path.name):
        raise UsageError(
            f"Name the database by one word, not by a folder: for example, {path.parent / 'uniref50'}."
        )
    records = (f">{header}\n{sequence}\n".encode("ascii", "replace") for header, sequence in proteins)
    # Version 5 adds only look-up by taxon, for which it reserves 300 GB of address space.
    arguments = ["-dbtype", "prot", "-blastdb_version", "4", "-title", path.name, "-out", path.name]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=path.parent) as draft:
            run_program("makeblastdb", arguments, Path(draft), stdin=records)
            for old in _files_of(path):
                old.unlink()
            for new in _files_of(Path(draft) / path.name):
                new.replace(path.with_name(new.name))
    except OSError as error:
        if error.errno is None:
            raise
        raise OutputError(f"Cannot write {path}: {error.strerror}.") from error
    return BlastDatabase.open(path)


def _files_of(path: Path) -> list[Path]:
    """Leaves out `NAME.pdb`, which version 4 never reads and which may be someone's structure."""
    belongs = re.compile(re.escape(path.name) + _FILE_ENDING)
    return [file for file in path.parent.iterdir() if belongs.fullmatch(file.name) and file.suffix != ".pdb"]


def _quoted(path: Path) -> str:
    """BLAST splits `-db` at spaces outside quotes."""
    return f'"{path}"'
