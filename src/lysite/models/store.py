"""Finds models by name or content hash: those built in, and those in the user's model folder."""

import logging
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path

import platformdirs

from lysite.errors import BundleError, NotFoundError, UsageError
from lysite.models.bundle import SUFFIX, Bundle
from lysite.models.model import Model

BUILT_IN = Path(__file__).parent / "builtin"
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}")
HASH = re.compile(r"[0-9a-f]{64}")

log = logging.getLogger(__name__)


def default_model_dir() -> Path:
    return Path(os.environ.get("LYSITE_MODEL_DIR") or platformdirs.user_data_path("lysite") / "models")


class ModelStore:
    """A model that was loaded stays available by its hash, even after its file is replaced.

    `fetch` is asked for a hash that is in neither folder.
    """

    def __init__(
        self, folder: Path | None = None, fetch: Callable[[str], Bundle | None] | None = None
    ) -> None:
        self.folder = folder or default_model_dir()
        self._fetch = fetch
        self._by_file: dict[tuple[Path, int, int], Model] = {}
        self._by_hash: dict[str, Model] = {}
        self._lock = threading.Lock()

    def paths(self) -> dict[str, Path]:
        """Bundle files by name. A built-in name always means the built-in model."""
        files = [*self.folder.glob(f"*{SUFFIX}"), *BUILT_IN.glob(f"*{SUFFIX}")]
        return dict(sorted({path.stem: path for path in files if NAME.fullmatch(path.stem)}.items()))

    def models(self) -> list[Model]:
        """Every installed model. One damaged file does not hide the others."""
        found = []
        for path in self.paths().values():
            try:
                found.append(self.open(path))
            except (BundleError, NotFoundError) as error:
                log.warning("%s", error)
        return found

    def get(self, reference: str) -> Model:
        """By name or full hash, never by path, so a remote caller's text is safe here."""
        if reference in self._by_hash:
            return self._by_hash[reference]
        paths = self.paths()
        if reference in paths:
            return self.open(paths[reference])
        if HASH.fullmatch(reference):
            for model in self.models():
                if model.bundle.hash == reference:
                    return model
            if self._fetch and (bundle := self._fetch(reference)):
                return self.add(bundle)
        raise NotFoundError(f"There is no model {reference[:100]!r}. Choose from: {', '.join(paths)}.")

    def resolve(self, name_or_path: str | Path) -> Model:
        """As `get`, but a local caller may also name a bundle file."""
        reference, path = str(name_or_path), Path(name_or_path)
        may_be_file = path.suffix == SUFFIX or path.name != reference or path.exists()
        if may_be_file and reference not in self.paths():
            return self.open(path)
        return self.get(reference)

    def open(self, path: Path) -> Model:
        try:
            status = path.stat()
        except OSError as error:
            raise NotFoundError(f"Cannot read the bundle {path}: {error.strerror}.") from error
        version = (path, status.st_mtime_ns, status.st_size)
        with self._lock:
            if version not in self._by_file:
                self._by_file[version] = self.add(Bundle.open(path))
            return self._by_file[version]

    def add(self, bundle: Bundle) -> Model:
        """Make a bundle in memory available by its hash."""
        model = Model(bundle)
        self._by_hash.setdefault(bundle.hash, model)
        return model

    def install(self, bundle: Bundle, name: str, replace: bool = False) -> Path:
        """Copy a bundle into the model folder."""
        path = self.place_for(name, replace, bundle)
        Model(bundle)  # refuses a bundle that this release cannot use
        self.folder.mkdir(parents=True, exist_ok=True)
        bundle.save(path)
        return path

    def place_for(self, name: str, replace: bool, bundle: Bundle | None = None) -> Path:
        """Where a model of this name would be installed, if it may be."""
        path = self.folder / f"{name}{SUFFIX}"
        if not NAME.fullmatch(name):
            raise UsageError(f"{name!r} cannot name a model: use letters, digits, '.', '_' and '-'.")
        if (BUILT_IN / path.name).exists():
            raise UsageError(f"{name!r} is the name of a built-in model: choose another.")
        if path.exists() and not replace and (bundle is None or path.read_bytes() != bundle.data):
            raise UsageError(f"Another model is installed as {name!r}: choose a new name, or add --replace.")
        return path
