"""The tables as they are today. Every change to them needs a migration."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
)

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


def _of_job() -> Column[str]:
    return Column("job", String(32), ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


# Times are seconds since 1970.
jobs = Table(
    "jobs",
    metadata,
    Column("id", String(32), primary_key=True),
    Column("owner", Text, nullable=False),  # the API key's name; empty on a server without keys
    Column("state", String(16), nullable=False),
    Column("stored_bytes", BigInteger, nullable=False),  # an estimate, until the job has finished
    Column("idempotency_key", String(255)),
    Column("request_hash", String(64), nullable=False),
    Column("sample_id", String(255)),
    Column("model", String(64), nullable=False),
    Column("version", String(64), nullable=False),
    Column("created_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("claim", String(32)),  # names the one run that may add results
    Column("pieces", Integer, nullable=False),
    Column("plan_hash", String(64), nullable=False),  # of the pieces stored so far
    Column("planned", BigInteger, nullable=False),
    Column("scored", BigInteger, nullable=False),
    Column("rows", BigInteger, nullable=False),
    Column("calls", BigInteger, nullable=False),
    Column("proteins", BigInteger, nullable=False),
    Column("error", Text),
    Index("jobs_by_idempotency_key", "owner", "idempotency_key", unique=True),
    Index("jobs_by_age", "owner", "created_at"),
    Index("jobs_by_sample", "owner", "sample_id"),
    Index("jobs_by_state", "state"),
    Index("jobs_by_end", "finished_at"),
)

# JSON, apart from `jobs`, whose rows are rewritten with every piece.
job_documents = Table(
    "job_documents",
    metadata,
    _of_job(),
    Column("request", LargeBinary, nullable=False),
    Column("summary", LargeBinary, nullable=False),  # the report, with only its first problems
    Column("report", LargeBinary, nullable=False),
)

job_inputs = Table(
    "job_inputs",
    metadata,
    _of_job(),
    Column("file", String(16), primary_key=True),  # input or proteins
    Column("part", Integer, primary_key=True),
    Column("data", LargeBinary, nullable=False),  # as it was sent
)

job_results = Table(
    "job_results",
    metadata,
    _of_job(),
    Column("frame", String(16), primary_key=True),  # a field of Chunk
    Column("piece", Integer, primary_key=True),
    Column("height", Integer, nullable=False),
    Column("data", LargeBinary, nullable=False),  # Parquet
)

# What is still owed for a job, written in the transaction that incurs it.
job_tasks = Table(
    "job_tasks",
    metadata,
    _of_job(),
    Column("kind", String(16), primary_key=True),  # score, webhook or email
    Column("target", Text),  # the URL or address
    Column("queue", String(32), nullable=False),
    Column("state", String(16), nullable=False),  # pending, delivered or failed
    Column("attempts", Integer, nullable=False),
    Column("due_at", Double),  # null before its time, and once settled
    Column("error", Text),
    Index("job_tasks_by_time", "due_at"),
)

job_bundles = Table(
    "job_bundles",
    metadata,
    Column("hash", String(64), primary_key=True),
    Column("name", Text, nullable=False),
    Column("wanted_at", Double, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

job_runners = Table(
    "job_runners",
    metadata,
    Column("name", String(255), primary_key=True),
    Column("seen_at", Double, nullable=False),
)
