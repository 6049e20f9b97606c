import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from lysite import errors
from lysite.formats.results import SITE_COLUMNS
from lysite.remote.job_types import RowQuery
from lysite.storage.database import default_url
from lysite_services.gateway.jobs import paging
from lysite_services.jobs.store.results import StoredResults
from tests.services.jobs.rig import SMALL, Rig, proteome

FASTA = f"{proteome(3)}>bare OS=Escherichia coli\nMAAGLR\n{SMALL}"


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    folder = tmp_path_factory.mktemp("paging")
    with Rig(default_url(folder), folder) as rig, pytest.MonkeyPatch.context() as patch:
        patch.setattr("lysite_services.jobs.store.results._PIECES_AT_ONCE", 3)
        yield rig


@pytest.fixture(scope="module")
def gateway(rig):
    return rig.gateway()


@pytest.fixture(scope="module")
def finish(rig, gateway):
    def finish(source, **options):
        job = gateway.jobs().submit(source, model="tiny", **options)
        rig.score_all(gateway)
        return job.id

    return finish


@pytest.fixture(scope="module")
def rows(rig):
    found = rig.expected(FASTA)
    return rig.expected(FASTA, cutoff=found["probability"].quantile(0.98))


@pytest.fixture(scope="module")
def job(finish, rows):
    return finish(FASTA, cutoff=rows.filter("call")["probability"].min())


def plainly(rows, query):
    if query.called_only:
        rows = rows.filter("call")
    text = pl.concat_str(
        "protein", "accession", "gene", "modification", "peptide", separator="\n", ignore_nulls=True
    )
    rows = rows.filter(text.str.to_lowercase().str.contains(query.filter.lower(), literal=True))
    if query.sort:
        rows = rows.sort(query.sort, descending=query.descending, nulls_last=True, maintain_order=True)
    return rows


@given(
    query=st.builds(
        RowQuery,
        offset=st.sampled_from([0, 7, 300, 8190, 24_570, 10**15]),
        limit=st.sampled_from([1, 100, 10_000]),
        sort=st.sampled_from([None, *SITE_COLUMNS]),
        descending=st.booleans(),
        filter=st.sampled_from(["", "GENE1", "succinyl", "|q0004", ".*", "nothing"]),
        called_only=st.booleans(),
    )
)
def test_a_page_is_a_slice_of_the_whole_sorted_and_filtered(gateway, job, rows, query):
    page = paging.row_page(StoredResults(gateway.host.database, job), query)
    expected = plainly(rows, query)
    assert page.total == len(expected)
    assert_frame_equal(page.items, expected.slice(query.offset, query.limit), check_exact=True)


@pytest.mark.parametrize("protocol", ["http", "grpc"])
def test_pages_lead_through_a_view(gateway, job, rows, protocol):
    jobs, view = gateway.jobs(protocol), {"sort": "fpr", "descending": True, "called_only": True}
    pages = [jobs.page(job, 0, 200, **view)]
    while pages[-1].next_offset is not None:
        pages.append(jobs.page(job, pages[-1].next_offset, 200, **view))
    assert len(pages) > 1
    assert [row for page in pages for row in page.items.rows()] == plainly(rows, RowQuery(**view)).rows()
    for wrong in ({"sort": "size"}, {"offset": -1}, {"limit": 10_001}, {"filter": "x" * 201}):
        with pytest.raises(errors.UsageError):
            jobs.page(job, **wrong)


@pytest.mark.parametrize("view", [{}, {"filter": "nothing"}], ids=["some rows", "no rows"])
def test_a_page_has_the_same_types_by_both_protocols(gateway, job, finish, view):
    site = {"protein": "one", "position": SMALL.split()[-1].index("K") + 1, "modification": "acetylation"}
    table = pl.DataFrame([site]).with_columns(day=pl.date(2020, 1, 2), ratio=pl.lit(None, pl.Float32))
    for each in (job, finish(table, proteins=SMALL)):
        by_http, by_grpc = (gateway.jobs(protocol).page(each, **view) for protocol in ("http", "grpc"))
        assert by_http.total == by_grpc.total
        assert_frame_equal(by_http.items, by_grpc.items, check_exact=True)


