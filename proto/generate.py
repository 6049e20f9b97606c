"""`python proto/generate.py [NAME ...]`: turns proto/lysite/v1/NAME.proto into modules of `lysite.v1`."""

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

PROTO = Path(__file__).resolve().parent
SOURCES = PROTO / "lysite" / "v1"


def generate(names: Sequence[str], root: Path) -> None:
    """Write under `root`; with no names, for every file."""
    files = [SOURCES / f"{Path(name).stem}.proto" for name in names] or sorted(SOURCES.glob("*.proto"))
    with_services = [file for file in files if "\nservice " in file.read_text()]
    # protoc looks for mypy-protobuf's plugins on PATH.
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")])
    for outputs, inputs in ((("python", "mypy"), files), (("grpc_python", "mypy_grpc"), with_services)):
        if inputs:
            flags = [f"--{output}_out={'quiet:' * output.startswith('mypy')}{root}" for output in outputs]
            command = [sys.executable, "-m", "grpc_tools.protoc", f"-I{PROTO}", *flags, *map(str, inputs)]
            subprocess.run(command, check=True, env=os.environ | {"PATH": path})


if __name__ == "__main__":
    generate(sys.argv[1:], PROTO.parent / "src")
