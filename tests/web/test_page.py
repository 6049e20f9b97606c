"""The web page and the saved report, in Chromium."""

import polars as pl
import pytest
from playwright.sync_api import expect

import lysite
from lysite.remote.keys import digest, new_key
from lysite_services.gateway.web import STATIC
from tests.support import EXAMPLE_PROTEINS, cli, random_protein
from tests.system.cluster import Cluster

MARKUP = "<img/src=x/onerror=alert(1)></script>"
HOSTILE = f">{MARKUP} <img src=x onerror=alert(2)>\n{random_protein(300)}\n><b>empty\n"
KEY = new_key()


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("web"), threads=1) as cluster:
        cluster.add("open")
        cluster.add("locked", api_keys=f"bench:{digest(KEY)}", data_dir=cluster.folder / "locked")
        yield cluster.start()


@pytest.fixture
def form(page, servers):
    page.goto(servers["open"].http_url)
    return page


def submit(page, text, species="ecoli"):
    page.locator("[name=text]").fill(text)
    page.locator("[name=species]").select_option(species)
    page.locator("#submit").click()


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("link", name=label, exact=True).click()
    return started.value.path()


def column(page, name):
    place = page.locator(".sites th").all_inner_texts().index(name) + 1
    return page.locator(f".sites td:nth-child({place})")


def check_viewer(page, expected):
    """Plots, sorting, filtering and paging, on the example proteins."""
    expect(page.get_by_text(f"1\N{EN DASH}25 of {len(expected)} rows")).to_be_visible()
    expect(page.locator("figure")).to_have_count(4)
    page.get_by_role("button", name="Next proteins").click()
    expect(page.locator("figure")).to_have_count(1)
    page.get_by_role("button", name="probability").click()
    best = expected.sort("probability", descending=True)["position"].head(25)
    expect(column(page, "position")).to_have_text(best.cast(pl.String).to_list())
    page.get_by_label("Filter").fill("mmab")
    page.get_by_label("Called sites only").check()
    expect(column(page, "gene")).to_have_text(["MMAB"] * len(expected.filter("call", gene="MMAB")))
    expect(page.locator("figcaption")).to_contain_text("MMAB_HUMAN")


def check_markup_is_text(page):
    expect(page.locator("figcaption")).to_contain_text(f"{MARKUP} <img src=x onerror=alert(2)>")
    expect(column(page, "protein").first).to_have_text(MARKUP)
    expect(page.locator(".notice li")).to_contain_text("<b>empty (line 3)")
    assert page.locator("img").count() == 0


def test_from_paste_to_download(form):
    submit(form, EXAMPLE_PROTEINS.read_text(), species="")
    check_viewer(form, lysite.predict(EXAMPLE_PROTEINS))
    assert download(form, "TSV").read_text() == cli("predict", EXAMPLE_PROTEINS).stdout


def test_markup_in_a_header_is_text(form):
    submit(form, HOSTILE)
    check_markup_is_text(form)


def test_the_saved_report_has_the_same_viewer(page, tmp_path):
    assert cli("predict", EXAMPLE_PROTEINS, "-o", tmp_path / "a.html").exit_code == 0
    page.goto((tmp_path / "a.html").as_uri())
    check_viewer(page, lysite.predict(EXAMPLE_PROTEINS))
    assert cli("predict", "-", "--species", "ecoli", "-o", tmp_path / "b.html", stdin=HOSTILE).exit_code == 3
    page.goto((tmp_path / "b.html").as_uri())
    check_markup_is_text(page)


def test_each_of_a_rows_windows_has_its_lysine_marked(page, tmp_path):
    (tmp_path / "p.fasta").write_text(">p OS=Escherichia coli\nMAGLRTESKDAVKLNPERGG\n")
    table = "Protein.Group\tModified.Sequence\np\tTESK(UniMod:1)DAVK(UniMod:1)LNPER\n"
    result = cli("predict", "-", "--proteins", tmp_path / "p.fasta", "-o", tmp_path / "a.html", stdin=table)
    assert result.exit_code == 0
    page.goto((tmp_path / "a.html").as_uri())
    cell = page.locator("table.sites td:has(b)")
    assert cell.inner_text() == "__MAGLRTESKDAVKLNPERG;GLRTESKDAVKLNPERGG___"
    assert cell.locator("b").all_inner_texts() == ["K", "K"]


