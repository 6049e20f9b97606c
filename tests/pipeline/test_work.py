import threading

import lysite
from lysite.pipeline import rows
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
    monkeypatch.setattr(rows, "BATCH_SITES", 16)
    monkeypatch.setattr(rows, "_BATCH_RESIDUES", 1024)
    table = expected.select("protein", "position")
    found = lysite.predict(table, "ecoli", modification="acetylation", proteins=EXAMPLE_PROTEINS, threads=3)
    assert found["probability"].cast(float).equals(expected["probability"])
    assert found["peptide"].equals(expected["peptide"])
