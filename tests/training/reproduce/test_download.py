import hashlib
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from lysite.errors import InputError, UnavailableError
from lysite.training.reproduce import download as downloading
from lysite.training.reproduce.download import download, read_copy
from lysite.training.reproduce.papers import STALLION

CONTENT = b"the published rows"
PAPER = replace(STALLION, files={"Some data/rows 1.txt": hashlib.sha256(CONTENT).hexdigest()})


@pytest.fixture
def server():
    state = SimpleNamespace(status=200, body=CONTENT, length=None, paths=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            state.paths.append(self.path)
            self.send_response(state.status)
            self.send_header("Content-Length", state.length or len(state.body))
            self.end_headers()
            self.wfile.write(state.body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{running.server_port}"
        yield state
        running.shutdown()


def test_files_are_fetched_by_commit_once_and_again_if_damaged(server, tmp_path):
    for _ in range(2):
        assert download(PAPER, tmp_path, server.url) == {"rows 1.txt": CONTENT}
    assert server.paths == [f"/cgdhuo/ProAcePred-1.0/{PAPER.commit}/Some%20data/rows%201.txt"]
    (tmp_path / "rows 1.txt").write_bytes(b"edited")
    assert download(PAPER, tmp_path, server.url) == {"rows 1.txt": CONTENT}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"body": b"other rows"}, InputError, "is not the published file"),
        ({"status": 404}, UnavailableError, "answered 404. Name a local copy with --data"),
        ({"length": 500}, UnavailableError, "Cannot download"),
        ({"body": b"x" * 1001}, UnavailableError, "far larger"),
    ],
)
def test_a_bad_reply_is_one_clear_error_and_leaves_no_file(
    server, tmp_path, monkeypatch, change, error, message
):
    monkeypatch.setattr(downloading, "_LARGEST_FILE", 1000)
    vars(server).update(change)
    with pytest.raises(error, match=message):
        download(PAPER, tmp_path, server.url)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("subfolder", [".", "stallion", "Some data"])
def test_a_local_copy_is_found_and_checked(tmp_path, subfolder):
    with pytest.raises(InputError, match=r"There is no rows 1\.txt"):
        read_copy(PAPER, tmp_path)
    path = tmp_path / subfolder / "rows 1.txt"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(CONTENT)
    assert read_copy(PAPER, tmp_path) == {"rows 1.txt": CONTENT}
    path.write_bytes(CONTENT + b"\n")
    with pytest.raises(InputError, match="is not the published file"):
        read_copy(PAPER, tmp_path)
