import zipfile
from datetime import datetime
from pathlib import Path

import numpy as np
import pytest
from scipy.io import savemat

from hijax.core.errors import InputError
from hijax.tables import limits
from hijax.tables.reading import ReadOptions, read_table

HERE = Path(__file__).parent
CLEAN = np.loadtxt(HERE / "forms/clean.csv", delimiter=",", skiprows=1)


def columns(path, **options):
    table = read_table(path, ReadOptions(**options))
    return as_lists(table)


def as_lists(table):
    columns = table.select(table.filled_names).columns
    return {name: column.written.tolist() for name, column in columns.items()}


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_bytes(text.encode(options.get("encoding", "utf-8")))
        return columns(tmp_path / "table.csv", **options)

    return read


@pytest.fixture
def read_mat(tmp_path):
    def read_mat(arrays, **options):
        savemat(tmp_path / "table.mat", arrays)
        return columns(tmp_path / "table.mat", **options)

    return read_mat


@pytest.mark.parametrize("path", sorted((HERE / "forms").iterdir()), ids=lambda path: path.name)
def test_every_form_holds_the_same_numbers(path):
    np.testing.assert_array_equal(np.transpose(list(columns(path).values())), CLEAN)


@pytest.mark.parametrize("name", ["gbk.csv", "utf16-tabs.txt", "title-and-empty-sheet.xlsx"])
def test_chinese_names_survive(name):
    assert list(columns(HERE / "forms" / name)) == ["气温", "气压", "相对湿度", "能见度"]


@pytest.mark.parametrize(
    "text",
    [
        "a,b\r1025.5,-2\r3,4",
        "a;b\n1.025,5;-2\n3;4\n",
        'a,b\n"1,025.5",−2\n3,400%\n',
        "a | b\n1 025.5 | -2\n３ | $4\n",
        "  a   b\n  1025.5  -2\n  3   4  \n",
        "Log\nexported,2024\n\na,b\n(m),(s)\n1025.5,-2\n,\n3,4\n",
        "a,b,\n1025.5,-2,\n3,4,\n",
        "a,b\n1025.5,-2\n3,4\nTotal,2\n",
    ],
)
def test_spellings_of_one_table(read, text):
    assert read(text) == {"a": [1025.5, 3], "b": [-2, 4]}


@pytest.mark.parametrize(
    "text",
    [
        "1,2,3\n4,5,6\n7,8,9\n",
        ",,3\n4,5,6\n7,8,9\n",
        "NA,?,3\n4,5,6\n7,8,9\n",
        "pink,1\nred,2\nred,3\n",
        "red,\nred,2\nblue,3\n",
        "red,yes\nblue,no\nred,yes\n",
    ],
)
def test_a_first_row_of_data_is_not_taken_for_a_header(read, text):
    assert [len(column) for column in read(text).values()][-1] == 3


