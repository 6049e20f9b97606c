"""Turns the options `--database` and `--profiles` into a source of profiles."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from lysite.errors import UsageError
from lysite.evolution.source import ProfileSource

if TYPE_CHECKING:
    from sqlalchemy import Engine

    from lysite.evolution.searched import SearchedProfiles

DEFAULT_TIMEOUT = 4 * 3600.0  # a long protein against UniRef50 takes hours


def open_profiles(
    database: Path | None,
    profiles: Path | None,
    threads: int,
    *,
    cache: "Engine | None" = None,
    max_queued: int | None = None,
    timeout: float | None = None,
) -> ProfileSource | None:
    """None if neither is given. Imports wait until here, so that models without profiles start fast."""
    if profiles:  # first, since the database may only be the default from LYSITE_DATABASE
        from lysite.evolution.folder import ProfileFolder

        return ProfileFolder(profiles)
    if database:
        return open_searches(database, threads, cache=cache, max_queued=max_queued, timeout=timeout)
    return None


def open_searches(
    database: Path,
    threads: int,
    *,
    cache: "Engine | None" = None,
    max_queued: int | None = None,
    timeout: float | None = None,
) -> "SearchedProfiles":
    """Callers wait their turn unless `max_queued` is set. The cache is the user's own by default."""
    from lysite.evolution.blast_database import BlastDatabase
    from lysite.evolution.programs import find_program
    from lysite.evolution.searched import SearchedProfiles
    from lysite.storage.database import default_url, open_database

    find_program("psiblast")
    timeout = timeout or _default_timeout()
    found = BlastDatabase.open(database)
    return SearchedProfiles(found, cache or open_database(default_url()), threads, max_queued, timeout)


def _default_timeout() -> float:
    try:
        seconds = float(os.environ.get("LYSITE_SEARCH_TIMEOUT") or DEFAULT_TIMEOUT)
    except ValueError:
        seconds = 0
    if not seconds > 0:
        raise UsageError("LYSITE_SEARCH_TIMEOUT must be a number of seconds above 0.")
    return seconds
