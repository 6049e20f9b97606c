"""The tables as they are today. Every change to them needs a migration."""

from sqlalchemy import Boolean, Column, LargeBinary, MetaData, String, Table

metadata = MetaData()

profiles = Table(
    "profiles",
    metadata,
    Column("setup", String(64), primary_key=True),  # SHA-256 of database checksum, BLAST version and flags
    Column("sequence", String(64), primary_key=True),  # its SHA-256
    Column("has_homologue", Boolean, nullable=False),
    Column("scores", LargeBinary, nullable=False),  # zlib of residues by 20 signed bytes
    Column("ascii_pssm", LargeBinary, nullable=False),  # zlib of the file
)

# Reading UniRef50 through takes minutes, so its checksum is kept for as long as its files are unchanged.
blast_databases = Table(
    "blast_databases",
    metadata,
    Column("files", String(64), primary_key=True),  # SHA-256 of their paths, sizes and times
    Column("checksum", String(64), nullable=False),
)
