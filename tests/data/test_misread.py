"""Ordinary files that a plain reading gets wrong without a word."""

import tracemalloc
from pathlib import Path

import openpyxl
import pytest

from boostprune import load_table
from boostprune.data.text import as_utf8

ROWS = [f"fine{{0}}{row % 3}{{0}}{'ab'[row % 2]}" for row in range(30)]


@pytest.fixture
def load(tmp_path):
    def load(content, name="t.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return load_table(tmp_path / name, "y", **options)

    return load


@pytest.mark.parametrize("mark", ",\t;")
@pytest.mark.parametrize("closed_at", [5, 22])
def test_stray_quotes(load, mark, closed_at):
    rows = ["note{0}z{0}y", *ROWS]
    rows[4], rows[closed_at] = '"great ' + rows[4], rows[closed_at].replace("fine", 'fits a 15"')
    with pytest.raises(ValueError, match=r"line 5.*a quote opens here"):
        load("\n".join(rows).format(mark))


def test_a_quoted_cell_may_still_have_lines(load):
    X, _ = load('note,y\n"Hello,\nworld",a\n"one, two\nthree, four, five",b\nplain,a\n')
    assert X["note"].tolist() == ["Hello,\nworld", "one, two\nthree, four, five", "plain"]


@pytest.mark.parametrize(
    ("content", "message", "options", "expected"),
    [
        ("x,y\n" + "unknown,a\n" * 6 + "1.5,b\n2,b\n", "`missing`", {"missing": ["unknown"]}, 2),
        ("x;y\n87;a\n12.400;b\n", "Set decimal", {"decimal": ","}, 12_400),
        ("x;y\n1.250;a\n12.400;b\n", "Set decimal", {"decimal": "."}, 12.4),
        ("x,y\nКиев,a\nМосква,b\n".encode("cp1251"), "encoding", {"encoding": "cp1251"}, "Москва"),
        (
            "@relation r\n@attribute x date dd.MM.yy\n@attribute y "
            "{a,b}\n@data\n01.01.55,a\n02.01.70,b",
            "two digits.*date_format",
            {"date_format": "%d.%m.%y"},
            1,
        ),
    ],
)
def test_it_asks_and_the_answer_works(load, content, message, options, expected):
    with pytest.raises(ValueError, match=message):
        load(content)
    assert load(content, **options)[0]["x"].iloc[-1] == expected


@pytest.mark.parametrize("n_signs", [1, 10, 100])
def test_utf8_with_symbols_is_never_taken_for_a_code_page(n_signs):
    text = "size,city\n" + "0.13,Köln\n0.5,Bonn\n\u22122.33,Köln\n" * n_signs
    assert as_utf8(text.encode(), Path("rows.csv")) == text.encode()


def test_a_guessed_code_page_is_named(load):
    with pytest.warns(UserWarning, match="read as Windows-1252"):
        load("town,y\nŁódź,a\nGdańsk,b\n".encode("cp1250"))


def test_workbooks(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["old", "y"])
    sheet = book.create_sheet("data")
    book.active.sheet_state, book.active = "hidden", 1
    sheet.append(["Sales"]), sheet.merge_cells("A1:D1")
    sheet.append(["region", "x", "twice", "y"])
    for row in range(3, 403):
        sheet.append([{3: "north", 203: "south"}.get(row), row % 5, f"=B{row}*2", "ab"[row % 2]])
    sheet.merge_cells("A3:A202"), sheet.merge_cells("A203:A402")
    sheet["XFD9"] = "a note"
    book.save(path := tmp_path / "t.xlsx")
    with pytest.raises(
        ValueError, match="row 3, column 'twice': the formulas have no saved values"
    ):
        load_table(path, "y")
    tracemalloc.start()
    X, y = load_table(path, "y", drop=["twice"])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert X["region"].tolist() == ["north"] * 200 + ["south"] * 200
    assert (X["x"].iloc[0], y.iloc[0]) == (3, "b")
    assert peak < 10e6  # rows as wide as the note's would take 50 MB
