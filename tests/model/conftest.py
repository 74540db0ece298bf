import numpy as np
import pandas as pd
import pytest

from hijax.model import blending
from hijax.model.method import Method
from hijax.model.training import train
from hijax.tables.samples import Roles, select_samples
from hijax.tables.table import Table


@pytest.fixture(scope="session")
def frame():
    """Every kind of column, under names that would be code if they were not kept as text."""
    random, rows = np.random.default_rng(0), 120
    inputs = {
        "气温": random.normal(15, 8, rows),
        "<script>": random.lognormal(0, 1.2, rows),
        "=1+1": random.choice(["北", "", "'''\n$x"], rows),
        "$x_$": np.where(random.random(rows) < 0.1, np.nan, random.normal(size=rows)),
    }
    inputs["when"] = pd.date_range("2031-01-01", periods=rows, freq="61h")[random.permutation(rows)]
    inputs["town"] = random.choice(["Old town", "Örby"], rows)
    signal = inputs["气温"] / 8 + (inputs["=1+1"] == "北")
    labels = np.array(["大雾", "=2+2", "<b>"])[np.digitize(signal, [1.7, 2.7])]
    return pd.DataFrame(inputs | {"a": signal, "b": 1e6 - 50 * signal, "label": labels})


@pytest.fixture(scope="session")
def models(frame):
    """A blend of every kind, whatever each would earn, with intervals and limits."""

    def fitted(method, **roles):
        samples = select_samples(Table.from_data(frame), Roles(shuffle=True, **roles))
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                blending, "find_shares", lambda _, kinds: np.ones(len(kinds)) / len(kinds)
            )
            return train(samples, method, seed=0).model

    return {
        "regressor": fitted(Method(members=8, steps=20), targets=["a", "b"], ignore=["label"]),
        "classifier": fitted(Method(hidden=4, members=4, steps=20), ignore=["a", "b"]),
    }
