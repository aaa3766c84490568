"""One table in every form, and the options that say what its cells mean."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest

from boostprune import load_table
from boostprune.data import arff, text

X = pd.DataFrame({"u": [1.5, 2.5, 3.5, 4.5], "v": [0.5, 0.25, 0.5, 0.75]})
Y = ["a", "b", "a", "b"]
TABLE = X.assign(c=Y)
ROWS = TABLE.to_csv(index=False, header=False)
KEEL = "@relation k\n@attribute u real[0,9]\n@attribute v real [0, 1]\n@attribute c{a, b}\n"
WRITERS = {
    **{
        f"t.csv{packing}": lambda path: TABLE.to_csv(path, index=False)
        for packing in ("", ".gz", ".GZ", ".bz2", ".xz", ".zip", ".tar.gz")
    },
    "index.csv": TABLE.to_csv,
    "repeated index.csv": TABLE.set_axis([0, 1, 0, 1]).to_csv,
    "named rows.csv": TABLE.set_axis(list("wxyz")).to_csv,
    "saved twice.csv": TABLE.reset_index(names="Unnamed: 0").to_csv,
    "write.table.txt": lambda path: TABLE.to_csv(path, sep=" ", index_label=False, quoting=2),
    "t.parquet": TABLE.set_axis([7, 3, 9, 9]).astype({"c": "category"}).to_parquet,
    "t.xlsx": lambda path: TABLE.to_excel(path, startrow=2, index=False),
    "index.xlsx": TABLE.to_excel,
    "keel.dat": lambda path: path.write_text(f"{KEEL}@inputs u, v\n@outputs c\n@data\n{ROWS}"),
    "t.arff.gz": lambda path: path.write_bytes(gzip.compress(f"{KEEL}@data\n{ROWS}".encode())),
}


@pytest.fixture
def load(tmp_path):
    def load(content, target="c", **options):
        (tmp_path / "data").write_text(content, encoding="utf-8")
        return load_table(tmp_path / "data", target, **options)

    return load


@pytest.mark.parametrize("name", WRITERS)
def test_every_form_gives_the_clean_table(name, tmp_path):
    WRITERS[name](tmp_path / name)
    for target in ("c", 2, -1):
        features, y = load_table(tmp_path / name, target)
        pd.testing.assert_frame_equal(features, X)
        assert y.tolist() == Y
    features, y = load_table(tmp_path / name)
    assert (list(features), y) == (["u", "v", "c"], None)
    assert load_table(tmp_path / name, "u", task="regression")[1].tolist() == X["u"].tolist()
    features.iloc[0, 0] = 0  # it is the user's own, not a view of PyArrow's memory


def test_row_labels_can_still_be_named(load):
    pd.testing.assert_frame_equal(load(TABLE.to_csv(), drop=["unnamed 1"])[0], X)
    assert list(load(TABLE.to_csv(), keep=["unnamed 1"])[0]) == ["unnamed 1", "u", "v"]
    assert list(load(TABLE.set_index("u").rename_axis(None).to_csv())[0]) == ["unnamed 1", "v"]


@pytest.mark.parametrize("rows", [ROWS, ROWS.replace(",", " "), "x,y,a\nz,y,b\nx,z,a\nx,y,b\n"])
def test_a_missing_header_is_named_and_loses_no_row(load, rows):
    for target in ("a", "c", -1, None):
        with pytest.raises(ValueError, match=r"no header.*header=False"):
            load(rows, target)
    features, y = load(rows, -1, header=False)
    assert (list(features), y.tolist()) == (["column 0", "column 1"], Y)
    assert load(rows, -1, header=True)[1].tolist() == Y[1:]


def test_names_may_be_numbers(load):
    assert list(load(f"400,410,c\n{ROWS}")[0]) == ["400", "410"]
    assert list(load("0,1,2\n1,5,0\n2,7,1\n", "2")[0]) == ["0", "1"]


def test_unlabelled_rows(load):
    content = f"u,v,c\njunk,0.5,?\n{ROWS}7,7,\n"
    with pytest.raises(ValueError, match=r'line 2: the target .*2 of 6 rows.*unlabelled="drop"'):
        load(content)
    pd.testing.assert_frame_equal(load(content, unlabelled="drop")[0], X)
    with pytest.raises(ValueError, match="line 8, column 'u': 'x'"):
        load(f"{content}x,1,a\n", unlabelled="drop")


def test_what_counts_as_missing(load):
    content = "region,code,c\nEU,1,a\nNA,NA,b\n?,-999.0,a\nAPAC,2,b\n"
    assert load(content)[0].isna().sum().tolist() == [2, 1]
    features, _ = load(content, nominal=["region", "code"])
    assert features["region"].cat.categories.tolist() == ["APAC", "EU", "NA"]
    assert features["code"].isna().tolist() == [False, True, False, False]
    features, _ = load(content, missing=["NA", -999])
    assert features.isna().to_numpy().T.tolist() == [[0, 1, 0, 0], [0, 1, 1, 0]]


def test_labels_neither_merge_nor_split(load):
    assert load("u,c\n1,01\n2,1\n2,2\n")[1].tolist() == ["01", "1", "2"]
    assert load("u,c\n1,01\n2,02\n")[1].tolist() == [1, 2]
    assert load("u,c\n1,caf\u00e9\n2,cafe\u0301\n2,go\n")[1].nunique() == 2
    assert load("u,c\n1,A+\n2,A-\n2,A\n")[1].nunique() == 3
    with pytest.warns(UserWarning, match=r"line 3.*'New_York' also occurs.*stay apart"):
        assert load("u,c\nNew York,a\nNew_York,b\n")[0]["u"].nunique() == 2


@pytest.mark.parametrize(
    "pattern",
    ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%SZ", "%d.%m.%Y", "%m/%d/%Y %H:%M", "%b %d, %Y", "%Y/%m/%d"],
)
def test_dates_are_days_in_every_format(pattern, load, tmp_path):
    table = pd.DataFrame(
        {"seen": pd.date_range("1970-01-02", periods=30, freq="5D"), "c": Y[:2] * 15}
    )
    days = list(range(1, 150, 5))
    assert load(table.to_csv(index=False, date_format=pattern))[0]["seen"].tolist() == days
    table.to_parquet(tmp_path / "t.parquet")
    table.to_excel(tmp_path / "t.xlsx")
    for name in ("t.parquet", "t.xlsx"):
        assert load_table(tmp_path / name, "c")[0]["seen"].tolist() == days


def test_dates_by_a_stated_format(load):
    rows = "02/01/1970,a\n01/02/1970,b\n"
    assert load(f"t,c\n{rows}", date_format="%d/%m/%Y")[0]["t"].tolist() == [1, 31]
    head = "@relation d\n@attribute t date 'dd/MM/yyyy'\n@attribute c {a,b}\n@data\n"
    assert load(head + rows)[0]["t"].tolist() == [1, 31]
    assert load("t,c\n6:00,a\n18:00,b\n")[0]["t"].tolist() == [0.25, 0.75]


def test_one_error_lists_every_column(load):
    rows = "".join(f"{n},{n}%,{n or 'x'},{'Ab'[n % 2]}{'bB'[n == 5]},{n / 7}\n" for n in range(30))
    with pytest.raises(ValueError, match="continuous") as error:
        load(f"id,share,size,kind,c\n{rows}")
    assert len(str(error.value).splitlines()) == 5
    assert all(f"{name!r}" in str(error.value) for name in ("id", "share", "size", "kind", "c"))


def test_a_sheet_by_name(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["a survey"]}).to_excel(book, sheet_name="notes", index=False)
        TABLE.to_excel(book, sheet_name="data", index=False)
    with pytest.raises(ValueError, match="another `sheet`"):
        load_table(tmp_path / "t.xlsx", "c")
    pd.testing.assert_frame_equal(load_table(tmp_path / "t.xlsx", "c", sheet="data")[0], X)


@pytest.mark.parametrize("name", ["t.csv.gz", "t.csv.xz", "t.csv.zip", "t.parquet", "t.xlsx"])
def test_a_damaged_file_is_a_value_error(name, tmp_path):
    WRITERS[name](tmp_path / name)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:-25])
    with pytest.raises(ValueError, match="cannot be read"):
        load_table(tmp_path / name, "c")


def test_an_archive_holds_one_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.mkdir("data")
        archive.writestr("data/t.csv", TABLE.to_csv(index=False))
    pd.testing.assert_frame_equal(load_table(tmp_path / "t.zip", "c")[0], X)
    with zipfile.ZipFile(tmp_path / "t.zip", "a") as archive:
        archive.writestr("data/other.csv", ROWS)
    with pytest.raises(ValueError, match="holds 2 files"):
        load_table(tmp_path / "t.zip", "c")


def test_a_nested_column_must_be_dropped(tmp_path):
    TABLE.assign(tags=[[1], [2], [], [3]]).to_parquet(tmp_path / "t.parquet")
    with pytest.raises(ValueError, match="'tags' holds neither numbers nor text"):
        load_table(tmp_path / "t.parquet", "c")
    pd.testing.assert_frame_equal(load_table(tmp_path / "t.parquet", "c", drop=["tags"])[0], X)


def test_an_archive_is_refused_as_soon_as_it_passes_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "MAX_FILE_BYTES", 100_000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"0" * 2**23)[:-25])  # its end is never reached
    with zipfile.ZipFile(tmp_path / "t.xlsx", "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("sheet.xml", "0" * 200_000)
    for name in ("t.gz", "t.xlsx"):
        with pytest.raises(ValueError, match="more than the limit"):
            load_table(tmp_path / name, "c")


def test_too_many_cells_are_refused_before_any_is_stored(load, tmp_path, monkeypatch):
    monkeypatch.setattr(arff, "_parse_row", None)
    attributes = "".join(f"@attribute a{n} real\n" for n in range(15_000))
    with pytest.raises(ValueError, match="limit of 200,000,000 cells"):
        load(f"@relation r\n{attributes}@data\n" + "{}\n" * 15_000)
    book = openpyxl.Workbook()
    for row in range(1, 13_000):
        book.active.cell(row, 1 if row > 1 else 16_000, 1)
    book.save(tmp_path / "t.xlsx")
    monkeypatch.setattr("boostprune.data.text.MAX_CELLS", 20_000)
    with pytest.raises(ValueError, match="limit of 20,000 cells"):
        load_table(tmp_path / "t.xlsx")


@pytest.mark.parametrize("seed", range(10))
def test_random_tables_come_back_exactly(seed, load):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(40, 3)) * 10.0 ** rng.integers(-20, 12, 3)).add_prefix(
        "x"
    )
    table["category"] = rng.choice(['say "hi"', "a,b;c", "two\nlines", "größe"], 40)
    table = table.mask(rng.random(table.shape) < 0.1).assign(c=rng.integers(3, size=40))
    separator, decimal = [(",", "."), (";", ","), ("\t", "."), ("|", ",")][seed % 4]
    features, y = load(table.to_csv(sep=separator, decimal=decimal, index=seed % 3 == 0))
    expected = table.astype({"category": "category"})
    pd.testing.assert_frame_equal(features.assign(c=y), expected, check_exact=True)


def test_the_reference_files(shared):
    def read(name, target="c", **options):
        return load_table(shared / "inputs" / name, target, **options)

    for name in [
        "pandas-index.csv",
        "r-write-csv.csv",
        "r-write-table.txt",
        "keel.dat",
        "packed.csv.gz",
    ]:
        pd.testing.assert_frame_equal(read(name)[0], X)
    pd.testing.assert_frame_equal(read("unlabelled-row.csv", unlabelled="drop")[0], X)
    np.testing.assert_array_equal(read("no-header.data", -1, header=False)[0], X)
    assert read("na-level.csv", nominal=["region"])[0]["region"].nunique() == 3
    assert [read(name)[1].nunique() for name in ("leading-zeros.csv", "two-accents.csv")] == [3, 2]
    assert read("dates.arff")[0]["seen"].tolist() == [18266, 18322, 18270, 18328]
    for path in (shared / "shift/heart-hospitals").iterdir():
        expected = np.genfromtxt(path, delimiter=",")
        np.testing.assert_array_equal(np.column_stack(load_table(path, -1, header=False)), expected)
    for row in pd.read_csv(shared / "tabular/manifest.csv", keep_default_na=False).itertuples():
        task = "regression" if row.task == "regression" else "classification"
        drop = row.drop.split(";") if row.drop else []
        features, _ = load_table(shared / "tabular" / row.file, row.target, task=task, drop=drop)
        assert (*features.shape, features.isna().sum().sum()) == (
            row.rows,
            row.features,
            row.missing_cells,
        )
