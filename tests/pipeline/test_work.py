import threading

import pytest

import lysite
from lysite.formats.fasta import Record
from lysite.formats.results import Report
from lysite.pipeline import rows
from lysite.pipeline.options import Options
from lysite.pipeline.records import plan_records
from lysite.pipeline.session import local_store
from lysite.pipeline.stages import BATCH_SITES, MOST_SITES
from lysite.pipeline.work import Work, map_batches, map_work
from tests.support import EXAMPLE_PROTEINS


def large(number):
    return Work(number, [], None, large=True)


def test_few_large_pieces_are_read_ahead_however_many_threads_there_are():
    numbers = iter(range(100))
    results = map_work(lambda work: work.rows, map(large, numbers), threads=32)
    assert next(results) == 0
    assert next(numbers) <= 3


def test_one_large_piece_has_every_thread():
    together = threading.Barrier(4, timeout=60)

    def score(work):
        return sorted(map_batches(lambda _: together.wait(), range(4)))

    assert list(map_work(score, [large(0)], threads=4)) == [[0, 1, 2, 3]]
    assert set(map_batches(lambda _: threading.current_thread(), range(4))) == {threading.current_thread()}


def test_a_shuffled_table_scores_as_fasta_does_in_batches_of_any_size(monkeypatch):
    expected = lysite.predict(EXAMPLE_PROTEINS, "ecoli", modification="acetylation")
    expected = expected.sample(200, with_replacement=True, seed=0)
    monkeypatch.setattr(rows, "largest_batch", lambda _: 16)
    monkeypatch.setattr(rows, "_BATCH_RESIDUES", 1024)
    table = expected.select("protein", "position")
    found = lysite.predict(table, "ecoli", modification="acetylation", proteins=EXAMPLE_PROTEINS, threads=3)
    assert found["probability"].cast(float).equals(expected["probability"])
    assert found["peptide"].equals(expected["peptide"])


@pytest.mark.parametrize(("model", "largest"), [("default", MOST_SITES), ("stallion", BATCH_SITES)])
def test_pieces_start_small_and_grow_only_for_a_light_model(model, largest):
    many = [Record(f"p{number}", "", "AK" * 64, number) for number in range(2000)]
    info, options = local_store().get(model).info, Options("ecoli", ("acetylation",))
    sizes = [work.rows for work in plan_records(many, info, options, Report())]
    assert (sizes[:4], max(sizes), sum(sizes)) == ([BATCH_SITES] * 4, largest, 2000 * 64)
