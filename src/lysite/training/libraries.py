"""Imports the modules that load a training library's native code."""

import importlib
import re
from types import ModuleType

from lysite.errors import SetupError


def import_library(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except (OSError, ValueError) as error:  # LightGBM raises the first, and XGBoost the second
        if not re.search(r"libg?omp[.-]", str(error)):
            raise
        raise SetupError(
            "Training needs the OpenMP runtime. Install it with `apt install libgomp1`, "
            "`dnf install libgomp` or `brew install libomp`."
        ) from error
