"""The two figures that every speed target is a ratio of, measured on one thread.

Y: windows a second at which iFeatureOmegaCLI computes eleven encodings.
F: seconds that a 1,000-tree scikit-learn forest takes to score 25 ready rows.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from benchmarks.harness import seconds
from benchmarks.records import read_records
from lysite.sequences.alphabet import PAD
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch

REFERENCES = Path(__file__).parents[1] / ".tools" / "references"
WINDOWS = 1000


def sample_windows(fasta: Path) -> list[str]:
    sequences = [record.sequence for record in read_records(fasta)]
    sites = SiteBatch.lysines(Proteins.pack(sequences))
    unpadded = sites.window_letters[(sites.windows != PAD).all(axis=1)]
    return [
        row.tobytes().decode() for row in np.random.default_rng(0).choice(unpadded, WINDOWS, replace=False)
    ]


def toolkit_rate(proteins: Path, scratch: Path) -> float:
    sys.path.append(str(REFERENCES))
    import iFeatureOmegaCLI

    windows = scratch / "yardstick.fasta"
    windows.write_text(
        "".join(f">{number}\n{window}\n" for number, window in enumerate(sample_windows(proteins)))
    )
    scale_lines = (REFERENCES / "iFeatureOmegaCLI" / "data" / "AAindex.txt").read_text().splitlines()[1:26]
    descriptors = [
        ("AAIndex", {"aaindex": ";".join(line[:10] for line in scale_lines)}),
        ("QSOrder", {"nlag": 12, "weight": 0.1}),
        ("CKSAAGP type 1", {"kspace": 5}),
        *((f"{name} type 1", {}) for name in ("DPC", "GDPC", "GTPC")),
        *((name, {}) for name in ("AAC", "binary", "BLOSUM62", "CTriad", "ZScale")),
    ]
    times = []
    for name, parameters in descriptors:
        toolkit = iFeatureOmegaCLI.iProtein(str(windows))
        toolkit._iProtein__default_para_dict = {name: parameters}  # its only way to take parameters from code
        with warnings.catch_warnings(action="ignore"):
            times.append(min(seconds(partial(toolkit.get_descriptor, name), runs=1) for _ in range(2)))
        if len(toolkit.encodings) != WINDOWS:
            raise RuntimeError(f"iFeatureOmegaCLI did not compute {name}")
    return WINDOWS / sum(times)


def forest_time() -> float:
    generator = np.random.default_rng(0)
    features = generator.random((2000, 100), np.float32)
    labels = generator.normal(features[:, :20].sum(axis=1)) > 10
    forest = (
        RandomForestClassifier(1000, random_state=0, n_jobs=-1).fit(features, labels).set_params(n_jobs=None)
    )
    return min(seconds(partial(forest.predict_proba, features[:25]), runs=1) for _ in range(5))
