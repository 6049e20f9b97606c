"""A workbook is measured before it is loaded."""

import io
import re
import zipfile

import pytest
import xlsxwriter

from lysite.errors import InputError, LimitError
from lysite.formats.tables import workbook
from lysite.formats.tables.workbook_size import WorkbookSize
from tests.formats.tables.helpers import read

NAMES = ["protein", "position", "comment"]
SHEET = "xl/worksheets/sheet1.xml"


def saved(rows, edit=lambda xml: xml):
    """With shared strings, as Excel saves them."""
    with xlsxwriter.Workbook(plain := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([NAMES, *rows]):
            sheet.write_row(number, 0, row)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(edited := io.BytesIO(), "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)) if name == SHEET else old.read(name))
    return edited.getvalue()


def ending_with(row):
    return lambda xml: xml.replace(b"</sheetData>", row + b"</sheetData>")


@pytest.mark.parametrize(
    "row",
    [
        b'<row><c r="ZZ100000"><v>1</v></c></row>',
        b'<row r="100000">' + b"<c/>" * 700 + b"<c><v>1</v></c></row>",
        b"<row/>" * 100_000 + b"<row>" + b"<c><v>1</v></c>" * 700 + b"</row>",
    ],
    ids=range(3),
)
def test_a_far_cell_cannot_fill_memory(row):
    with pytest.raises(LimitError, match="spans over 50,000,000 cells"):
        read(saved([], ending_with(row)))


def test_a_far_row_with_only_a_style_takes_no_room():
    content = saved([["P1", 3, "a"]], ending_with(b'<row r="1048576" ht="12.8" customHeight="1"/>'))
    assert read(content, 100_000)[0].rows() == [("P1", "3", "a")]


def test_a_shared_string_counts_in_each_cell_that_shows_it():
    content = saved([["P1", 3, "a" * 10_000]] * 50)
    assert len(read(content, 520_000)[0]) == 50
    with pytest.raises(LimitError, match="after decompression"):
        read(content, 490_000)


def test_only_a_server_limits_what_is_held(monkeypatch):
    monkeypatch.setattr(workbook, "_MOST_HELD_ON_A_SERVER", 10_000)
    small, large = saved([["P1", 3, 0.5]] * 80), saved([["P1", 3, 0.5]] * 100)
    assert (len(read(small, 10**6)[0]), len(read(large)[0])) == (80, 100)
    with pytest.raises(LimitError, match="Save the table as TSV"):
        read(large, 10**6)


@pytest.mark.parametrize("block", [7, 100, 5003])
@pytest.mark.parametrize("prefix", [b"", b"x:"])
def test_the_size_is_the_same_wherever_the_blocks_end(block, prefix):
    def blocks(xml):
        xml = re.sub(rb"</?(?=[a-z])", rb"\g<0>" + prefix, xml)
        return [xml[start : start + block] for start in range(0, len(xml), block)]

    def measure(cut):
        size = WorkbookSize()
        for count, name in ((size.count_strings, "xl/sharedStrings.xml"), (size.count_cells, SHEET)):
            pieces = cut(archive.read(name))
            assert b"".join(count(pieces)) == b"".join(pieces)
        return size.cells, size.strings, size.shared_text

    archive = zipfile.ZipFile(io.BytesIO(saved([[f"P{n % 5}", n, "a" * 5000] for n in range(20)])))
    whole = measure(lambda xml: [b"".join(blocks(xml))])
    assert whole[:2] == (63, 9)
    assert 100_000 < whole[2] < 102_000
    assert measure(blocks) == whole


def test_a_page_of_long_cells_ends_early(monkeypatch):
    monkeypatch.setattr(workbook, "_PAGE_CHARACTERS", 150)
    cells, lines = read(saved([["P1", n, "a" * 100] for n in range(5)]))
    assert (cells.n_chunks(), lines) == (3, [2, 3, 4, 5, 6])


@pytest.mark.parametrize("error", ["#DIV/0!", "#SPILL!", "Err:502"])
def test_an_error_stays_in_its_cell(error):
    cell = b'<c r="C2" t="e"><v>%s</v></c></row></sheetData>' % error.encode()
    content = saved([["P1", 3]], lambda xml: xml.replace(b"</row></sheetData>", cell))
    assert read(content)[0]["comment"].to_list() == [error]


def test_a_workbook_without_its_first_part_is_damaged():
    with pytest.raises(InputError, match="as an xlsx"):
        read(b"PK\x03\x04" + saved([["P1", 3]])[200:])


def test_a_part_whose_name_is_not_text_is_damage():
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        archive.writestr("é", "")
    with pytest.raises(InputError, match="as an xlsx"):
        read(stream.getvalue().replace("é".encode(), b"\xaf\xaf"))
