import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.tables.facts import facts
from hijax.tables.samples import Roles, select_samples
from hijax.tables.table import Table

RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=30)


def select(y, **roles):
    table = Table.from_data({"a": range(len(y)), "b": ["u"] * len(y), "y": y})
    return select_samples(table, Roles(**roles))


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (["fog", "clear", "fog"], ("clear", "fog")),
        (["+1", "-1", "1.0"], ("-1", "+1")),
        (["9", "10", "11"] * 5, ("9", "10", "11")),
        ([1, 2, 3, 1], ()),
        ([0, 33, 70] * 5, ("0", "33", "70")),
        ([0.5, 2, 3] * 5, ()),
        (["Old town", "Old\xa0town", "New"], ("New", "Old town")),
    ],
)
def test_the_task_follows_from_the_target(y, classes):
    assert select(y).classes == classes


def test_roles_override_the_defaults():
    samples = select([0, 1, 0, 1], targets=["y", "1"], task="regression")
    assert (samples.targets, samples.inputs.names) == (("y", "a"), ["b"])
    np.testing.assert_array_equal(samples.y, [[0, 0], [1, 1], [0, 2], [1, 3]])
    assert select([0, 1, 0], text=["a"], ignore=["b"]).inputs.kind("a") == "text"


def test_rows_without_a_target_are_dropped_and_reported():
    samples = select([1.5, None, 2.5, 4.0])
    assert samples.inputs.numbers("a").tolist() == [0, 2, 3]
    assert samples.notes == ("rows without a target: 1, from row 2",)


@pytest.mark.parametrize(
    ("y", "roles", "message"),
    [
        ([1.0], {}, "at least 3 rows"),
        ([2.5] * 4, {}, "'y' is '2.5' in every row"),
        ([1, 2, 3], {"targets": ["yy"]}, "Did you mean 'y'"),
        ([1, 2, 3], {"ignore": ["a", "b"]}, "needs an input column"),
        (["p", "q", "r"], {}, "Labels must repeat"),
        (["p", "q", "p"], {"task": "regression"}, "Row 1, column 'y'"),
    ],
)
def test_a_table_that_cannot_be_learnt_is_refused(y, roles, message):
    with pytest.raises(InputError, match=message):
        select(y, **roles)


def test_a_label_typed_in_two_ways_is_pointed_out():
    assert facts(select(["fog", "clear", "fog"]))["Check"] == []
    assert facts(select(["fog", "clear", "Fog", "fog"]))["Check"] == [
        "column 'y': 'Fog' and 'fog' count as different values"
    ]


@pytest.mark.parametrize(
    ("name", "values", "is_input"),
    [
        ("n", np.arange(30), False),
        ("n", np.delete(np.arange(33), [4, 9, 20]), False),
        ("n", np.arange(30)[::-1], False),
        ("Sample ID", RANDOM.permutation(30), False),
        ("序号", np.arange(30) ** 2, False),
        ("rank", RANDOM.permutation(30), True),
        ("dose", 5 * np.arange(30), True),
        ("year", np.arange(1990, 2020), True),
    ],
)
def test_a_column_that_numbers_the_rows_is_no_input(name, values, is_input):
    table = Table.from_data({name: values, "x": NOISE, "y": NOISE**2})
    assert (name in select_samples(table).inputs.names) == is_input
    assert select_samples(table, Roles(inputs=["1-2"])).inputs.names == [name, "x"]


def test_a_count_that_is_the_only_input_stays():
    assert select_samples(Table.from_data({"x": range(30), "y": NOISE})).inputs.names == ["x"]


@pytest.mark.parametrize(
    ("name", "first", "step"),
    [
        ("when", 47_849, 1),  # Excel
        ("a", 47_849, 1),
        ("a", 741_809, 1),  # MATLAB
        ("time", 1_924_992_000, 86_400),  # Unix
        ("日期", 20310101, 1),
    ],
)
def test_a_program_s_numbers_for_dates_are_dates(name, first, step):
    samples = select_samples(Table.from_data({name: first + step * np.arange(30), "y": NOISE}))
    days = np.arange("2031-01-01", "2031-01-31", dtype="datetime64[D]").astype(float)
    np.testing.assert_array_equal([samples.inputs.days(name), samples.times], [days, days])


@pytest.mark.parametrize(
    ("name", "order"), [("pay", np.arange(30)), ("pay a year", NOISE.argsort())]
)
def test_amounts_of_the_size_of_serial_dates_stay_numbers(name, order):
    samples = select_samples(Table.from_data({name: 30_000 + 1000 * order, "y": NOISE}))
    assert (samples.inputs.kind(name), samples.times) == ("number", None)


def test_a_target_that_is_a_product_of_inputs_is_pointed_out():
    a, b, c = RANDOM.uniform(1, 2, (3, 30))
    table = Table.from_data({"a": a, "b": b, "c": c, "y": a / c**2})
    (note,) = facts(select_samples(table))["Check"]
    assert "product of powers of 'a', 'c'." in note
