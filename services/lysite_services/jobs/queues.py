"""Jobs of like size share a queue, and the queues run side by side, so none waits for a far larger one.

The names are stored with unfinished jobs: keep every one.
"""

from math import inf

DELIVERY_QUEUE = "deliveries"

# By the most rows of a job in it. A PSI-BLAST search costs as much as millions of rows without one.
_PLAIN = {"small": 50_000, "medium": 5_000_000, "large": inf}
_SEARCHING = {"few-searches": 1_000, "many-searches": inf}
SCORING_QUEUES = (*_PLAIN, *_SEARCHING)


def queue_for(rows: int, needs_profiles: bool) -> str:
    queues = _SEARCHING if needs_profiles else _PLAIN
    return next(name for name, most_rows in queues.items() if rows <= most_rows)
