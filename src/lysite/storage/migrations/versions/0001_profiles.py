"""Cached profiles, and checksums of BLAST databases."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "profiles",
        sa.Column("setup", sa.String(64), primary_key=True),
        sa.Column("sequence", sa.String(64), primary_key=True),
        sa.Column("has_homologue", sa.Boolean, nullable=False),
        sa.Column("scores", sa.LargeBinary, nullable=False),
        sa.Column("ascii_pssm", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "blast_databases",
        sa.Column("files", sa.String(64), primary_key=True),
        sa.Column("checksum", sa.String(64), nullable=False),
    )
