"""Does starting a network by a search lower its test error, at equal cost?

python experiments/hybrids_on_tables.py --data FOLDER --out results/hybrids

FOLDER holds CSV files whose last column is the target.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.stats import wilcoxon

import hijax
from hijax.algorithms import SEARCHES
from hijax.analysis import statistics, tables
from hijax.analysis.report import write_report

HIDDEN, BUDGET, VALIDATION = 8, 10_000, 0.15


def from_small_weights(trainer: hijax.Algorithm) -> hijax.Algorithm:
    """A search of one individual and no generations is one draw, here from U(-0.1, 0.1)."""
    return hijax.then_train(hijax.random_search(population=1, bounds=(-0.1, 0.1)), trainer, 0)


HYBRIDS = {f"{name}_bp": hijax.then_train(make()) for name, make in SEARCHES.items()}
CONTROLS = {
    "LM from small weights": from_small_weights(hijax.lm()),
    "Adam from small weights": from_small_weights(hijax.adam()),
    "restarted LM": hijax.restart(hijax.lm(), period=50),
}


def against(rmse: xr.DataArray, control: str) -> pd.Series:
    """For each hybrid, its ratio of test errors, and the tables on which it wins and loses.

    A seed's split is the same for all methods, so the test is Wilcoxon's, on the pairs.
    """
    logs = np.log(rmse.sel(algorithm=list(HYBRIDS)) / rmse.sel(algorithm=control, drop=True))
    logs = logs.transpose("problem", "algorithm", "seed").values
    is_real = np.array([statistics.holm(p) for p in wilcoxon(logs, axis=-1).pvalue]) < 0.05
    signs = is_real * np.sign(np.median(logs, axis=-1))
    cells = zip(np.exp(logs.mean((0, 2))), (signs < 0).sum(0), (signs > 0).sum(0), strict=True)
    return pd.Series([f"{ratio:.3f} ({won}–{lost})" for ratio, won, lost in cells], list(HYBRIDS))


def study(files: list[Path], seeds: int, out: Path) -> pd.DataFrame:
    problems: dict[str, Any] = {
        file.stem: hijax.table_splits(
            file, HIDDEN, task="regression", validation_fraction=VALIDATION
        )
        for file in files
    }
    methods = HYBRIDS | CONTROLS
    result = hijax.sweep(methods, problems, seeds=seeds, budget=BUDGET, every=10, out=out / "runs")
    write_report(result, out)
    verdicts = pd.DataFrame({name: against(result.test_loss**0.5, name) for name in CONTROLS})
    verdicts = verdicts.reset_index(names="Hybrid")
    tables.write_csv(verdicts, out / "verdicts.csv")
    return verdicts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--out", type=Path, default=Path("results/hybrids"))
    parser.add_argument("--seeds", type=int, default=30)
    options = parser.parse_args()
    found = study(sorted(options.data.glob("*.csv")), options.seeds, options.out)
    print(tables.as_markdown(found))