def test_a_table_of_text_alone_has_its_header_found(read):
    assert list(read("colour,ripe\nred,yes\ngreen,no\nred,yes\n")) == ["colour", "ripe"]


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a,b\n1,2\n\n3,oops\n5,6\n", "Row 4, column 'b': 'oops'"),
        ("a,b\n1,oops\n3,4\n5,6\n", "Row 2, column 'b': 'oops'"),
        ("a,b\nred,oops\nblue,4\npink,6\n", "Row 2, column 'b': 'oops'"),
        ("1,oops\n3,4\n5,6\n", "Row 1, column 'column 2': 'oops'.*--header-row 1"),
        ("red,oops\nred,4\nblue,6\n", "Row 1, column 'column 2': 'oops'"),
        ("a,b\n1,2\n3,inf\n", "Row 3, column 'b': 'inf'"),
        ("a,b\n1,2\n3,2024_01\n", "Row 3, column 'b': '2024_01'"),
        ("a,b\n" + "1,2\n" * 500 + "x,2\n", "Row 502, column 'a': 'x'"),
    ],
)
def test_a_stray_word_is_reported_with_its_place(read, text, place):
    with pytest.raises(InputError, match=place):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no data"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Row 3 does not have the 2 cells"),
        ("a b c\n1 2 3\n4 6\n7 8 9\n", "Row 3 does not have the 3 cells"),
        ('a,b\n1,x\n2,"y\n3,x\n', "Row 3 opens a quotation mark"),
        ("a\tb\n1,234\t5\n2,345\t6\n", "--decimal"),
        ("0,1,2\n" + "0.5,1.5,7\n" * 10, "--header-row 0"),
        ("400,410,420,kind\n" + "5,9,7,oak\n" * 10, "--header-row 1"),
    ],
)
def test_a_broken_or_ambiguous_file_is_refused(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_options_settle_what_the_file_leaves_open(read):
    assert read("a\tb\n1,234\t5\n", decimal=",") == {"a": [1.234], "b": [5]}
    assert read("400,410\n1,2\n", header_row=1) == {"400": [1], "410": [2]}
    assert read("量,b\n1,2\n", encoding="big5", delimiter=",") == {"量": [1], "b": [2]}


def test_repeated_and_missing_names_are_told_apart(read):
    assert list(read(",a,a\n0,1,2\n1,3,4\n")) == ["column 1", "a", "a (column 3)"]


@pytest.mark.parametrize("name", ["absent.csv", "bad.csv", "bad.xlsx", "bad.xls", "bad.mat"])
def test_an_unreadable_file_is_named(tmp_path, name):
    if name.startswith("bad"):
        (tmp_path / name).write_bytes(np.random.default_rng(0).bytes(500))
    with pytest.raises(InputError, match=name):
        read_table(tmp_path / name)


def test_workbooks():
    expected = {"size": [1, 2], "colour": ["red", "blue"], "price": [2.5, 4]}
    assert columns(HERE / "workbooks/offset.xls") == expected
    assert columns(HERE / "workbooks/two-sheets.xlsx", sheets=["2023"]) == expected
    with pytest.raises(InputError, match=r"sheets '2023' \(3×3\), '2024' .*--sheet"):
        columns(HERE / "workbooks/two-sheets.xlsx")
    with pytest.raises(InputError, match="stray cells"):  # as a grid it would take 512 GiB
        columns(HERE / "workbooks/stray-last-cell.xlsx")


def test_matlab_samples_lie_along_the_shared_axis(read_mat):
    x, y = np.arange(15.0).reshape(3, 5), np.arange(6.0).reshape(3, 2)
    assert read_mat({"X": x, "Y": y}) == read_mat({"X": x.T, "Y": y.T, "rate": 0.1})
    assert read_mat({"P": x.T, "T": y})["T 2"] == [1, 3, 5]


def test_matlab_labels_may_be_one_hot_or_text(read_mat):
    x = np.arange(8.0).reshape(2, 4)
    assert read_mat({"P": x, "T": np.eye(3)[:, [2, 0, 1, 0]]})["T"] == [3, 1, 2, 1]
    assert read_mat({"X": x, "Y": np.array(list("abab"), object)})["Y"] == list("abab")


def test_matlab_ambiguity_lists_the_candidates(read_mat):
    arrays = {"a": np.eye(3), "b": np.arange(3.0)}
    with pytest.raises(InputError, match=r"a \(3×3\), b \(3\).*--variable"):
        read_mat(arrays)
    with pytest.raises(InputError, match="--samples rows"):
        read_mat(arrays, variables=["a", "b"])
    assert read_mat(arrays, variables=["a", "b"], samples="rows")["b"] == [0, 1, 2]
    with pytest.raises(InputError, match="same samples"):
        read_mat({"X": np.ones((4, 2)), "Y": np.ones(3)})


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS"])
@pytest.mark.parametrize("name", ["clean.csv", "input-output.mat", "title-and-empty-sheet.xlsx"])
def test_limits_are_enforced(monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(InputError, match="the limit is 3"):
        read_table(HERE / "forms" / name)


def test_an_excel_error_is_missing_in_a_csv_file_as_in_its_workbook(read):
    np.testing.assert_array_equal(read("a,b\n1,2\n#DIV/0!,3\n4,5\n")["a"], [1, np.nan, 4])


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S+08:00",
        "%Y/%m/%d %H:%M:%S",
        "%d.%m.%Y %H:%M",
        "%d/%m/%y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "'%d-%b-%Y %H:%M:%S'",
        "%B %d, %Y %H:%M",
        "%Y年%m月%d日 %H:%M",
    ],
)
def test_spellings_of_dates(read, spelling):
    dates = [datetime(2031, 2, 1, 6), datetime(2031, 2, 13, 18)]
    text = "t;y\n" + "".join(f"{date.strftime(spelling)};1\n" for date in dates) + ";1\n"
    np.testing.assert_array_equal(read(text)["t"], [22311.25, 22323.75, np.nan])


