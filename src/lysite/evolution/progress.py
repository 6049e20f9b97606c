"""Tells the user how long a run of searches will take."""

import logging
import time

log = logging.getLogger(__name__)

_WORTH_A_NOTE_SECONDS = 5
_SECONDS_BETWEEN_NOTES = 60


def in_words(seconds: float) -> str:
    """
    >>> in_words(12), in_words(600), in_words(400_000)
    ('12 seconds', '10 minutes', '5 days')
    """
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"{seconds / length:,.0f} {unit}"
    return f"{seconds:.0f} seconds"


class SearchProgress:
    """An estimate at the start, and now and then a better one from the pace so far."""

    def __init__(self, proteins: int, residues: int, expected_seconds: float) -> None:
        self._proteins, self._residues = proteins, residues
        self._proteins_done = self._residues_done = 0
        self._started = self._last_note = time.monotonic()
        if expected_seconds >= _WORTH_A_NOTE_SECONDS:
            log.info(
                "PSI-BLAST has %s to search: roughly %s. Finished searches are kept for later runs.",
                "1 protein" if proteins == 1 else f"{proteins:,} proteins",
                in_words(expected_seconds),
            )

    def advance(self, residues: int) -> None:
        self._proteins_done += 1
        self._residues_done += residues
        now = time.monotonic()
        if now - self._last_note >= _SECONDS_BETWEEN_NOTES and 0 < self._residues_done < self._residues:
            self._last_note = now
            left = (now - self._started) * (self._residues / self._residues_done - 1)
            log.info(
                "Searched %d of %d proteins; about %s left.",
                self._proteins_done,
                self._proteins,
                in_words(left),
            )
