"""`lysite train` and `lysite evaluate`, on made-up proteins whose sites follow a motif."""

import io
import json
import subprocess
import sys

import platformdirs
import polars as pl
import pytest

from lysite.errors import CancelledError
from lysite.models.bundle import Bundle
from lysite.training import engine, learners
from lysite.training.evaluation import metrics
from lysite.training.recipes import stallion
from tests.support import cli, require_tool
from tests.training.tiny import made_up_proteins, motif_sites, shrunk_recipe

SEEN = made_up_proteins(30)
UNSEEN = {f"new{name}": sequence for name, sequence in made_up_proteins(12, seed=1).items()}
TASK = ("--species", "Exemplum fictum", "--modification", "Crotonylation")


@pytest.fixture(scope="module", autouse=True)
def small_recipe(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(stallion.SEARCHES, "quick", shrunk_recipe("stallion"))
        patch.setenv("LYSITE_MODEL_DIR", str(tmp_path_factory.mktemp("models")))
        yield


def write_inputs(folder, proteins):
    """The options that name them."""
    rows = "".join(f"{site.protein},K{site.position}\n" for site in motif_sites(proteins))
    (folder / "sites.csv").write_text("Accession,Site\n" + rows)
    (folder / "proteins.fasta").write_text("".join(f">{name}\n{text}\n" for name, text in proteins.items()))
    folds = "".join(f"{name}\t{place % 3}\n" for place, name in enumerate(proteins))
    (folder / "folds.tsv").write_text("protein\tfold\n" + folds)
    return "--sites", folder / "sites.csv", "--proteins", folder / "proteins.fasta", *TASK


def write_windows(folder, proteins, width=21, whole=()):
    """Every lysine, labelled. Only the proteins in `whole` come with their sequences."""
    sites, edge = {site[:2] for site in motif_sites(proteins)}, "_" * (width // 2)
    rows = [
        f"{name},{at + 1},{(edge + text + edge)[at : at + width]},{(name, at + 1) in sites},"
        f"{text if name in whole else ''}\n"
        for name, text in proteins.items()
        for at, residue in enumerate(text)
        if residue == "K"
    ]
    (folder / "windows.csv").write_text("protein,position,window,label,protein sequence\n" + "".join(rows))
    return "--sites", folder / "windows.csv"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("training")


@pytest.fixture(scope="module")
def training(folder):
    return *write_inputs(folder, SEEN), "--recipe", "stallion", "--folds", folder / "folds.tsv"


@pytest.fixture(scope="module")
def trained(folder, training):
    reports = [
        word for suffix in ("json", "tsv", "svg") for word in ("--report", folder / f"report.{suffix}")
    ]
    result = cli("train", *training, "-o", folder / "mine.lysite", "--install", "mine", *reports)
    assert result.exit_code == 0, result.stderr
    return result


def test_train_reports_held_out_figures_in_every_form(folder, trained):
    (task,) = json.loads((folder / "report.json").read_text())["tasks"]
    assert (task["modification"], task["species"]) == ("crotonylation", "exemplum_fictum")
    assert (task["sites"], task["lysines"]) == (len(motif_sites(SEEN)), "".join(SEEN.values()).count("K"))
    assert task["metrics"]["auc"]["low"] > 0.9
    assert all(each["low"] <= each["value"] <= each["high"] for each in task["metrics"].values())
    stored = Bundle.open(folder / "mine.lysite").manifest.predictors[0].metrics
    assert stored["auc"] == pytest.approx(task["metrics"]["auc"]["value"], abs=1e-4)

    saved = dict(pl.read_csv(folder / "report.tsv", separator="\t")["metric", "value"].iter_rows())
    printed = {words[3]: float(words[4]) for words in map(str.split, trained.stdout.splitlines()[1:])}
    assert printed == pytest.approx(saved, abs=6e-4)
    assert saved["mcc"] == task["metrics"]["mcc"]["value"]
    assert "crotonylation in exemplum_fictum" in (folder / "report.svg").read_text()


def test_evaluating_the_recipe_gives_the_figures_that_train_gave(folder, training, trained):
    result = cli("evaluate", *training, "--json", "--threads", 1)
    assert json.loads(result.stdout) == json.loads((folder / "report.json").read_text())


def test_a_model_is_judged_on_what_predict_gives_for_unseen_proteins(tmp_path, trained):
    renamed = {f"renamed{name}": SEEN[name] for name in list(SEEN)[:4]}
    result = cli(
        "evaluate", *write_inputs(tmp_path, UNSEEN | renamed), "--model", "mine", "--json", "--cutoff", 0.6
    )
    assert "trained on them: 4 of 16" in result.stderr
    (task,) = json.loads(result.stdout)["tasks"]

    predicted = cli("predict", tmp_path / "proteins.fasta", "--model", "mine", *TASK, "--cutoff", 0.6)
    rows = pl.read_csv(io.StringIO(predicted.stdout), separator="\t").filter(~pl.col("in_training"))
    sites = {site[:2] for site in motif_sites(UNSEEN)}
    rows = rows.with_columns(
        site=pl.Series([row in sites for row in rows["protein", "position"].iter_rows()])
    )
    detectable = rows.filter("detectable")
    expected = {
        "auc": metrics.auc(rows["site"], rows["probability"]),
        "within_protein_auc": metrics.within_protein_auc(rows["site"], rows["probability"], rows["protein"]),
        "detectable_auc": metrics.auc(detectable["site"], detectable["probability"]),
        "mcc": metrics.mcc(rows["site"], rows["call"]),
        "brier": metrics.brier(rows["site"], rows["probability"]),
    }
    assert (task["proteins"], task["lysines"]) == (12, len(rows))
    assert {name: task["metrics"][name]["value"] for name in expected} == pytest.approx(expected, abs=1e-6)


def test_a_model_cannot_be_judged_on_its_training_proteins_or_another_task(tmp_path, trained):
    inputs = write_inputs(tmp_path, SEEN)
    result = cli("evaluate", *inputs, "--model", "mine")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "trained on every one of these proteins" in result.stderr
    result = cli("evaluate", *inputs, "--model", "mine", "--species", "ecoli")
    assert result.exit_code == 2
    assert "no task for crotonylation in ecoli" in result.stderr


def test_a_model_of_bare_windows_is_not_judged_on_the_proteins_that_hold_them(tmp_path):
    model = tmp_path / "windows.lysite"
    assert (
        cli("train", *write_windows(tmp_path, SEEN), *TASK, "--recipe", "stallion", "-o", model).exit_code
        == 0
    )
    result = cli("evaluate", *write_inputs(tmp_path, SEEN | UNSEEN), "--model", model)
    assert "trained on them: 30 of 42" in result.stderr


def test_a_trained_window_is_left_out_of_a_table_that_also_has_whole_proteins(tmp_path, trained):
    inputs = write_windows(tmp_path, SEEN | UNSEEN, whole=UNSEEN)
    assert "trained on them: 30 of 42" in cli("evaluate", *inputs, *TASK, "--model", "mine").stderr


def test_a_window_is_never_scored_as_if_it_were_a_whole_protein(tmp_path):
    inputs = write_windows(tmp_path, UNSEEN, whole=list(UNSEEN)[:5])
    result = cli("evaluate", *inputs, "-s", "ecoli", "-m", "acetylation", "--model", "default", "--json")
    assert [task["proteins"] for task in json.loads(result.stdout)["tasks"]] == [5]
    assert "needs whole proteins" in result.stderr


@pytest.mark.parametrize(
    "words", ["evaluate --model mine", "evaluate --recipe default", "train --install new"]
)
def test_windows_narrower_than_the_model_reads_are_refused(tmp_path, trained, words):
    result = cli(*words.split(), *write_windows(tmp_path, SEEN, width=15), *TASK)
    assert (result.exit_code, "windows of at least 21 residues" in result.stderr) == (2, True)


def test_rows_that_do_not_fit_are_named_and_the_rest_are_used(tmp_path, trained):
    inputs = write_inputs(tmp_path, UNSEEN)
    with (tmp_path / "sites.csv").open("a") as table:
        table.write("absent,K5\n")
    result = cli("evaluate", *inputs, "--model", "mine")
    assert result.exit_code == 3
    assert "Skipped absent (line" in result.stderr
    assert "within_protein_auc" in result.stdout


def test_rows_that_do_not_fit_are_named_even_if_too_few_are_left(tmp_path, training):
    (first, sequence), *_ = SEEN.items()
    (tmp_path / "other.fasta").write_text(f">{first}\n{sequence}\n")
    result = cli("train", *training, "--proteins", tmp_path / "other.fasta", "-o", tmp_path / "none.lysite")
    assert (result.exit_code, "too little data" in result.stderr) == (1, True)
    assert "the protein is not in" in result.stderr


@pytest.mark.parametrize(
    ("task", "advice"),
    [
        (("--species", "yeast", *TASK[2:]), "--species: exemplum_fictum"),
        ((*TASK[:2], "-m", "ac"), "--recipe"),
    ],
)
def test_a_task_that_the_model_lacks_gets_advice_that_can_work(tmp_path, trained, task, advice):
    inputs = write_inputs(tmp_path, UNSEEN)[: -len(TASK)]
    result = cli("evaluate", *inputs, *task, "--model", "mine")
    assert (result.exit_code, advice in result.stderr) == (2, True)


def test_an_interrupted_run_resumes_to_the_same_model(folder, training, trained, tmp_path, monkeypatch):
    fits = []
    fit_model, build_bundle = learners.fit_model, engine.build_bundle

    def interrupt(*_):
        raise CancelledError("Interrupted.")

    monkeypatch.setattr(learners, "fit_model", lambda *given: fits.append(1) or fit_model(*given))
    monkeypatch.setattr(engine, "build_bundle", interrupt)
    assert cli("train", *training, "-o", tmp_path / "again.lysite").exit_code == 1
    assert not any(tmp_path.iterdir())
    first_run = len(fits)
    monkeypatch.setattr(engine, "build_bundle", build_bundle)
    assert cli("train", *training, "-o", tmp_path / "again.lysite").exit_code == 0
    assert len(fits) - first_run < first_run / 2
    assert (tmp_path / "again.lysite").read_bytes() == (folder / "mine.lysite").read_bytes()
    assert not any((platformdirs.user_cache_path("lysite") / "checkpoints").iterdir())


def test_a_task_in_too_few_folds_is_left_out_of_several(tmp_path, folder, trained):
    sites, one_fold = motif_sites(SEEN), list(SEEN)[::3]
    narrow = [f"{site.protein},{site.position},butyrylation\n" for site in sites if site.protein in one_fold]
    assert len(narrow) >= engine.FEWEST_SITES
    rows = [f"{site.protein},{site.position},crotonylation\n" for site in sites]
    (tmp_path / "two.csv").write_text("".join(["protein,position,modification\n", *rows, *narrow]))
    inputs = "--sites", tmp_path / "two.csv", "--proteins", folder / "proteins.fasta", *TASK[:2]
    recipe = "--recipe", "stallion", "--folds", folder / "folds.tsv"
    result = cli("train", *inputs, *recipe, "-o", tmp_path / "one.lysite")
    assert result.exit_code == 0, result.stderr
    assert "Left out butyrylation in exemplum_fictum" in result.stderr
    assert (tmp_path / "one.lysite").read_bytes() == (folder / "mine.lysite").read_bytes()


def test_without_folds_the_families_are_found_first(tmp_path, monkeypatch):
    for tool in ("blastp", "makeblastdb"):
        (tmp_path / tool).symlink_to(require_tool(tool))
    monkeypatch.setenv("PATH", str(tmp_path))
    relatives = {f"P{n}": SEEN["P0000"] + "A" * n for n in range(12)}
    result = cli("train", *write_inputs(tmp_path, relatives), "--recipe", "stallion", "--install", "related")
    assert "Finding families among 12 proteins" in result.stderr
    assert "too little data" in result.stderr
    assert "in 1 folds" in result.stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("train", 2, "Say where the model goes"),
        ("train -o -", 2, "needs a file"),
        ("train -o absent/m.lysite", 1, "Cannot write absent/m.lysite"),
        ("train -o .", 1, "it is a folder"),
        ("train -o sites.csv", 2, "is also an input"),
        ("train -o m.json --report m.json", 2, "both the model and a report"),
        ("train -o m.lysite --report figures.docx", 2, "must end in one of"),
        ("train --install mine", 2, "add --replace"),
        ("train --install ../up", 2, "cannot name a model"),
        ("train -o m.lysite --recipe best", 2, "no recipe 'best'"),
        ("train -o m.lysite --search long", 2, "no search 'long'"),
        ("train -o m.lysite --recipe kmal-sp", 1, "needs PSI-BLAST profiles"),
        ("evaluate", 2, "either --model"),
        ("evaluate --model mine --recipe default", 2, "either --model"),
        ("evaluate --model mine --folds folds.tsv", 2, "go with --recipe"),
        ("evaluate --model absent", 2, "no model 'absent'"),
    ],
)
def test_a_wrong_call_is_refused_before_any_work(tmp_path, monkeypatch, trained, words, status, message):
    monkeypatch.chdir(tmp_path)
    result = cli(*words.split(), *write_inputs(tmp_path, SEEN))
    (line,) = result.stderr.splitlines()
    assert message in line
    assert result.exit_code == status


