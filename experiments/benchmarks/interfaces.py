"""Time every command and public function, on a small and a large input that are drawn afresh.

python experiments/benchmarks/interfaces.py commands
python experiments/benchmarks/interfaces.py functions
"""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
import typer
from command import timed_command

import hijax
from hijax import analysis
from hijax.algorithms import ALGORITHMS
from hijax.analysis.tables import as_markdown
from hijax.sklearn import Classifier, Regressor


class Size(NamedTuple):
    """The rows of a table, of one that is compared, and of a problem; and the seeds of a sweep."""

    rows: int
    compared_rows: int
    problem_rows: int
    seeds: int


SIZES = {"Small": Size(300, 300, 200, 50), "Large": Size(200_000, 10_000, 50_000, 5000)}
SWEEP = """problem = { name = "sine", hidden = 5, rows = 30 }
algorithm = ["pso", "rprop", "lm"]
steps = 100
target = 1e-3
"""

app = typer.Typer(add_completion=False)
Only = Annotated[str, typer.Option(help="Time only the calls whose name holds this.")]
Sizes = Annotated[list[str], typer.Option("--size", help="Small or Large.")]


def table(rows: int, random: np.random.Generator) -> pd.DataFrame:
    """Seven numeric inputs, one of them with gaps; a text input; and a noisy target."""
    x, site = random.normal(size=(rows, 7)), random.integers(3, size=rows)
    y = np.sin(x[:, 0] + site) + x[:, 1] * np.tanh(x[:, 2]) + 0.1 * random.normal(size=rows)
    x[random.random(rows) < 0.02, 3] = np.nan
    frame = pd.DataFrame(x).add_prefix("x").round(4)
    return frame.assign(site=np.array(["bay", "hill", "town"])[site], y=y.round(4))


def command_lines(size: Size, random: np.random.Generator) -> Iterator[str]:
    """Each command, after writing its input into the working folder."""
    table(size.rows, random).to_csv("table.csv", index=False)
    yield "fit table.csv --out model"
    yield "predict model table.csv"
    yield from (f"export model --to {form}" for form in ("onnx", "mat", "numpy"))
    table(size.compared_rows, random).to_csv("compared.csv", index=False)
    yield "compare compared.csv --out comparison"
    Path("sine.toml").write_text(f"{SWEEP}seeds = {size.seeds}")
    yield "sweep sine.toml --out runs --quiet"
    yield "report runs"


def calls(size: Size, random: np.random.Generator) -> Iterator[tuple[str, Callable[[], Any]]]:
    """Each function's name, and a call of it."""
    frame = table(size.problem_rows, random).fillna(0)
    net, x, y = hijax.MLP((7, 6, 1)), frame.filter(like="x").to_numpy(), frame["y"].to_numpy()
    problem = hijax.Problem(net, x, y, validation=(x[::10], y[::10]))
    yield "Problem", partial(hijax.Problem, net, x, y)
    yield "MLP.predict", partial(net.predict, random.normal(size=(20, net.dim)), x)
    algorithms = {name: make() for name, make in ALGORITHMS.items()} | {
        "chain": hijax.chain(hijax.pso(), hijax.lm(), lengths=5),
        "restart": hijax.restart(hijax.lm(), 5),
        "early_stopping": hijax.early_stopping(hijax.rprop()),
    }
    for name, algorithm in algorithms.items():
        yield f"run({name})", partial(hijax.run, algorithm, problem, seeds=4, budget=2000)

    sine, grid = hijax.problems.sine(hidden=5, rows=30), {"inertia": [0.5, 0.7]}
    sweep = partial(hijax.sweep, hijax.pso(), sine, grid, size.seeds, steps=100)
    yield "sweep", sweep
    result = sweep(out="runs")
    yield "load(folder)", partial(hijax.load, "runs")
    yield "save", partial(hijax.save, result, "result.nc")
    yield "load(file)", partial(hijax.load, "result.nc")
    cells = {str(value): result.sel(inertia=value) for value in grid["inertia"]}
    yield "analysis.compare", partial(analysis.compare, cells, target=0.1)
    yield "Comparison.write", partial(analysis.compare(cells, target=0.1).write, "comparison")

    for estimator, target in [(Regressor(random_state=0), y), (Classifier(random_state=0), y > 0)]:
        name, inputs = type(estimator).__name__, frame.drop(columns="y")
        yield f"{name}.fit", partial(estimator.fit, inputs, target)
        yield f"{name}.predict", partial(estimator.predict, inputs)


def in_each_size(
    sizes: list[str], measure: Callable[[Size, np.random.Generator], dict[str, str]], title: str
) -> None:
    columns = {}
    for name in sizes:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            columns[name] = measure(SIZES[name], np.random.default_rng())
    print(as_markdown(pd.DataFrame(columns).reset_index(names=title)))


@app.command()
def commands(only: Only = "", sizes: Sizes = tuple(SIZES)) -> None:
    """Seconds and peak memory of each command, with nothing compiled beforehand."""

    def measure(size: Size, random: np.random.Generator) -> dict[str, str]:
        return {
            line: "{:.1f} s, {:,.0f} MiB".format(*timed_command(*line.split(), cache=Path("cache")))
            for line in command_lines(size, random)
            if only in line
        }

    in_each_size(sizes, measure, "Command")


@app.command()
def functions(only: Only = "", sizes: Sizes = tuple(SIZES)) -> None:
    """Seconds of each function: the first call, which may compile, and then a second."""

    def seconds(call: Callable[[], Any]) -> float:
        began = time.perf_counter()
        call()
        return time.perf_counter() - began

    def measure(size: Size, random: np.random.Generator) -> dict[str, str]:
        return {
            name: f"{seconds(call):.3g}, then {seconds(call):.2g}"
            for name, call in calls(size, random)
            if only in name
        }

    in_each_size(sizes, measure, "Function")


if __name__ == "__main__":
    app()
