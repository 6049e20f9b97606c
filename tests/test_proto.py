import subprocess

from proto.generate import PROTO, generate
from tests.support import ROOT, require_tool


def generated(root):
    return {path.name: path.read_text() for path in (root / "lysite" / "v1").glob("*_pb2*.py*")}


def test_generated_code_is_current(tmp_path):
    generate([], tmp_path)
    fresh, committed = generated(tmp_path), generated(ROOT / "src")
    stale = [name for name in fresh | committed if fresh.get(name) != committed.get(name)]
    assert fresh
    assert not stale, "run: python proto/generate.py"


def test_buf_finds_no_fault():
    result = subprocess.run([require_tool("buf"), "lint"], cwd=PROTO, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
