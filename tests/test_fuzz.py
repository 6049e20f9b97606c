"""Keeps the fuzzer's targets in working order. Fuzzing itself is `make fuzz`."""

import importlib
import pkgutil
from contextlib import suppress

import pytest

from fuzz import targets
from lysite.errors import LysiteError


@pytest.mark.parametrize("name", [module.name for module in pkgutil.iter_modules(targets.__path__)])
def test_a_target_gets_to_the_end_of_some_seeds(name):
    target = importlib.import_module(f"fuzz.targets.{name}")
    accepted = 0
    for seed in target.seeds():
        with suppress(LysiteError):
            target.check(seed)
            accepted += 1
    assert accepted
