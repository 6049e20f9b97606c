import gzip
import os
from pathlib import Path

import pytest

from lysite.evolution.blast_database import build_database
from lysite.storage.database import open_database
from tests.evolution.stand_in import StandIn
from tests.support import require_tool

UNIPROT = Path("/usr/share/doc/mmseqs2/example-data/DB.fasta.gz")


@pytest.fixture(scope="session")
def short_proteins():
    """The UniProt entries of 60 to 130 residues, which are quick to search."""
    if not UNIPROT.exists():
        pytest.skip("Debian's mmseqs2-examples is not installed")
    sequences = gzip.decompress(UNIPROT.read_bytes()).decode().splitlines()[1::2]
    return list(dict.fromkeys(sequence for sequence in sequences if 60 <= len(sequence) <= 130))


@pytest.fixture(scope="session")
def database(short_proteins, tmp_path_factory):
    """All of them but the first 40, in a folder whose name BLAST would split."""
    require_tool("psiblast")
    named = [(f"p{number}", sequence) for number, sequence in enumerate(short_proteins[40:])]
    return build_database(named, tmp_path_factory.mktemp("my databases") / "short").path


@pytest.fixture
def store(tmp_path, monkeypatch):
    """An empty cache, which the command line uses too."""
    monkeypatch.setenv("LYSITE_DATABASE_URL", f"sqlite:///{tmp_path}/cache.db")
    engine = open_database(os.environ["LYSITE_DATABASE_URL"])
    yield engine
    engine.dispose()


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    program = StandIn(tmp_path / "bin", require_tool("psiblast"))
    monkeypatch.setenv("PATH", str(program.folder), prepend=os.pathsep)
    return program
