import pytest

from lysite.errors import InputError, UsageError
from lysite.formats.results import Report
from lysite.pipeline.options import Options
from lysite.tasks import Task
from lysite.training.site_table import read_site_table

FASTA = """>sp|P00001|A_B OS=Vibrio cholerae serotype O1
MAKGGKAAK
>sp|P00002|C_D OS=Bos taurus
MKDDK
>P00003
MKEK
"""
SITES = "protein,position\nP00001,3\nP00001,9\nP00002,2\nP00003,4\n"


@pytest.fixture
def read(tmp_path):
    def read_text(table, fasta=FASTA, species=None):
        (tmp_path / "sites.csv").write_text(table)
        (tmp_path / "proteins.fasta").write_text(fasta)
        proteins = tmp_path / "proteins.fasta" if fasta else None
        return read_site_table(tmp_path / "sites.csv", proteins, Options(species, ("acetyl",)), Report())

    return read_text


def test_headers_name_the_species_and_a_row_without_one_is_skipped(read):
    table = read(SITES)
    assert [task.species for task in table.unsplit().tasks] == ["bos_taurus", "vibrio_cholerae_serotype_o1"]
    assert [(problem.record, problem.line) for problem in table.report.problems] == [("P00003", 5)]


def test_species_picks_its_strains_and_names_the_rows_that_have_none(read):
    dataset = read(SITES, species="Vibrio cholerae").unsplit()
    assert dataset.tasks == (Task("acetylation", "vibrio_cholerae"),)
    assert dataset.names == ("P00003", "sp|P00001|A_B")
    assert dataset.labels[:, 0].tolist() == [0, 1, 1, 0, 1]


def test_species_renames_one_species_but_never_pools_several(read):
    assert read("protein,position\nP00002,2\n", species="mouse").unsplit().tasks[0].species == "mouse"
    with pytest.raises(UsageError, match=r"No row is of mouse.*vibrio_cholerae_serotype_o1, bos_taurus"):
        read(SITES, species="mouse")


def test_a_table_with_no_species_at_all_asks_for_one(read):
    with pytest.raises(UsageError, match="give --species"):
        read("protein,position\nP00003,2\n")


def test_sites_without_their_proteins_ask_for_them(read):
    with pytest.raises(UsageError, match="--proteins"):
        read("protein,position,window\nP00003,2,__MKEK_\n", "", "ecoli").unsplit()


def test_a_table_with_no_rows_has_no_sites(read):
    with pytest.raises(InputError, match="no usable lysine acetylation sites"):
        read("protein,position\n")


def test_small_tasks_are_left_out_unless_all_are_small(read):
    table = read(SITES + "P00002,2\n")
    assert [task.species for task in table.without_small_tasks(2).unsplit().tasks] == [
        "vibrio_cholerae_serotype_o1"
    ]
    assert len(table.without_small_tasks(3).unsplit().tasks) == 2


def test_a_database_download_needs_no_fasta(read):
    plmd = "PLMD ID\tUniprot Accession\tPosition\tType\tSequence\tSpecies\tPMIDs\n"
    dataset = read(plmd + "PLMD-1\tP00002\t5\tAcetylation\tMKDDK\tHomo sapiens\t1\n", "").unsplit()
    assert (dataset.tasks, dataset.labels.tolist()) == ((Task("acetylation", "human"),), [[0], [1]])


def test_a_label_column_marks_negatives_and_the_other_lysines_only_calibrate(read):
    table = read("protein,position,Label\nP00001,3,1.00\nP00001,6,FALSE\nP00001,9,maybe\n")
    dataset = table.unsplit()
    assert (dataset.labels[:, 0].tolist(), dataset.trainable.tolist()) == ([1, 0, 0], [True, True, False])
    assert [problem.line for problem in table.report.problems] == [4]


def test_a_label_column_of_something_else_is_ignored(read):
    assert read("protein,position,label\nP00001,3,heavy\n").unsplit().trainable.all()


def test_labelled_windows_need_no_proteins(read):
    dataset = read("window,label\nAAAKGGG,1\nOOMKDDD,0\n", "", "ecoli").unsplit()
    assert not dataset.sites.whole_proteins
    assert dataset.sites.with_width(7).window_letters.tobytes() == b"AAAKGGG__MKDDD"
    assert dataset.labels[:, 0].tolist() == [1, 0]


def test_a_narrow_window_is_skipped_unless_its_protein_is_known(read):
    rows = "a,4,AAAKGGG,,1\nb,3,MAKDD,,0\nc,2,MKD,MKDDK,0\n"
    table = read(
        "protein,position,window,protein sequence,label\n" + rows, "", "ecoli"
    ).without_narrow_windows(7)
    assert table.rows["protein"].to_list() == ["a", "c"]
    assert [problem.line for problem in table.report.problems] == [3]


def test_a_row_that_names_no_protein_keeps_its_window(read):
    dataset = read(
        "window,position,protein sequence,label\nMAKGG,3,MAKGGKAAK,1\nGGKAA,6,MAKGGKAAK,0\n", "", "ecoli"
    ).unsplit()
    assert dataset.sites.with_width(5).window_letters.tobytes() == b"MAKGGGGKAA"


@pytest.mark.parametrize("window", ["LLKLL;GGKAA", "_GKAA"])
def test_a_window_that_predict_accepts_does_not_lose_its_site(read, window):
    table = read(f"protein\tposition\twindow\nP00001\t3\tMAKGG\nP00001\t6\t{window}\n")
    assert table.unsplit().labels[:, 0].tolist() == [1, 1, 0]


def test_labelled_rows_of_several_tasks_are_refused(read):
    with pytest.raises(InputError, match="can hold one task"):
        read("protein,position,label\nP00001,3,1\nP00002,2,0\n").unsplit()


def test_folds_may_name_proteins_by_accession(read, tmp_path):
    (tmp_path / "folds.tsv").write_text("protein\tfold\nP00001\t4\nP00002\t2\n")
    assert read(SITES).in_folds(tmp_path / "folds.tsv", seed=0).fold.tolist() == [4, 4, 4, 2, 2]
