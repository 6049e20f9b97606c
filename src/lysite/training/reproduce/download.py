"""A paper's data files, from a local copy or by commit from GitHub. Either way their checksums must match."""

import hashlib
import logging
from pathlib import Path, PurePosixPath
from urllib.parse import quote

import httpx

from lysite.errors import InputError, UnavailableError
from lysite.files import whole_file
from lysite.training.reproduce.papers import Paper
from lysite.training.reproduce.published import Files

GITHUB_FILES = "https://raw.githubusercontent.com"
_LARGEST_FILE = 32 << 20
_TIMEOUT = 60

log = logging.getLogger(__name__)


def read_copy(paper: Paper, folder: Path) -> Files:
    """The files may lie in the folder, in a subfolder named for the recipe, or as in their repository."""
    files = {}
    for path, checksum in paper.files.items():
        name = PurePosixPath(path).name
        places = (folder / paper.recipe / name, folder / name, folder / path)
        if not (found := next((place for place in places if place.is_file()), None)):
            raise InputError(f"There is no {name} in {folder}. Leave --data out to download it.")
        files[name] = _verified(found.read_bytes(), checksum, str(found))
    return files


def download(paper: Paper, folder: Path, server: str = GITHUB_FILES) -> Files:
    """Files that are already in `folder`, and intact, are not fetched again."""
    folder.mkdir(parents=True, exist_ok=True)
    for path, checksum in paper.files.items():
        target = folder / PurePosixPath(path).name
        if target.is_file() and hashlib.sha256(target.read_bytes()).hexdigest() == checksum:
            continue
        url = f"{server}/{paper.repository}/{paper.commit}/{quote(path)}"
        log.info("Downloading %s", url)
        data = _verified(_fetch(url), checksum, url)
        with whole_file(target) as stream:
            stream.write(data)
    return read_copy(paper, folder)


def _fetch(url: str) -> bytes:
    data = bytearray()
    try:
        with httpx.stream("GET", url, timeout=_TIMEOUT, follow_redirects=True) as response:
            if not response.is_success:
                raise _failure(url, f"the server answered {response.status_code}")
            for piece in response.iter_bytes():
                data += piece
                if len(data) > _LARGEST_FILE:
                    raise _failure(url, "it is far larger than the published file")
    except httpx.HTTPError as error:
        raise _failure(url, str(error) or type(error).__name__) from error
    return bytes(data)


def _failure(url: str, reason: str) -> UnavailableError:
    return UnavailableError(f"Cannot download {url}: {reason.rstrip('.')}. Name a local copy with --data.")


def _verified(data: bytes, checksum: str, source: str) -> bytes:
    if (found := hashlib.sha256(data).hexdigest()) != checksum:
        raise InputError(
            f"{source} is not the published file: its SHA-256 starts {found[:12]}, not {checksum[:12]}."
        )
    return data
