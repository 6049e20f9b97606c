"""`python run_toolkits.py FOLDER`: what other toolkits make of FOLDER/windows.fasta and FOLDER/window.pssm.

It runs as a process of its own, so that their packages stay out of the other tests.
"""

import json
import sys
from pathlib import Path

if __name__ == "__main__":
    import iFeatureOmegaCLI
    from pssmpro import features as pssmpro

    folder = Path(sys.argv[1])
    results = {}
    for name, (descriptor, settings) in json.loads((folder / "requests.json").read_text()).items():
        toolkit = iFeatureOmegaCLI.iProtein(str(folder / "windows.fasta"))
        toolkit._iProtein__default_para_dict = {descriptor: settings}
        toolkit.get_descriptor(descriptor)
        results[name] = toolkit.encodings.to_numpy().tolist()

    matrix = pssmpro.read_pssm_matrix(folder / "window.pssm")
    results["PSSM"] = (pssmpro.pssm_composition(matrix) * len(matrix)).tolist()  # it takes the mean
    results["S-FPSSM"] = pssmpro.s_fpssm(matrix).tolist()
    (folder / "results.json").write_text(json.dumps(results))
