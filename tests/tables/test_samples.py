import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.tables.samples import Roles, select_samples
from hijax.tables.table import Table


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
        ([10, 20, 30] * 5, ()),
    ],
)
def test_the_task_follows_from_the_target(y, classes):
    assert select(y).classes == classes


def test_roles_override_the_defaults():
    samples = select([0, 1, 0, 1], targets=["y", "1"], task="regression")
    assert (samples.targets, samples.inputs.names) == (("y", "a"), ["b"])
    np.testing.assert_array_equal(samples.y, [[0, 0], [1, 1], [0, 2], [1, 3]])
    assert not select([0, 1, 0], text=["a"], ignore=["b"]).inputs.is_numeric("a")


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
    assert select(["fog", "clear", "fog"]).facts()["Check"] == []
    assert select(["fog", "clear", "Fog", "fog"]).facts()["Check"] == [
        "column 'y': 'Fog' and 'fog' count as different values"
    ]


def test_a_row_counter_is_pointed_out():
    (note,) = select(np.linspace(0, 1, 12)).facts()["Check"]
    assert "'a' counts the rows" in note
