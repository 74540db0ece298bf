import numpy as np
import pandas as pd
import pytest
import xarray as xr
from typer.testing import CliRunner

import hijax
from hijax.analysis import report
from hijax.cli import app
from hijax.core.errors import InputError


@pytest.fixture
def grid(result):
    """A sweep over a × b whose loss falls from 100 to 10 a + b."""
    cells = [
        [
            result([[100 + run, 50, 10 * a + b] for run in range(8)]).assign_coords(
                label=f"a={a}, b={b}"
            )
            for b in (1, 2, 3)
        ]
        for a in (1, 2)
    ]
    stacked = xr.combine_nested(cells, ["a", "b"], coords="all")
    return stacked.assign_coords(a=[1, 2], b=[1, 2, 3]).transpose("a", "b", ...).copy(deep=True)


@pytest.fixture
def drawn(monkeypatch):
    """The figures by name, kept and not rendered."""
    figures = {}

    def keep(new, folder):
        folder.mkdir(exist_ok=True)
        figures.update(new)

    monkeypatch.setattr(report.style, "save_figures", keep)
    return figures


def test_a_heat_map_puts_each_cell_in_its_place(grid, drawn, tmp_path):
    grid["status"][1, 0] = hijax.Status.RUNNING
    (part,) = report.write_report(grid, tmp_path, target=12)
    axes = drawn["grid-loss"].axes[0]
    assert axes.images[0].get_array().tolist() == [[11, 12, 13], [None, 22, 23]]
    assert (axes.get_ylabel(), axes.get_xlabel()) == ("a", "b")
    assert drawn["grid-solved"].axes[0].images[0].get_array()[0].tolist() == [100, 100, 0]
    assert "No run is finished for: a=2, b=1." in part.notes


def test_problems_are_not_ranked_together(grid, drawn, tmp_path):
    parts = report.write_report(grid.rename(a="problem"), tmp_path)
    assert [part.summary["Method"][0] for part in parts] == ["a=1, b=1", "a=2, b=1"]


def test_repeated_cells_count_once(grid, drawn, tmp_path):
    (part,) = report.write_report(grid.isel(a=0, b=[0, 0, 1]), tmp_path)
    assert part.summary["Runs"].tolist() == [8, 8]


def test_long_histories_are_thinned_and_keep_their_end(grid, drawn, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "HISTORY_BYTES", 1)
    (part,) = report.write_report(grid, tmp_path)
    assert "2 of each run's 3 records" in part.notes[0]
    assert part.summary["Median final loss"][0].value == 11


def test_the_command_says_what_an_unfinished_sweep_lacks(tmp_path):
    settings = {"grid": {"learning_rate": [0.1, 0.5]}, "steps": 20, "out": tmp_path}
    for seeds in (6, 8):
        chunks = set(tmp_path.glob("*.nc"))
        whole = hijax.sweep(hijax.bp(), hijax.problems.xor(), seeds=seeds, **settings)
    for chunk in set(tmp_path.glob("*.nc")) - chunks:
        chunk.unlink()

    printed = CliRunner().invoke(app, ["report", str(tmp_path)], catch_exceptions=False).stdout
    for text in (printed, (tmp_path / "report" / "report.md").read_text(encoding="utf-8")):
        assert "4 of 16 runs" in text
        assert "seeds 6 to 7" in text
    summary = pd.read_csv(tmp_path / "report" / "summary.csv")
    assert summary["Runs"].tolist() == [6, 6]
    np.testing.assert_allclose(summary["Median final loss"], whole.loss[:, :6, -1].median("seed"))

    for chunk in chunks:
        chunk.unlink()
    with pytest.raises(InputError, match="No run is finished"):
        CliRunner().invoke(app, ["report", str(tmp_path)], catch_exceptions=False)


def test_a_sweep_is_compared_by_its_cells_and_never_pooled(grid):
    found = hijax.analysis.compare(grid)
    assert found.ranking[:2] == ["a=1, b=1", "a=1, b=2"]
    assert found.summary["Runs"].tolist() == [8] * 6
    with pytest.raises(InputError, match="cells along b"):
        hijax.analysis.compare({"a=1": grid.sel(a=1)})
    with pytest.raises(InputError, match="one number for each run"):
        hijax.analysis.compare_samples({"a=1": grid.loss.sel(a=1, step=2)})
