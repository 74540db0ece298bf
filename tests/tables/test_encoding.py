import numpy as np
import pandas as pd
import pytest

from hijax.core.errors import InputError
from hijax.tables.encoding import learn_encoder
from hijax.tables.table import Table

TRAINING = Table.from_data(
    {
        "size": [1.0, None, 1.0, 5.0],
        "colour": ["red", "blue", "red", "red"],
        "id": ["a", "b", "c", "d"],
        "site": [7, 7, 7, 7],
    }
)


def test_features_match_a_hand_worked_table():
    encoder, notes = learn_encoder(TRAINING)
    assert [note.split(":")[0] for note in notes] == ["column 'id'", "column 'site'"]
    new = Table.from_data({"colour": ["RED", "green"], "size": [5.0, None]})
    # size is filled to 1, 1, 1, 5: mean 2 and variance 3. Then its gap, blue and red, centred.
    expected = [[3**0.5, -0.25, -0.25, 0.25], [-(3**-0.5), 0.75, -0.25, -0.75]]
    np.testing.assert_allclose(encoder.features(new), expected)
    assert encoder.sources.tolist() == [0, 0, 1, 1]


def test_an_unseen_category_and_a_first_gap_are_reported():
    encoder, _ = learn_encoder(Table.from_data({"a": [1, 2, 9], "b": ["u", "v", "u"]}))
    assert encoder.surprises(Table.from_data({"a": [1, None], "b": ["u", "w"]})) == [
        "column 'a': 1 missing, taken as 2",
        "column 'b': 1 unseen, taken as no known category, such as 'w' in row 2",
    ]


def test_only_a_skewed_column_gains_a_logarithm():
    normal = np.random.default_rng(0).normal(size=500)
    table = Table.from_data({"even": normal, "skewed": np.exp(normal)})
    encoder, _ = learn_encoder(table)
    assert encoder.sources.tolist() == [0, 1, 1]
    assert np.corrcoef(encoder.features(table)[:, 2], normal)[0, 1] > 0.99


def test_categories_cannot_widen_a_table_past_the_limit():
    table = Table.from_data({f"c{i}": [f"v{k // 2}" for k in range(100)] for i in range(41)})
    with pytest.raises(InputError, match="2,050 features"):
        learn_encoder(table)


def test_a_no_break_space_or_padding_makes_no_second_category():
    encoder, _ = learn_encoder(
        Table.from_data({"a": ["Old town", "Old\xa0town", "x", "X", "X\0"] * 3})
    )
    assert encoder.category.tolist() == ["Old town", "X", "x"]
    features = encoder.features(Table.from_data({"a": ["Old  town", "Old\xa0town", "X", "x"]}))
    assert features.argmax(axis=1).tolist() == [0, 0, 1, 2]


def test_a_date_gives_its_season_hour_and_weekday():
    dates = pd.date_range("2031-01-01", periods=1800, freq="5h", tz="Asia/Shanghai")
    table = Table.from_data({"t": dates})
    encoder, _ = learn_encoder(table)
    features = encoder.features(table) * encoder.spread + encoder.centre
    season, hour = 2 * np.pi * (dates.day_of_year - 1) / 365, 2 * np.pi * dates.hour / 24
    np.testing.assert_allclose(features[:, 1:3].T, [np.sin(season), np.cos(season)], atol=0.03)
    np.testing.assert_allclose(features[:, 3:5].T, [np.sin(hour), np.cos(hour)], atol=1e-9)
    np.testing.assert_array_equal(features[:, 5:].argmax(axis=1), dates.day_of_week)
