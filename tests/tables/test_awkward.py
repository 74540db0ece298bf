"""Invented files that are awkward as real ones are. What is fitted to them is tested elsewhere."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat

import hijax
from hijax.core.errors import InputError
from hijax.tables.facts import facts
from hijax.tables.reading import ReadOptions, read_table
from hijax.tables.samples import Roles, select_samples
from hijax.tables.splitting import Split, validation_rows

FILES = Path(__file__).parent / "awkward"


def samples(name, roles=None, **options):
    return select_samples(read_table(FILES / name, ReadOptions(**options)), roles)


def test_a_workbook_s_numbers_are_never_parsed_again():
    found = samples("numbers-beside-comma-text.xlsx")
    first = [found.inputs.numbers("density")[0], found.inputs.numbers("temp")[0], found.y[0, 0]]
    assert first == [1.103, 22.5, 7.721]


def test_merged_cells_are_filled():
    assert "".join(samples("merged-cells.xlsx").inputs.texts("site")) == "".join(sorted("ABC" * 20))


def test_sparse_and_character_arrays_are_targets():
    sparse, labels = samples("sparse-targets.mat"), samples("char-labels.mat")
    assert (sparse.classes, labels.classes) == (("1", "2", "3"), ("cat", "dog", "emu"))
    np.testing.assert_array_equal(
        np.eye(3)[sparse.y], loadmat(FILES / "sparse-targets.mat")["Y"].toarray()
    )


def test_vectors_are_columns():
    found = samples("vectors.mat")
    assert (found.inputs.names, found.targets) == (["hour", "temp", "wind"], ("demand",))


def test_a_short_gbk_file_is_read_and_its_encoding_is_said():
    found = samples("short-gbk.csv")
    assert set(found.classes) == {"男", "女"}
    assert facts(found)["Read"][0].endswith("in GB18030")


def test_tabs_that_only_align_do_not_shift_the_names():
    assert samples("tab-aligned.txt", Roles(["units"])).y[0, 0] == 79_913_860


def test_notes_beside_a_table_are_left_out():
    found = samples("side-notes.xlsx")
    assert (len(found), found.columns) == (20, ("load", "sag"))
    assert "D6:E" in found.notes[0]


def test_stacked_tables_are_listed_and_chosen():
    with pytest.raises(InputError, match=r"A1:C21, A24:C43.*--range"):
        samples("stacked.xlsx")
    assert samples("stacked.xlsx", cell_range="A24:C43").y[[0, -1], 0].tolist() == [0.072, 0.016]


def test_two_sheets_are_inputs_and_outputs():
    found = samples("two-sheets.xlsx", sheets=["in", "out"])
    assert found.inputs.names == ["in 1", "in 2", "in 3", "in 4"]
    assert found.y[:6].tolist() == [1, 2, 1, 2, 1, 0]


@pytest.mark.parametrize("roles", [{"inputs": ["1-3"]}, {"ignore": ["4-39"]}])
def test_a_range_chooses_the_inputs(roles):
    found = samples("wide.csv", Roles(**roles))
    assert (found.inputs.names[-1], found.targets) == ("column 3", ("column 40",))
    with pytest.raises(InputError, match="within 1-40"):
        samples("wide.csv", Roles(ignore=["4-41"]))


def test_equal_rows_stay_on_one_side():
    found, rows = samples("duplicates.csv"), pd.read_csv(FILES / "duplicates.csv")["a"]
    parts = [*Split().rows(found, 0), *Split(folds=3).rows(found, 0)]
    for train, test in [*parts, validation_rows(found, 0.15, 0)]:
        assert test.size
        assert not set(rows[train]) & set(rows[test])
    assert f"side of the split: {rows.duplicated().sum()}" in Split().in_words(found)[1]


def test_row_numbers_are_no_input():
    assert samples("row-numbers.csv").inputs.names == ["a", "b"]


def test_a_formula_s_inputs_are_named():
    (note,) = facts(samples("formula-column.csv"))["Check"]
    assert "exactly a weighted sum of 'column 1', 'column 2'." in note
    assert not facts(samples("line.csv"))["Check"]


def test_codes_are_classes():
    assert len(samples("codes.csv").classes) == 4


def test_a_lone_series_does_not_blame_the_separator():
    with pytest.raises(InputError, match="single series") as raised:
        samples("series.csv")
    assert "separator" not in str(raised.value)


def test_a_sweep_holds_out_the_latest_rows_and_says_so(caplog):
    problem = hijax.table_splits(FILES / "time-order.csv", validation_fraction=0.1).make(3)
    stamps = [rows.x[0] for rows in (problem.train, problem.validation, problem.test)]
    assert (np.diff(np.concatenate(stamps)) > 0).all()
    assert "the latest 20 %, by 'stamp'" in caplog.text