def run_after(setup, *words):
    code = f"import ctypes, sys\n{setup}\nfrom lysite.cli import main\nmain()"
    return subprocess.run(
        [sys.executable, "-c", code, *map(str, words)], capture_output=True, text=True, check=False
    )


def test_only_training_needs_the_train_extra(tmp_path, trained):
    without = "sys.modules.update(dict.fromkeys(['sklearn', 'lightgbm', 'xgboost', 'jax', 'optax']))"
    inputs = write_inputs(tmp_path, UNSEEN)
    assert run_after(without, "evaluate", *inputs, "--model", "mine").returncode == 0
    (line,) = run_after(without, "train", *inputs, "--install", "other").stderr.splitlines()
    assert "pip install '.[train]'" in line


@pytest.mark.parametrize("recipe", ["default", "stallion"])
def test_a_missing_openmp_runtime_is_named(training, recipe):
    without = """
load = ctypes.cdll.LoadLibrary
def refuse(path):
    if "xgboost" in str(path) or "lightgbm" in str(path):
        raise OSError("libgomp.so.1: cannot open shared object file: No such file or directory")
    return load(path)
ctypes.cdll.LoadLibrary = refuse
"""
    (line,) = run_after(
        without, "train", *training, "--recipe", recipe, "--install", "other"
    ).stderr.splitlines()
    assert "needs the OpenMP runtime" in line
