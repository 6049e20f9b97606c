"""Finished searches, kept in the database."""

import hashlib
import zlib
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
import sqlalchemy as sa

from lysite.evolution.pssm import Search
from lysite.evolution.source import Profile, SearchSetup
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.storage.database import database_errors, put_row
from lysite.storage.schema import profiles

Value = TypeVar("Value")

_KEYS_PER_QUERY = 500


def _key(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class ProfileCache:
    """The profiles of one database's content, BLAST version and flags. A damaged entry counts as missing."""

    def __init__(self, store: sa.Engine, setup: SearchSetup) -> None:
        self._store = store
        self._setup = _key("\n".join((setup.checksum, setup.blast_version, setup.flags)))

    def known(self, sequences: Collection[str]) -> Collection[str]:
        return self._read(sequences, [], lambda: True).keys()

    def profiles(self, sequences: Collection[str]) -> dict[str, Profile]:
        return self._read(sequences, [profiles.c.has_homologue, profiles.c.scores], _unpack_profile)

    def searches(self, sequences: Collection[str]) -> dict[str, Search]:
        columns = [profiles.c.has_homologue, profiles.c.scores, profiles.c.ascii_pssm]
        return self._read(sequences, columns, _unpack_search)

    def put(self, sequence: str, search: Search) -> None:
        put_row(
            self._store,
            profiles,
            setup=self._setup,
            sequence=_key(sequence),
            has_homologue=search.profile.has_homologue,
            scores=zlib.compress(search.profile.scores.tobytes()),
            ascii_pssm=zlib.compress(search.ascii_pssm),
        )

    def _read(
        self, sequences: Collection[str], columns: list[Any], unpack: Callable[..., Value]
    ) -> dict[str, Value]:
        by_key = {_key(sequence): sequence for sequence in sequences}
        keys = list(by_key)
        select = sa.select(profiles.c.sequence, *columns).where(profiles.c.setup == self._setup)
        found = {}
        with database_errors(), self._store.connect() as connection:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                wanted = profiles.c.sequence.in_(keys[start : start + _KEYS_PER_QUERY])
                for key, *values in connection.execute(select.where(wanted)):
                    with suppress(zlib.error):
                        found[by_key[key]] = unpack(*values)
        return found


def _unpack_profile(has_homologue: bool, scores: bytes) -> Profile:
    return Profile(
        np.frombuffer(zlib.decompress(scores), np.int8).reshape(-1, len(AMINO_ACIDS)), has_homologue
    )


def _unpack_search(has_homologue: bool, scores: bytes, ascii_pssm: bytes) -> Search:
    return Search(_unpack_profile(has_homologue, scores), zlib.decompress(ascii_pssm))
