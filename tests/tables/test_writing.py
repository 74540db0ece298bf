import io

import pandas as pd

from hijax.tables.reading import ReadOptions, read_table
from hijax.tables.writing import write_csv


def test_cells_are_echoed_with_decimal_points_and_without_formulas(tmp_path):
    (tmp_path / "t.csv").write_text("=a;b;prediction\n-1,5;-x;@c\n;-;+1\n")
    table = read_table(tmp_path / "t.csv", ReadOptions(header_row=1))
    file = io.StringIO()
    write_csv(table, pd.DataFrame({"prediction": [-0.25, 1e-20]}), file)
    assert file.getvalue().splitlines() == [
        "'=a,b,prediction (input),prediction",
        "-1.5,'-x,'@c,-0.25",
        ",-,+1,1e-20",
    ]
