"""Folders of ASCII PSSM files: reading ready-made ones, and writing them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
import numpy as np
from xopen import xopen

from lysite.errors import InputError, SetupError, UsageError
from lysite.evolution.pssm import (
    NO_HOMOLOGUE_TITLE,
    Search,
    is_pssm,
    parse_pssm,
    pssm_sequence,
    without_homologue,
)
from lysite.evolution.source import Profile, SearchSetup, describe_protein
from lysite.files import whole_file
from lysite.sequences.alphabet import to_codes

ORIGIN_FILE = "lysite-profiles.json"
_FORMAT = 1
_HEAD_BYTES = 4096
_LARGEST_FILE = 1 << 26  # over three times that of a protein of 100,000 residues


class Origin(msgspec.Struct):
    """What `lysite profile` leaves beside its files."""

    format: int
    setup: SearchSetup
    no_homologue: list[str]  # file names


class ProfileFolder:
    """Files are matched to proteins by the sequence that they spell, whatever their names."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise SetupError(f"There is no folder of profiles at {folder}. `lysite profile` makes one.")
        origin = _read_origin(folder)
        self.setup = origin.setup if origin else None
        self._files: dict[bytes, list[Path]] = defaultdict(list)
        for path, data in _pssm_files(folder):
            self._files[_key(pssm_sequence(data))].append(path)
        if not self._files:
            raise SetupError(f"There are no ASCII PSSM files in {folder}. `lysite profile` makes them.")

    def profiles(self, sequences: Sequence[str]) -> list[Profile]:
        return [self._profile(sequence) for sequence in sequences]

    def count_new_searches(self, sequences: Sequence[str]) -> int:
        return 0

    def _profile(self, sequence: str) -> Profile:
        paths = self._files.get(_key(sequence))
        if not paths:
            raise InputError(self._explain_absence(sequence))
        first, *others = (self._load(path, sequence) for path in paths)
        for path, other in zip(paths[1:], others, strict=True):
            if not np.array_equal(first.scores, other.scores):
                raise InputError(
                    f"{paths[0].name} and {path.name} are different profiles of one protein; keep one."
                )
        return first

    def _load(self, path: Path, sequence: str) -> Profile:
        data = _read_pssm(path) or b""
        found = parse_pssm(data, path.name)
        if _key(found.sequence) != _key(sequence):
            raise InputError(f"{path.name} has changed since the folder of profiles was opened.")
        # Without the search's hits, only the matrix can say that there were none.
        if NO_HOMOLOGUE_TITLE.encode() in data or (self.setup is None and found.is_blosum62):
            return without_homologue(sequence).profile
        scores = np.zeros((len(sequence), found.scores.shape[1]), np.int8)
        scores[: len(found.scores)] = found.scores[: len(sequence)]  # a final `*` has a row of its own
        return Profile(scores, has_homologue=True)

    def _explain_absence(self, sequence: str) -> str:
        key, protein = _key(sequence), describe_protein(sequence)
        if start := max(filter(key.startswith, self._files), key=len, default=None):
            name = self._files[start][0].name
            return f"No profile spells {protein}. {name} does, but is cut short at row {len(start)}."
        return f"No profile spells {protein}. Add its file to the folder, or search with --database."


class FolderWriter:
    """Adds to a folder, so long as everything in it comes from one database."""

    def __init__(self, folder: Path, setup: SearchSetup) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        origin = _read_origin(folder)
        if (origin is None or origin.setup.checksum != setup.checksum) and any(_pssm_files(folder)):
            raise UsageError(
                f"{folder} holds profiles from another or an unknown database; choose a new folder."
            )
        self._folder = folder
        self._setup = setup
        self._no_homologue = set(origin.no_homologue if origin else ())
        self.save_origin()

    def write(self, file_name: str, search: Search) -> None:
        file_name = self._free_name(file_name, _key(pssm_sequence(search.ascii_pssm)))
        with whole_file(self._folder / file_name) as stream:
            stream.write(search.ascii_pssm)
        if search.profile.has_homologue:
            self._no_homologue.discard(file_name)
        else:
            self._no_homologue.add(file_name)

    def save_origin(self) -> None:
        origin = Origin(_FORMAT, self._setup, sorted(self._no_homologue))
        with whole_file(self._folder / ORIGIN_FILE) as stream:
            stream.write(msgspec.json.format(msgspec.json.encode(origin)) + b"\n")

    def _free_name(self, file_name: str, key: bytes) -> str:
        """An earlier run may have given the name to another protein."""
        path, number = self._folder / file_name, 1
        stem = path.stem
        while path.is_file() and (data := _read_pssm(path)) and _key(pssm_sequence(data)) != key:
            number += 1
            path = path.with_stem(f"{stem}~{number}")
        return path.name


def file_names(names: Iterable[str]) -> Iterator[str]:
    """A safe file name for each protein, distinct even where case does not count.

    >>> list(file_names(["sp|P0A6F5|CH60", "../x", "a", "A"]))
    ['sp_P0A6F5_CH60.pssm', '_x.pssm', 'a.pssm', 'A~2.pssm']
    """
    uses: dict[str, int] = defaultdict(int)
    for name in names:
        stem = re.sub(r"[^A-Za-z0-9._-]", "_", name).lstrip(".-")[:100] or "protein"
        uses[stem.lower()] += 1
        yield f"{stem}.pssm" if uses[stem.lower()] == 1 else f"{stem}~{uses[stem.lower()]}.pssm"


def _key(sequence: str) -> bytes:
    """psiblast respells some rare residues, so all unknown ones count as the same."""
    return to_codes(sequence.rstrip("*")).tobytes()


def _read_origin(folder: Path) -> Origin | None:
    path = folder / ORIGIN_FILE
    if not path.exists():
        return None
    try:
        origin = msgspec.json.decode(path.read_bytes(), type=Origin)
    except msgspec.DecodeError as error:
        raise SetupError(f"{path} is damaged, or from a later release: {error}.") from error
    if origin.format > _FORMAT:
        raise SetupError(f"{path} has format {origin.format}; upgrade lysite to read it.")
    return origin


def _pssm_files(folder: Path) -> Iterator[tuple[Path, bytes]]:
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not path.name.startswith(".") and (data := _read_pssm(path)):
            yield path, data


def _read_pssm(path: Path) -> bytes | None:
    """None for any other kind of file."""
    try:
        with xopen(path, "rb", threads=0) as stream:
            head: bytes = stream.read(_HEAD_BYTES)
            if not is_pssm(head.replace(b"\r", b"\n")):
                return None
            return (head + stream.read(_LARGEST_FILE)).replace(b"\r", b"\n")
    except Exception as error:  # each decompressor has an error class of its own
        raise InputError(f"Cannot read {path.name}: {getattr(error, 'strerror', None) or error}.") from error
