import gzip
import pickle

import numpy as np
import pandas as pd
import pytest

from boostprune import load_table

CLEAN = "size,colour,class\n1.5,red,yes\n-20,blé,no\n,red,no\n0.25,,yes\n"
SEMICOLONS = CLEAN.replace(",", ";")
ARFF = """% a comment
@RELATION 'a name'
@Attribute 'size' REAL [-20,2]
@attribute\tcolour { red, 'blé', unused}
@attribute "class" {no,yes}  % another

@DATA
1.5, 'red', yes
{0 -20, 1 "blé"}
?,red,no % a third
{0 0.25, 1 ?, 2 yes}
"""
SAVED = {
    "clean": CLEAN.encode(),
    "semicolons": SEMICOLONS.encode(),
    "decimal commas": SEMICOLONS.replace(".", ",").encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 without BOM": CLEAN.encode("utf-16-le"),
    "Latin-1": CLEAN.encode("latin-1"),
    "Windows lines": CLEAN.replace("\n", "\r\n").encode(),
    "blank rows": CLEAN.replace("\n", "\n\n,,\n").encode(),
    "title": f"Survey of 2024, by class\n\n{CLEAN}".encode(),
    "padded title": f"class,,\n{CLEAN}".encode(),
    "padded cells": CLEAN.replace(",", " , ").encode(),
    "trailing separator": CLEAN.replace("\n", ",\n").encode(),
    "missing words": CLEAN.replace("\n,", "\n?,").replace(",,", ",NA,").encode(),
    "Excel's hint": f"sep=;\n{SEMICOLONS}".encode(),
    "capital target": CLEAN.replace("class", "CLASS").encode(),
    "padded quotes": CLEAN.replace(",red", ', "red"').encode(),
    "spaces": CLEAN.replace("\n,", "\n?,").replace(",,", ",?,").replace(",", " ").encode(),
    "aligned": CLEAN.replace("\n,", "\n?,").replace(",,", ",?,").replace(",", "   ").encode(),
    "decomposed accents": CLEAN.replace("é", "e\u0301").encode(),
    "ARFF": ARFF.encode(),
}


@pytest.fixture
def load(tmp_path):
    def load(content, target="class", **options):
        (tmp_path / "data.txt").write_bytes(
            content.encode() if isinstance(content, str) else content
        )
        return load_table(tmp_path / "data.txt", target, **options)

    return load


def numbered(row, count=30):
    return "x,class\n" + "".join(f"{row(i)}\n" for i in range(count))


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(load, form):
    X, y = load(SAVED[form])
    assert list(X) == ["size", "colour"]
    np.testing.assert_array_equal(X["size"], [1.5, -20, np.nan, 0.25])
    assert X["colour"].tolist()[:3] == ["red", "blé", "red"]
    assert pd.isna(X["colour"][3])
    assert y.tolist() == ["yes", "no", "no", "yes"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (CLEAN + "3,red\n", "line 6: expected 3 cells, found 2"),
        (CLEAN + "3,red,no,4\n", "line 6: expected 3 cells, found 4"),
        (CLEAN + '3,"red,no\n4,red,no\n', "line 6: a quote is not closed"),
        (CLEAN + "3,red,\n", "line 6: the target 'class' is missing"),
        (CLEAN + "3x,red,no\n", "line 6, column 'size': '3x' is not a number"),
        (CLEAN + "1e999,red,no\n", "line 6, column 'size': '1e999' is too large"),
        (CLEAN + "3,red,Yes\n", "line 6, column 'class': 'Yes' also occurs in another letter case"),
        (CLEAN + CLEAN, "line 6: the header is repeated"),
        (CLEAN.replace("yes", "no"), "one class only"),
        (CLEAN.replace("class", "clas"), "Did you mean 'clas'"),
        (CLEAN.replace("size", "colour"), "more than one column is named 'colour'"),
        ("x;class\n1,234;a\n2,500;b\n", "line 2.*decimal mark or a thousands separator"),
        ("x;class\n1.234;a\n987;b\n", "decimal mark or a thousands separator"),
        ("x;class\n1.5;a\n2.5;a\n2,5;b\n", "line 4.*not a number with the decimal mark"),
        ("x,class\n5%,a\n7%,b\n", "number with a symbol"),
        ("x,class\n01/02/2024,a\n01/03/2024,b\n", "line 2.*the day or the month first"),
        ("x,class\n2024-01-02,a\n2024-13-03,b\n", "line 3.*not a date in a known format"),
        ("x,class\n01,a\n1,b\n", "'01' also occurs with other leading zeros.*nominal"),
        ("x,class\n1,>50K\n2,no\n3,>50K.\n", "line 4.*'>50K.' also occurs.*'>50K' in line 2"),
        ("x,class\n1,café\n2,no\n3,cafe\n", "line 4.*another spelling"),
        ('x,class\n1,a\n\n"2\n",b\n,\n3,\n', "line 7: the target 'class' is missing"),
        ('x,class\n1,a\n2,"b\n3,a\n', "line 3: a quote is not closed"),
        ("x,class\n1,a\n2,b\ninf,a\n", "line 4.*'inf' is not a number"),
        (gzip.compress(CLEAN.encode(), mtime=0), "End its name with .gz"),
        (numbered(lambda i: f"{i % 3},{i / 7}"), "continuous"),
        (numbered(lambda i: f"{i},{i % 2}"), "'x' looks like an identifier"),
        (numbered(lambda i: f"person-{i},{i % 2}"), "'x' looks like an identifier"),
        ("", "no header"),
        ("x,class\n", "no header with rows"),
        (pickle.dumps([1]), "a pickle, which is never loaded"),
        (ARFF + "1,green,no\n", "line 12: 'green' is not a declared value"),
        (ARFF + "1,red\n", "line 12: expected 3 values"),
        (ARFF + "1,red,no,{2}\n", "line 12: row weights"),
        (ARFF + "{7 1}\n", "line 12: sparse index"),
        (ARFF.replace("REAL", "relational"), "line 3.*unsupported type"),
    ],
)
def test_what_cannot_be_read_names_its_cause(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_options_settle_ambiguity(load):
    assert load("x;class\n1,234;a\n2,500;b\n", decimal=",")[0]["x"].tolist() == [1.234, 2.5]
    assert load("x;class\n1,234;a\n2,500;b\n", decimal=".")[0]["x"].tolist() == [1234, 2500]
    assert load("x;class\n1.234,5;a\n2.500;b\n")[0]["x"].tolist() == [1234.5, 2500]
    assert load(numbered(lambda i: f"{i},{i % 2}"), keep=["x"])[1].dtype == int
    assert load(CLEAN, nominal=["SIZE"], drop=["colour"])[0]["size"].dtype == "category"
