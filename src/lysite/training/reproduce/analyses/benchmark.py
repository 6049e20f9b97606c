"""What the published data holds."""

import numpy as np
from scipy.stats import ttest_ind_from_stats

from lysite.arrays import Flags
from lysite.evolution.source import ProfileSource
from lysite.features.families.logo import frequency_differences
from lysite.sequences.alphabet import AMINO_ACIDS
from lysite.training.dataset import Dataset
from lysite.training.held_out import calibration_rows, natural_rows
from lysite.training.reproduce.study import Rows, Study


def data(study: Study) -> Rows:
    held_out, sample, test = study.ensemble.held_out[0], study.sample, study.test
    calibration = calibration_rows(held_out.dataset)
    yield {
        "training_sites": int(sample.modified.sum()),
        "training_others": int((~sample.modified).sum()),
        "test_sites": int(test.modified.sum()),
        "test_others": int((~test.modified).sum()),
        "training_rows_without_protein": int((~sample.whole).sum()),
        "test_rows_without_protein": int((~test.whole).sum()),
        **(_homologues(sample, study.profiles) if study.profiles else {}),
        "calibrated_on": "proteins" if natural_rows(held_out.dataset).any() else "sample",
        "calibration_lysines": int(calibration.sum()),
        "calibration_auc": held_out.metrics()["auc"],
    }


def _homologues(dataset: Dataset, source: ProfileSource) -> dict[str, int]:
    proteins = [dataset.sites.proteins[index] for index in np.unique(dataset.sites.protein[dataset.whole])]
    without = sum(not profile.has_homologue for profile in source.profiles(proteins))
    return {"training_proteins": len(proteins), "proteins_without_homologue": without}


def logos(study: Study) -> Rows:
    sites, modified = study.sample.sites.with_width(study.ensemble.recipe.width), study.sample.modified
    flanks, half = sites.flanks, sites.width // 2
    differences = frequency_differences(flanks, modified)
    for place, offset in enumerate([*range(-half, 0), *range(1, half + 1)]):
        for code, residue in enumerate(AMINO_ACIDS):
            present = flanks[:, place] == code
            p_value = _t_test(present[modified], present[~modified])
            yield {"offset": offset, "residue": residue, "difference": differences[place, code], "p": p_value}


def _t_test(first: Flags, second: Flags) -> float:
    """From the means and deviations, which a residue that one class lacks does not upset."""
    if not first.std() + second.std():
        return float(first[0] == second[0])
    summaries = [(part.mean(), part.std(ddof=1), len(part)) for part in (first, second)]
    return float(ttest_ind_from_stats(*summaries[0], *summaries[1]).pvalue)
