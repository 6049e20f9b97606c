import shutil
from pathlib import Path

import msgspec
import pytest

from lysite.evolution.cache import ProfileCache
from lysite.evolution.pssm import parse_pssm, without_homologue
from lysite.evolution.source import SearchSetup
from lysite.storage.database import open_database
from lysite.storage.schema import profiles

SETUP = SearchSetup("example", "0" * 64, 1, "2.12.0+", "-num_iterations 2")


def test_a_cache_from_the_first_release_still_opens(tmp_path):
    """Never write this file afresh: users hold ones like it."""
    copy = shutil.copy(Path(__file__).with_name("cache-0001.sqlite"), tmp_path)
    related, alone = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG", "MKW"
    found = ProfileCache(open_database(f"sqlite:///{copy}"), SETUP).searches([related, alone, "MKA"])
    assert {sequence: search.profile.has_homologue for sequence, search in found.items()} == {
        related: True,
        alone: False,
    }
    assert found[alone].profile.scores[2, 18] == 11
    assert (
        found[related].profile.scores.tolist() == parse_pssm(found[related].ascii_pssm, "it").scores.tolist()
    )


@pytest.mark.parametrize("field", ["database", "checksum", "blast_version", "flags"])
def test_all_but_the_databases_name_are_in_the_key(store, field):
    ProfileCache(store, SETUP).put("MK", without_homologue("MK"))
    other = ProfileCache(store, msgspec.structs.replace(SETUP, **{field: "other"}))
    assert bool(other.known(["MK"])) == (field == "database")


def test_a_damaged_entry_is_missing_until_replaced(store):
    cache = ProfileCache(store, SETUP)
    asked = [*("M" * length for length in range(1, 1200)), "MK"]
    cache.put("MK", without_homologue("MK"))
    with store.begin() as connection:
        connection.execute(profiles.update().values(scores=b"damaged"))
    assert cache.profiles(asked) == {}
    cache.put("MK", without_homologue("MK"))
    assert list(cache.profiles(asked)) == ["MK"]
