"""Ordinary files that a plain reading gets wrong without a word."""

import re
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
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


@pytest.mark.parametrize("mark", ";\t")
def test_decimal_commas_without_a_header_are_no_separator(tmp_path, mark):
    (tmp_path / "t.csv").write_text("3,4;a\n4,24;b\n3,71;a\n".replace(";", mark))
    X, y = load_table(tmp_path / "t.csv", -1, header=False)
    assert (X["column 0"].tolist(), y.tolist()) == ([3.4, 4.24, 3.71], ["a", "b", "a"])


def test_a_header_is_not_lost_above_rows_that_end_in_a_separator(tmp_path):
    (tmp_path / "t.csv").write_text("x,y\nred,a,\nblue,b,\ngreen,c,\n")
    assert load_table(tmp_path / "t.csv")[0].to_dict("list") == {
        "x": ["red", "blue", "green"],
        "y": ["a", "b", "c"],
    }


def test_spaces_within_cells_are_no_silent_separator(tmp_path):
    rows = "y,home town\na,New York\nb,New York\na,Los Angeles\n"
    (tmp_path / "t.csv").write_text(f"# made by the tool\n# on a fine day\n# version 2\n{rows}")
    with pytest.raises(ValueError, match="`separator`"):
        load_table(tmp_path / "t.csv")
    assert list(load_table(tmp_path / "t.csv", separator=",")[0]) == ["y", "home town"]


@pytest.mark.parametrize("content", ["x z y\n1  a\n2 3 b\n", " x  z y\n 1  ? a\n 2  3 b\n"])
def test_two_spaces_are_an_empty_cell_or_padding(load, content):
    np.testing.assert_array_equal(load(content)[0], [[1, np.nan], [2, 3]])


def test_a_separator_outside_ascii(load):
    assert load('x§y\n"§ 1"§a\nnone§b\n', separator="§")[0]["x"].tolist() == ["§ 1", "none"]


@pytest.mark.parametrize("seed", range(12))
def test_ragged_rows_keep_their_order_and_lines(load, seed):
    rng, mark = np.random.default_rng(seed), ",;\t|"[seed % 4]
    text, notes, lines = f"A title\n\ny{mark}x{mark}note\n", [], []
    for row in range(20):
        text += rng.choice(["", "", "\n", "  \n", f"{mark * 2}\n"])
        lines.append(text.count("\n") + 1)
        notes.append(str(rng.choice(["plain", "two\n\nlines", 'a "word"'])))
        quoted = " " * rng.integers(2) + '"' + notes[-1].replace('"', '""') + '"'
        text += mark.join(["ab"[row % 2], f"{row}.5", quoted, *[""] * rng.integers(3)]) + "\n"
    X, _ = load(text)
    assert (X["x"].tolist(), X["note"].tolist()) == (list(np.arange(0.5, 20)), notes)
    row = rng.integers(20)
    with pytest.raises(ValueError, match=f"line {lines[row]}, column 'x': 'oops'"):
        load(text.replace(f"{mark}{row}.5", f"{mark}oops"))


def test_an_open_quote_has_its_line_in_a_file_of_several_blocks(load):
    with pytest.raises(ValueError, match="line 3: a quote is not closed"):
        load('x,y\n1,a\n"2,b\n' + "3.25,a\n" * 500_000)


def test_one_long_row_cannot_blow_up_the_table(load):
    with pytest.raises(ValueError, match="limit of 200,000,000 cells"):
        load("x,y\n" + "1,a\n" * 20_000 + "," * 20_000)


@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [(rb' r="\w+"', b""), (rb"<(/?)(?=[a-z])", rb"<\1x:"), (rb'<c (r="\w+")', rb'<c s="0" \1')],
    ids=["no references", "prefixed tags", "attributes in another order"],
)
def test_unsaved_formulas_are_found_however_the_xml_is_spelt(tmp_path, pattern, replacement):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, "a"], ["=A2*2", "b"]):
        book.active.append(row)
    book.save(tmp_path / "plain.xlsx")
    with (
        zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
        zipfile.ZipFile(tmp_path / "t.xlsx", "w") as other,
    ):
        for name in plain.namelist():
            part = plain.read(name)
            if name.endswith("sheet1.xml"):
                part = re.sub(pattern, replacement, part)
                part = part.replace(b"<x:worksheet xmlns=", b"<x:worksheet xmlns:x=")
            other.writestr(name, part)
    with pytest.raises(ValueError, match="row 3, column 'x': the formulas have no saved values"):
        load_table(tmp_path / "t.xlsx", "y")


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


COSTS = ["cost;y", *(f"{100 + 37 * row % 91};{'ab'[row % 2]}" for row in range(40))]
SUM = sum(int(row.split(";")[0]) for row in COSTS[1:])


@pytest.mark.parametrize(
    "last", ["20000;Summe", "20000;Grand Total:", f"{SUM};Yhteensä", f"{SUM};a"]
)
def test_a_total_row_is_refused(load, last):
    with pytest.raises(ValueError, match="line 42: the last row looks like a total"):
        load("\n".join([*COSTS, last]))


@pytest.mark.parametrize(
    "last", [["120;total"], ["20000;rare"], ["120;total", "20000;total"], [f"{SUM};Summe", "1;a"]]
)
def test_a_rare_class_or_an_outlier_is_no_total(load, last):
    assert len(load("\n".join([*COSTS, *last]))[0]) == 40 + len(last)
