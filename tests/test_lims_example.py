import subprocess
import sys

from tests.support import ROOT


def test_two_samples_of_one_name_are_refused(tmp_path):
    options = ["--server", "unused", "--species", "ecoli", "-o", tmp_path / "results"]
    command = [sys.executable, ROOT / "examples/lims.py", *options, "a/S1.fasta", "b/S1.fasta"]
    result = subprocess.run(command, capture_output=True, text=True, check=False, env={})
    assert result.returncode == 2
    assert "same name" in result.stderr
