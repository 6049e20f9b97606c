import json

from tests.bundles import tiny_bundle
from tests.support import EXAMPLE_PROTEINS, cli


def test_the_built_in_models_have_their_tasks():
    models = {model["name"]: model for model in json.loads(cli("models", "list", "--json").stdout)}
    tasks = {
        name: {(p["modification"], p["species"]) for p in model["predictors"]}
        for name, model in models.items()
    }
    assert (len(tasks["default"]), len(tasks["stallion"])) == (14, 6)
    assert models["default"]["hash"][:12] in cli("models", "list").stdout
    assert "within_protein_auc" in cli("models", "show", "default").stdout


def test_import_use_and_export(tmp_path, monkeypatch):
    monkeypatch.setenv("LYSITE_MODEL_DIR", str(tmp_path / "models"))
    bundle = tiny_bundle()
    bundle.save(tmp_path / "ours.lysite")
    assert cli("models", "import", tmp_path / "ours.lysite").exit_code == 0
    result = cli("predict", EXAMPLE_PROTEINS, "--species", "ecoli", "--model", "ours")
    assert f"ours@{bundle.hash[:12]}" in result.stdout
    assert cli("models", "export", "ours", "-o", tmp_path / "copy.lysite").exit_code == 0
    assert (tmp_path / "copy.lysite").read_bytes() == bundle.data
    assert cli("models", "export", "ours", "-o", "-").stdout_bytes == bundle.data
