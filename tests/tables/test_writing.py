import io

import pandas as pd

from hijax.tables.table import Table
from hijax.tables.writing import write_csv


def test_cells_are_echoed_with_decimal_points_and_without_formulas():
    cells = pd.DataFrame({"=a": ["-1,5", ""], "b": ["-x", "-"], "prediction": ["@c", "+1"]})
    file = io.StringIO()
    write_csv(Table(cells, decimal=","), pd.DataFrame({"prediction": [-0.25, 1e-20]}), file)
    assert file.getvalue().splitlines() == [
        "'=a,b,prediction (input),prediction",
        "-1.5,'-x,'@c,-0.25",
        ",-,+1,1e-20",
    ]
