import numpy as np
import pytest

from hijax.core.errors import InputError
from hijax.tables.samples import Roles, select_samples
from hijax.tables.splitting import Split, validation_rows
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


@pytest.mark.parametrize("order", [ROWS, ROWS[::-1], np.random.default_rng(0).permutation(50)])
@pytest.mark.parametrize("ignore", [[], ["day"]])
def test_no_part_of_a_table_with_dates_trains_on_the_future(order, ignore):
    day = (np.datetime64("2031-01-01") + order // 2).astype(str)
    table = Table.from_data({"day": day, "x": np.sin(ROWS), "y": np.cos(ROWS)})
    samples = select_samples(table, Roles(ignore=ignore))
    parts = [*Split().rows(samples, 0), *Split(folds=4).rows(samples, 0)]
    assert [len(test) for _, test in parts] == [10] * 5
    for train, test in [*parts, validation_rows(samples, 0.2, 0)]:
        assert max(day[train]) < min(day[test])
    ((train, test),) = Split().rows(select_samples(table, Roles(shuffle=True)), 0)
    assert max(day[train]) > min(day[test])


def test_a_named_time_orders_the_split_and_its_groups():
    for roles in (Roles(time="site"), Roles(time="site", group="site")):
        assert Split(0.1).rows(select_samples(TABLE, roles), 0)[0][1].tolist() == [0, 1, 2, 3, 4]


def test_validation_rows_follow_an_ordered_split():
    training = Split(ordered=True).training(PLAIN, ROWS[:40])
    assert validation_rows(training, 0.1, seed=0)[1].tolist() == [36, 37, 38, 39]


def test_repeats_that_a_few_categories_must_give_are_not_kept_together():
    table = Table.from_data({"a": ROWS % 4, "b": ROWS % 3, "y": ROWS % 4 > 1})
    assert select_samples(table).groups is None