def test_only_the_leading_rows_of_a_huge_view_are_held(gateway, job, rows, monkeypatch):
    monkeypatch.setattr(paging, "_DEEPEST", 500)
    paging._view.cache_clear()
    results, query = StoredResults(gateway.host.database, job), RowQuery(400, 100, sort="position")
    assert_frame_equal(paging.row_page(results, query).items, plainly(rows, query)[400:500])
    with pytest.raises(errors.LimitError, match="first 500 rows"):
        paging.row_page(results, RowQuery(500, 100, sort="position"))
    paging._view.cache_clear()


def test_proteins_come_with_their_rows(gateway, job, rows, monkeypatch):
    def page(**query):
        return gateway.http.get(f"/v1/jobs/{job}/proteins", params=query).json()

    proteins = page(limit=200)["proteins"]
    assert "".join(f">{each['header']}\n{each['sequence']}\n" for each in proteins) == FASTA
    for each in proteins:
        own = rows.filter(protein=each["protein"])
        assert each["sites"] == own.to_dicts()
        counts = (len(each["sequence"]), len(own), own["call"].sum())
        assert (each["length"], each["site_count"], each["call_count"]) == counts

    called = sorted((each for each in proteins if each["call_count"]), key=lambda each: -each["call_count"])
    found = page(sort="call_count", descending=True, called_only=True, offset=1, limit=9)
    assert (found["total"], found["proteins"]) == (len(called), called[1:10])
    assert [each["protein"] for each in page(filter="BARE")["proteins"]] == ["bare"]
    assert page(filter="nothing") == {"total": 0, "offset": 0, "next_offset": None, "proteins": []}
    monkeypatch.setattr("lysite_services.gateway.jobs.proteins._MOST_ROWS", 600)
    assert page()["next_offset"] == 2


def test_a_users_table_sorts_by_number_and_keeps_its_own_columns_apart(gateway, finish):
    positions = [place + 1 for place, letter in enumerate(SMALL.split()[-1]) if letter == "K"]
    table = "protein\tsite\tmodification\tcall\t^.*$\n" + "".join(
        f"one\tK{position}\tacetylation\ttrue\t{-position:04}\n" for position in positions
    )
    jobs, job = gateway.jobs(), finish(table, proteins=SMALL, cutoff=1)
    assert jobs.page(job, sort="position", descending=True).items["position"].to_list() == [
        str(position) for position in reversed(positions)
    ]
    assert jobs.page(job, sort="^.*$", filter="ONE").total == len(positions)
    assert jobs.page(job, called_only=True).total == jobs.status(job).counts.calls == 0


def test_a_tables_proteins_gather_their_sites_from_every_piece(gateway, finish, rows):
    sites = rows.filter(modification="acetylation")
    table = pl.concat([sites, sites.head(500)]).sample(fraction=1, shuffle=True, seed=0)
    cutoff = rows.filter("call")["probability"].min()
    job = finish(table.select("protein", "position", "modification"), proteins=FASTA, cutoff=cutoff)
    path = f"/v1/jobs/{job}/proteins"
    found = gateway.http.get(f"{path}?sort=protein&offset=2&limit=5").json()
    assert [each["protein"] for each in found["proteins"]] == sorted(set(sites["protein"]))[2:7]
    for each in found["proteins"]:
        own = sites.filter(protein=each["protein"])
        assert f">{each['header']}\n{each['sequence']}\n" in FASTA
        assert (each["sites"], each["site_count"]) == (own.to_dicts(), len(own))
    called = gateway.http.get(f"{path}?called_only=true").json()
    assert called["total"] == sites.filter("call")["protein"].n_unique()
    assert gateway.http.get(f"{path}?filter=nothing").json()["proteins"] == []


def test_a_result_with_no_rows_has_its_columns(gateway, finish):
    job = finish(SMALL, cutoff=1, called_only=True)
    found = gateway.http.get(f"/v1/jobs/{job}/results?sort=gene&filter=a").json()
    assert (found["total"], found["sites"], found["columns"]) == (0, [], list(SITE_COLUMNS))
