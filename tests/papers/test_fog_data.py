import numpy as np
import pytest

from hijax.papers import fog_data


@pytest.fixture(scope="module")
def table():
    return fog_data.load()


def test_the_table_is_whole(table):
    foggy = table.query("fog == 1")
    assert (len(table), len(foggy), foggy["day"].nunique()) == (23006, 199, 33)
    assert np.isfinite(table[fog_data.INPUTS]).all(axis=None)


def test_folds_test_every_row_once_on_days_they_never_saw(table):
    folds = fog_data.folds(table)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(table)))
    assert len({len(fold.train) for fold in folds}) == 1
    for train, test in folds:
        assert set(table["day"][train]).isdisjoint(table["day"][test])
        assert table["fog"][train].sum() + table["fog"][test].sum() == 199


@pytest.mark.parametrize(("seed", "foggy_tests"), [(0, 2), (1, 1)])
def test_a_draw_is_13_balanced_rows(table, seed, foggy_tests):
    train, test = fog_data.balanced_draw(table, seed)
    assert (len(train), len({*train, *test})) == (10, 13)
    assert (table["fog"][train].sum(), table["fog"][test].sum()) == (5, foggy_tests)
