"""Jobs, with their inputs, results, tasks and pinned bundles."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.String(32), primary_key=True),
        sa.Column("owner", sa.Text, nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("stored_bytes", sa.BigInteger, nullable=False),
        sa.Column("idempotency_key", sa.String(255)),
        sa.Column("request_hash", sa.String(64), nullable=False),
        sa.Column("sample_id", sa.String(255)),
        sa.Column("model", sa.String(64), nullable=False),
        sa.Column("version", sa.String(64), nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("finished_at", sa.Double),
        sa.Column("claim", sa.String(32)),
        sa.Column("pieces", sa.Integer, nullable=False),
        sa.Column("plan_hash", sa.String(64), nullable=False),
        *(
            sa.Column(count, sa.BigInteger, nullable=False)
            for count in ("planned", "scored", "rows", "calls", "proteins")
        ),
        sa.Column("error", sa.Text),
    )
    op.create_index("jobs_by_idempotency_key", "jobs", ["owner", "idempotency_key"], unique=True)
    op.create_index("jobs_by_age", "jobs", ["owner", "created_at"])
    op.create_index("jobs_by_sample", "jobs", ["owner", "sample_id"])
    op.create_index("jobs_by_state", "jobs", ["state"])
    op.create_index("jobs_by_end", "jobs", ["finished_at"])
    op.create_table(
        "job_documents",
        _of_job(),
        *(sa.Column(name, sa.LargeBinary, nullable=False) for name in ("request", "summary", "report")),
    )
    op.create_table(
        "job_inputs",
        _of_job(),
        sa.Column("file", sa.String(16), primary_key=True),
        sa.Column("part", sa.Integer, primary_key=True),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "job_results",
        _of_job(),
        sa.Column("frame", sa.String(16), primary_key=True),
        sa.Column("piece", sa.Integer, primary_key=True),
        sa.Column("height", sa.Integer, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "job_tasks",
        _of_job(),
        sa.Column("kind", sa.String(16), primary_key=True),
        sa.Column("target", sa.Text),
        sa.Column("queue", sa.String(32), nullable=False),
        sa.Column("state", sa.String(16), nullable=False),
        sa.Column("attempts", sa.Integer, nullable=False),
        sa.Column("due_at", sa.Double),
        sa.Column("error", sa.Text),
    )
    op.create_index("job_tasks_by_time", "job_tasks", ["due_at"])
    op.create_table(
        "job_bundles",
        sa.Column("hash", sa.String(64), primary_key=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("wanted_at", sa.Double, nullable=False),
        sa.Column("data", sa.LargeBinary, nullable=False),
    )
    op.create_table(
        "job_runners",
        sa.Column("name", sa.String(255), primary_key=True),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        # Its compression is slow, and these are compressed already or kept only briefly.
        for table in ("job_inputs", "job_results", "job_bundles"):
            op.execute(f"ALTER TABLE {table} ALTER COLUMN data SET STORAGE EXTERNAL")


def _of_job() -> sa.Column[str]:
    return sa.Column("job", sa.String(32), sa.ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)
