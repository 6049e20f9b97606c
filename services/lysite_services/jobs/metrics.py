"""Metrics of jobs. The gauges describe the whole database, so every replica reports the same values."""

from prometheus_client import Counter, Gauge, Histogram

JOBS = Gauge("lysite_jobs", "Jobs in the database.", ["state"])
OLDEST_QUEUED = Gauge("lysite_jobs_oldest_queued_seconds", "Age of the oldest job that has not started.")
WAITING = Gauge("lysite_jobs_waiting", "Jobs held up by a stage or a disk that failed.")
STORED = Gauge("lysite_jobs_stored_bytes", "Bytes that count towards the keys' quotas.")

FINISHED = Counter("lysite_jobs_finished", "Jobs that this process ran to their end.", ["state"])
DURATION = Histogram(
    "lysite_job_duration_seconds",
    "From submission to success.",
    buckets=(0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200, 86_400),
)
ROWS = Counter("lysite_job_rows", "Rows scored and stored.")
RETRIES = Counter("lysite_job_retries", "Times that a job was put off after a passing failure.")
ADOPTED = Counter("lysite_jobs_adopted", "Workflows taken over from a replica that fell silent.")
DELIVERIES = Counter("lysite_job_deliveries", "Attempts at a webhook or a mail.", ["channel", "outcome"])

# A series that first appears at 1 would hide its first event from rate().
for state in ("succeeded", "failed"):
    FINISHED.labels(state)
for channel in ("webhook", "email"):
    for outcome in ("delivered", "retried", "failed"):
        DELIVERIES.labels(channel, outcome)
