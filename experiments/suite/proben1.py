"""RPROP with early stopping on two Proben1 sets, beside the errors that Prechelt (1994) published.

python experiments/suite/proben1.py --data DIR
"""

from pathlib import Path
from typing import Annotated

import numpy as np
import typer

import hijax

# Hidden layers, then the mean and standard deviation of the published test error in per cent.
SETS = {"cancer1": ((4, 2), 1.38, 0.49), "diabetes1": ((32,), 24.10, 1.91)}


def errors(data: Path, name: str, patience: int = 6, seeds: int = 60) -> np.ndarray:
    """The percentage of test rows that each run gets wrong."""
    lines = (data / "proben1" / f"{name}.dt").read_text().splitlines()
    header = {key: int(value) for key, value in (line.split("=") for line in lines[:7])}
    inputs = header["bool_in"] + header["real_in"]
    ends = np.cumsum([header["training_examples"], header["validation_examples"]])
    train, validation, (x, y) = (
        (rows[:, :inputs], rows[:, inputs:]) for rows in np.split(np.loadtxt(lines[7:]), ends)
    )
    net = hijax.MLP((inputs, *SETS[name][0], y.shape[1]))
    problem = hijax.Problem(net, *train, validation=validation)
    algorithm = hijax.early_stopping(hijax.rprop(), patience)
    result = hijax.run(algorithm, problem, seeds, steps=3000, every=3000)
    return 100 * (net.predict(result.weights, x).argmax(axis=-1) != y.argmax(axis=-1)).mean(axis=1)


def main(data: Annotated[Path, typer.Option(help="The folder that holds proben1/.")]) -> None:
    for name, (_, mean, deviation) in SETS.items():
        print(f"{name}: published {mean:.2f} ± {deviation:.2f} %")
        for patience in (6, 30):
            ours = errors(data, name, patience)
            spread = f"{ours.mean():.2f} ± {ours.std(ddof=1):.2f} %, at worst {ours.max():.1f} %"
            print(f"  patience {patience}: {spread}")


if __name__ == "__main__":
    typer.run(main)
