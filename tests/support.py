"""Helpers that tests of every part share."""

import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from lysite.cli import app
from lysite.sequences.alphabet import AMINO_ACIDS

ROOT = Path(__file__).parents[1]
EXAMPLE_PROTEINS = ROOT / "examples" / "proteins.fasta"
LYSITE = [sys.executable, "-m", "lysite"]


def require_tool(name):
    """The program's path, or a skip that names it."""
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def cli(*arguments, stdin=None):
    """Run the command in this process, which is quick. The result has exit_code, stdout and stderr."""
    return CliRunner().invoke(app, [str(argument) for argument in arguments], stdin, catch_exceptions=False)


def run_lysite(*arguments, **options):
    """Run the command as a process of its own."""
    return subprocess.run([*LYSITE, *map(str, arguments)], capture_output=True, check=False, **options)


def random_protein(length, seed=0):
    return "M" + "".join(random.Random(seed).choices(AMINO_ACIDS, k=length - 1))


def wait_until(condition, what, timeout=180):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.05)
    return value