def test_an_ambiguous_day_and_month_is_asked_about(read):
    text = "t,y\n01/02/1970,1\n02/02/1970,2\n"
    with pytest.raises(InputError, match=r"'01/02/1970'.*--date-order dmy or --date-order mdy"):
        read(text)
    assert [read(text, date_order=order)["t"] for order in ("dmy", "mdy")] == [[31, 32], [1, 32]]
    with pytest.raises(InputError, match="'13/02/1970' is no date in the order mdy"):
        read(text + "13/02/1970,3\n", date_order="mdy")
    with pytest.raises(InputError, match="Row 4, column 't': '1970-02-30' is not a date"):
        read("t,y\n1970-02-01,1\n1970-02-02,2\n1970-02-30,3\n")


def test_words_that_a_parser_would_take_for_dates_stay_text(read):
    assert read("a,b,y\nMay,1-2,1\nJune,3-4,2\n") == {
        "a": ["May", "June"],
        "b": ["1-2", "3-4"],
        "y": [1, 2],
    }


@pytest.mark.parametrize(
    ("labels", "encoding"),
    [("是 否", "gbk"), ("合格 不合格", "gbk"), ("Größe Höhe", "cp1252"), ("°C µm", "cp1252")],
)
def test_a_few_labels_are_enough_to_tell_the_encoding(tmp_path, labels, encoding):
    labels = labels.split() * 20
    (tmp_path / "t.csv").write_text("a,b\n" + "".join(f"1.25,{x}\n" for x in labels), encoding)
    assert columns(tmp_path / "t.csv")["b"] == labels


ROWS = "1,5\n2,7\n3,4\n"


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        (f"a,b\n{ROWS}\nc,d\n{ROWS}", "A1:B4, A6:B9"),
        ("a,b,,a,b\n" + "1,2,,3,4\n" * 3, "A1:B4, D1:E4"),
        ("a,b,,c,d\n" + "1,2,,3,4\n" * 3 + "1,2,,,\n" * 9, "A1:B13, D1:E4"),
    ],
)
def test_several_tables_in_one_file_are_listed(read, text, ranges):
    with pytest.raises(InputError, match=f"{ranges}.*--range"):
        read(text)
    assert list(read(text, cell_range="A1:B4")) == ["a", "b"]


def test_a_blank_row_or_a_sparse_column_makes_no_second_table(read):
    assert read(f"a,b\n{ROWS}\n\n4,8\n5,9\n6,10\n")["a"] == [1, 2, 3, 4, 5, 6]
    assert list(read("a,b,,c\n1,2,,3\n" + "1,2,,\n" * 9)) == ["a", "b", "c"]


def test_tabs_that_align_a_table_with_gaps_are_refused(read):
    with pytest.raises(InputError, match="'b' has no cells under it"):
        read("a\t\tb\tc\n1\t2\t\t3\n4\t5\t\t\n6\t7\t\t8\n")


def test_two_files_are_inputs_and_outputs(tmp_path):
    def both(inputs, outputs):
        (tmp_path / "x.csv").write_text(inputs)
        (tmp_path / "y.csv").write_text(outputs)
        table = read_table(tmp_path / "x.csv", outputs=tmp_path / "y.csv")
        return {name: as_lists(table)[name] for name in table.outputs}

    assert both(f"a,b\n{ROWS}", "oak,ash\n0,1\n1,0\n0,1\n") == {"y": ["ash", "oak", "ash"]}
    assert both("1,2,4\n5,7,4\n", "9,8,6\n") == {"y": [9, 8, 6]}
    with pytest.raises(InputError, match="x has 3 rows and y has 2"):
        both(ROWS, "1\n2\n")


def test_no_matlab_array_is_dropped_unmentioned(tmp_path, read_mat):
    read_mat({"X": np.ones((4, 2)), "Y": np.ones(4), "cube": np.ones((2, 2, 2))})
    assert read_table(tmp_path / "table.mat").notes == ("variable 'cube': not used",)
    with pytest.raises(InputError, match="variable Y is no matrix"):
        read_mat({"X": np.ones((4, 2)), "Y": {"label": 1}})


def test_a_far_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    with (
        zipfile.ZipFile(HERE / "workbooks/stray-last-cell.xlsx") as source,
        zipfile.ZipFile(tmp_path / "far.xlsx", "w") as copy,
    ):
        for name in source.namelist():
            copy.writestr(name, source.read(name).replace(b"XFD", b"BZ"))
    with pytest.raises(InputError, match="as far as BZ1048576"):
        read_table(tmp_path / "far.xlsx")
