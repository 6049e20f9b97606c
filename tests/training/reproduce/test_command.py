import hashlib
import re
from dataclasses import replace

import polars as pl
import pytest

from lysite.models.bundle import Bundle
from lysite.training.recipes import kmal_sp, stallion
from lysite.training.reproduce import context
from lysite.training.reproduce.leak import LEAK_EVERYWHERE, LEAK_FREE, LEAK_IN_TRAINING
from lysite.training.reproduce.papers import KMAL_SP, PAPERS, STALLION, TEST
from tests.support import cli
from tests.training import tiny


def read_table(folder, name):
    return pl.read_csv(folder / "tables" / f"{name}.tsv", separator="\t")


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    """kmal-sp, reproduced on windows whose labels mean nothing."""
    folder, dataset = tmp_path_factory.mktemp("noise"), tiny.motif_dataset(count=24)
    windows, positions = dataset.as_windows(25), dataset.sites.position + 1
    records = [
        f">{windows.names[row]}_{positions[row]}_{'pn'[row % 2]}\n{window.replace('_', 'O')}\n"
        for row, window in enumerate(windows.sites.proteins.sequences())
    ]
    lost = f">LOST_13_p\n{'A' * 12}K{'C' * 12}\n"
    files = {
        "ecoli_train.fasta": "".join([*records[:-160], lost]),
        "ecoli_test.fasta": "".join(records[-160:]),
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    proteins = tiny.made_up_proteins(24)
    (folder / "proteins.fasta").write_text(
        "".join(f">{name}\n{letters}\n" for name, letters in proteins.items())
    )
    (folder / "folds.tsv").write_text(
        "protein\tfold\n" + "".join(f"{p}\t{int(p[1:]) % 3}\n" for p in proteins)
    )

    checksums = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(PAPERS, "kmal-sp", replace(KMAL_SP, files=checksums))
        patch.setitem(kmal_sp.SEARCHES, "quick", tiny.shrunk_recipe("kmal-sp", sizes=(20, 60), trees=4))
        patch.setattr(context, "open_profiles", lambda *arguments: tiny.BlosumProfiles())
        inputs = ("--data", folder, "--proteins", folder / "proteins.fasta", "--folds", folder / "folds.tsv")
        result = cli("reproduce", "kmal-sp", *inputs, "--species", "E. coli", "-o", folder / "out")
    assert result.exit_code == 0, result.stderr
    return folder / "out"


def test_only_the_leak_scores_well_on_noise(noise):
    leak = read_table(noise, "knn_leak")
    on_test = dict(leak.filter(evaluation=TEST)["neighbours", "value"].iter_rows())
    assert on_test[LEAK_EVERYWHERE] > 0.8
    assert max(on_test[LEAK_FREE], on_test[LEAK_IN_TRAINING]) < 0.65
    assert leak.filter(pl.col("evaluation") != TEST, neighbours=LEAK_IN_TRAINING)["value"].item() > 0.8
    ensemble = read_table(noise, "models").filter(model="ensemble", metric="auc", evaluation=TEST)
    assert ensemble["value"].item() == pytest.approx(0.5, abs=0.15)
    assert ensemble["published"].item() == 0.930


def test_rows_without_a_protein_are_counted_and_listed(noise):
    assert read_table(noise, "data")["training_rows_without_protein"].item() == 1
    assert read_table(noise, "unmatched")["protein"].item() == "LOST"


def test_the_report_is_one_file_and_can_be_made_again_from_the_tables(noise):
    page = (noise / "report.html").read_text()
    assert len(re.findall(r'<img src="data:image/svg\+xml;base64,', page)) == 7
    assert not re.findall(r'(?:src|href)="(?!data:|#)', page)
    assert "are not results" in page
    assert Bundle.open(noise / "kmal-sp.lysite").hash in page
    (noise / "report.html").unlink()
    assert cli("reproduce", "kmal-sp", "--report-only", "-o", noise).exit_code == 0
    assert (noise / "report.html").read_text() == page


def test_stallion_from_the_published_windows_alone(data_dir, tmp_path, monkeypatch):
    recipe = tiny.shrunk_recipe("stallion", trees=3)
    small = replace(recipe, encodings=("AAC", "Zscale"), members=recipe.members[2:4])
    monkeypatch.setitem(stallion.SEARCHES, "quick", small)
    data = data_dir / "published" / "stallion"
    result = cli("reproduce", "stallion", "--data", data, "-s", "gkaustophilus", "-o", tmp_path)
    assert result.exit_code == 0, result.stderr
    (predictor,) = Bundle.open(tmp_path / "stallion.lysite").manifest.predictors
    assert (predictor.species, predictor.calibrated_on) == ("gkaustophilus", "sample")
    assert read_table(tmp_path, "data").row(0)[1:5] == (206, 206, 17, 192)
    assert read_table(tmp_path, "stackers")["classifier"].n_unique() == 6
    assert STALLION.title in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["malopred"], 2, "Choose from: stallion, kmal-sp"),
        (["stallion", "--species", "human"], 2, "STALLION has no data for 'human'"),
        (["stallion", "--search", "deep"], 2, "Choose from: quick, paper"),
        (["kmal-sp"], 2, "name their FASTA with --proteins"),
        (["stallion", "--report-only"], 1, "no finished results"),
        (["stallion"], 1, "There is no Training Datasets.xlsx"),
    ],
)
def test_a_wrong_call_fails_at_once_with_one_line(tmp_path, arguments, status, message):
    result = cli("reproduce", *arguments, "--data", tmp_path, "-o", tmp_path / "out")
    assert (result.exit_code, result.stderr.count("\n")) == (status, 1)
    assert message in result.stderr
