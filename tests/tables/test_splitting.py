import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.tables.samples import Roles, select_samples
from hijax.tables.splitting import Split
from hijax.tables.table import Table

ROWS = np.arange(50)
TABLE = Table.from_data({"x": ROWS, "site": 9 - ROWS // 5, "y": ROWS % 5 == 0})
PLAIN, GROUPED = select_samples(TABLE), select_samples(TABLE, Roles(group="site"))


@pytest.mark.parametrize("samples", [PLAIN, GROUPED], ids=["plain", "grouped"])
@pytest.mark.parametrize("ordered", [False, True])
def test_folds_hold_out_every_row_once(samples, ordered):
    parts = Split(folds=4, ordered=ordered).rows(samples, seed=0)
    assert sorted(np.concatenate([test for _, test in parts])) == list(ROWS)
    assert all(sorted([*train, *test]) == list(ROWS) for train, test in parts)


@pytest.mark.parametrize("split", [Split(0.25), Split(folds=3), Split(0.25, ordered=True)])
def test_groups_stay_whole(split):
    for train, test in split.rows(GROUPED, seed=1):
        assert not set(train // 5) & set(test // 5)


def test_a_random_split_keeps_a_rare_class_in_proportion():
    tests = [Split(0.2).rows(PLAIN, seed)[0][1] for seed in range(10)]
    assert {(len(test), PLAIN.y[test].sum()) for test in tests} == {(10, 2)}
    assert len(set(map(tuple, tests))) == 10


@pytest.mark.parametrize("samples", [PLAIN, GROUPED], ids=["plain", "grouped"])
def test_an_ordered_split_holds_out_the_last_rows(samples):
    assert Split(0.1, ordered=True).rows(samples, seed=0)[0][1].tolist() == [45, 46, 47, 48, 49]


def test_a_fraction_of_zero_trains_on_every_row():
    assert [tuple(map(len, part)) for part in Split(0).rows(PLAIN, seed=0)] == [(50, 0)]


@pytest.mark.parametrize("options", [{"test_fraction": 1}, {"test_fraction": 0.99}, {"folds": 11}])
def test_an_impossible_split_is_refused(options):
    with pytest.raises(InputError, match=r"--test-fraction|--folds"):
        Split(**options).rows(GROUPED, seed=0)
