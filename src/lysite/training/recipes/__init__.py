"""Recipes. Each module holds one, in `SEARCHES`: a variant for each depth of search."""

import importlib

from lysite.errors import UsageError
from lysite.training.recipes.types import Recipe

RECIPE_NAMES = ("default", "stallion", "kmal-sp")


def find_recipe(name: str, search: str = "quick") -> Recipe:
    if name not in RECIPE_NAMES:
        raise UsageError(f"There is no recipe {name!r}. Choose from: {', '.join(RECIPE_NAMES)}.")
    searches: dict[str, Recipe] = importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SEARCHES
    if search not in searches:
        raise UsageError(f"The recipe {name} has no search {search!r}. Choose from: {', '.join(searches)}.")
    return searches[search]
