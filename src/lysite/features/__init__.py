"""Encodings of sites. Importing a family's module registers its encodings."""

import importlib
import pkgutil

from lysite.features import families

for _family in pkgutil.iter_modules(families.__path__):
    importlib.import_module(f"{families.__name__}.{_family.name}")