def test_by_keyboard_on_a_phone_through_to_an_explanation(form):
    def tab_to(selector):
        expect(form.locator(selector).first).to_be_visible()
        for _ in range(40):
            form.keyboard.press("Tab")
            if form.evaluate("selector => document.activeElement.matches(selector)", selector):
                assert form.evaluate("document.documentElement.scrollWidth") <= 375
                return
        pytest.fail(f"the keyboard never reaches {selector}")

    form.set_viewport_size({"width": 375, "height": 700})
    tab_to("#example")
    form.keyboard.press("Enter")
    expect(form.locator("[name=text]")).not_to_be_empty()
    tab_to("#submit")
    form.keyboard.press("Enter")
    tab_to(".track-area")
    form.keyboard.press("Home")
    first = lysite.predict(STATIC / "example.fasta").row(0, named=True)
    expect(form.locator(".site-detail").first).to_contain_text(
        f"K{first['position']} {first['modification']}"
    )
    tab_to(".site-detail button")
    form.keyboard.press("Enter")
    expect(form.locator(".heat-map tr")).to_have_count(21)


def test_a_table_with_its_proteins(form, tmp_path):
    position = lysite.predict(EXAMPLE_PROTEINS)["position"][0]
    (tmp_path / "sites.csv").write_text(f"protein,position,ratio\nP07018,{position},1.50\n")
    form.locator("[name=file]").set_input_files(tmp_path / "sites.csv")
    form.get_by_text("For a table").click()
    form.locator("[name=proteins_file]").set_input_files(EXAMPLE_PROTEINS)
    form.locator("[name=modification]").select_option("acetylation")
    form.locator("#submit").click()
    expect(form.locator(".sites td")).not_to_have_count(0)
    expect(column(form, "ratio")).to_have_text("1.50")
    (tmp_path / "report.html").write_bytes(download(form, "Report").read_bytes())
    form.goto((tmp_path / "report.html").as_uri())
    expect(form.locator("figcaption")).to_contain_text("P07018")


def test_the_example_variants(form):
    form.get_by_label("Effect of variants").check()
    form.locator("#example").click()
    expect(form.locator("[name=text]")).not_to_be_empty()
    form.locator("#submit").click()
    expect(form.get_by_role("cell", name="lost").first).to_be_visible()
    expect(form.locator(".notice")).to_have_count(0)


def test_refusals_keep_the_form_and_point_to_its_controls(form):
    submit(form, ">a\nMKLEAG\n", species="")
    expect(form.locator("#form-error")).to_contain_text("under “Species”")
    expect(form.locator("[name=text]")).to_have_value(">a\nMKLEAG\n")


def test_cancel_then_delete(form):
    submit(form, "".join(f">p{number}\n{'K' * 100_000}\n" for number in range(3)), species="ecoli")
    form.get_by_role("button", name="Cancel job").click()
    expect(form.get_by_role("heading", name="The job was cancelled")).to_be_visible()
    link = form.url
    form.once("dialog", lambda dialog: dialog.accept())
    form.get_by_role("button", name="Delete").click()
    expect(form.locator("#submission")).to_be_visible()
    form.goto(link)
    expect(form.locator("#page-error")).to_contain_text("no job")


def test_a_key_is_asked_for_and_used(page, servers):
    page.goto(servers["locked"].http_url)
    page.get_by_label("API key").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#key-error")).to_be_visible()
    page.get_by_label("API key").fill(KEY)
    page.keyboard.press("Enter")
    submit(page, ">a\nMKLEAG\n", species="bsubtilis")
    assert pl.read_csv(download(page, "CSV"))["position"].to_list() == [2]
