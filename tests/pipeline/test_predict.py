import io
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import lysite
from lysite.errors import InputError, SkippedRecordWarning, UsageError
from lysite.formats.results import SITE_COLUMNS
from lysite.pipeline import records, rows
from lysite.pipeline.local import LocalClassifier
from lysite.pipeline.session import local_store
from lysite.pipeline.stages import MemberId
from lysite.sequences.proteins import Proteins
from lysite.sequences.sites import SiteBatch
from lysite.tasks import Task
from tests.support import EXAMPLE_PROTEINS, random_protein

PROTEINS = {f"p{seed}": random_protein(60 + 37 * seed, seed) for seed in range(30)}


def test_columns_and_order():
    found = lysite.predict({"b": "MKAAKL", "a": "AKLE"}, "ecoli")
    assert found.schema == pl.Schema(SITE_COLUMNS)
    modifications = ["acetylation", "malonylation", "succinylation"]
    assert found.select("protein", "position", "modification").rows() == [
        (*site, modification) for site in [("b", 2), ("b", 5), ("a", 2)] for modification in modifications
    ]


@pytest.mark.parametrize("model", ["default", "stallion"])
@settings(max_examples=6)
@given(st.integers(1, 300), st.integers(1, 3), st.permutations(list(PROTEINS)))
def test_rows_do_not_depend_on_batches_threads_or_neighbours(model, batch, threads, order):
    expected = lysite.predict(PROTEINS, "ecoli", model=model, threads=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(records, "BATCH_SITES", batch)
        patch.setattr(rows, "largest_batch", lambda _: batch)
        patch.setattr(rows, "_WORTH_A_QUERY", 1)
        found = lysite.predict(
            {name: PROTEINS[name] for name in order[:8]}, "ecoli", model=model, threads=threads
        )
    assert found.equals(pl.concat([expected.filter(protein=name) for name in order[:8]]))


def test_each_header_decides_its_species_and_input_order_is_kept():
    organisms = ["Homo sapiens", "Escherichia coli (strain K12)", "Bos taurus", "Homo sapiens"]
    given = {f"p{number} x OS={name} GN=g": "MAKLEG" for number, name in enumerate(organisms)}
    with pytest.warns(SkippedRecordWarning, match=r"p2 \(line 5\).*bos_taurus"):
        found = lysite.predict(given, modification="malonylation")
    assert found.select("protein", "species").rows() == [("p0", "human"), ("p1", "ecoli"), ("p3", "human")]


def test_a_named_species_overrides_headers_and_counts_those_that_disagree(caplog):
    with caplog.at_level("INFO", "lysite"):
        assert set(lysite.predict(EXAMPLE_PROTEINS, 9606)["species"]) == {"human"}
    assert "header disagrees: 4" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "--species .*ecoli"),
        ({"species": "Drosophila melanogaster"}, "nearest.*lysite train"),
        ({"species": "human", "modification": "acetylation"}, "no task for acetylation in human"),
        ({"species": "human", "modification": "methylation"}, "no task for methylation"),
        ({"species": "human", "specificity": 90}, "between 0 and 1"),
        ({"species": "human", "cutoff": float("nan")}, "between 0 and 1"),
        ({"species": "human", "specificity": 0.9, "cutoff": 0.5}, "not both"),
        ({"species": "human", "modifications": ["acetylation"]}, "no option"),
    ],
)
def test_wrong_calls(options, message):
    with pytest.raises(UsageError, match=message):
        lysite.predict("MAKLEG", **options)


def test_calls_follow_the_shown_figures():
    default = lysite.predict(PROTEINS, "ecoli")
    assert 0 < default["call"].sum() < len(default)
    assert default["call"].equals(default["fpr"] <= 0.1)
    assert lysite.predict(PROTEINS, "ecoli", specificity=0.5)["call"].equals(default["fpr"] <= 0.5)
    cutoff = default["probability"][7]
    assert lysite.predict(PROTEINS, "ecoli", cutoff=cutoff)["call"].equals(default["probability"] >= cutoff)
    assert lysite.predict(PROTEINS, "ecoli", called_only=True).equals(default.filter("call"))


def test_every_kind_of_source_gives_the_same_scores(tmp_path):
    sequence = PROTEINS["p9"]
    path = tmp_path / "p.fasta"
    path.write_text(f">p\n{sequence}\n")
    record = SimpleNamespace(id="p", description="p kinase", seq=sequence)
    expected = lysite.predict(path, "mouse").drop("protein")
    text = path.read_text()
    for source in (str(path), text, text.encode(), io.StringIO(text), sequence, [sequence], [record]):
        assert lysite.predict(source, "mouse").drop("protein").equals(expected)


def test_the_longest_protein_of_nothing_but_lysine():
    found = lysite.predict(["K" * 100_000], "gkaustophilus")
    assert found["position"].to_list() == list(range(1, 100_001))
    assert found["probability"].is_between(0, 1).all()


def test_real_proteins_with_odd_residues(data_dir):
    path = data_dir / "user-files" / "ecoli_subset.fasta"
    lysines = sum(line.count("K") for line in path.read_text().splitlines() if not line.startswith(">"))
    assert len(lysite.predict(path)) == 3 * lysines


def test_members_that_share_a_call_each_read_their_own_columns():
    store = local_store()
    model, classifier = store.get("default"), LocalClassifier(store)
    predictor = model.info.predictor_index(Task("acetylation", "ecoli"), True)
    spec = model.manifest.predictors[predictor]
    features = model.feature_set(spec.feature_set).compute(SiteBatch.lysines(Proteins.pack([PROTEINS["p9"]])))
    wide, narrow = MemberId(predictor, 0), MemberId(predictor, 3)
    own = features[:, spec.members[3].columns]
    alone = [classifier.score("default", [wide], features), classifier.score("default", [narrow], own)]
    assert np.array_equal(classifier.score("default", [wide, narrow], features), np.hstack(alone))
    with pytest.raises(InputError, match="columns"):
        classifier.score("default", [wide, narrow], own)
