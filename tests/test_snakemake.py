import os
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl

from tests.support import ROOT, require_tool


def test_the_example_workflow_runs_past_a_skipped_row(tmp_path):
    examples = shutil.copytree(ROOT / "examples", tmp_path / "examples")
    with (examples / "sites.csv").open("a") as table:
        table.write("P07018,K85,not a lysine\n")
    result = subprocess.run(
        [require_tool("snakemake"), "--snakefile", "examples/snakemake/Snakefile", "--cores", "2"],
        cwd=tmp_path,
        env=os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr[-3000:]
    scored = pl.read_csv(tmp_path / "results" / "fragpipe.tsv", separator="\t", infer_schema=False)
    assert scored["position"].to_list() == ["84", "119;123", None, "65"]
    assert "T at 85, not K" in (tmp_path / "logs" / "shortlist.log").read_text()
    assert (tmp_path / "results" / "proteins.peff").read_text().count("\n>sp:") == 5
