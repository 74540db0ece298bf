"""`hijax.run`: one algorithm over many seeds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from hijax.algorithms.protocol import Algorithm, check_algorithm, follows_limits
from hijax.core.errors import InputError
from hijax.core.machine import check_memory
from hijax.engine import own_code, request, results
from hijax.engine.hardware import Hardware
from hijax.engine.progress import progress_bar
from hijax.engine.provenance import problem_digests
from hijax.engine.schedule import Job, execute
from hijax.problems.problem import Problem


def run(
    algorithm: Algorithm,
    problem: Problem | Sequence[Problem],
    seeds: int | Iterable[int] = 1,
    steps: int | None = None,
    *,
    dtype: Any = "float64",
    target: float | None = None,
    budget: float | None = None,
    every: int = 1,
    paired: bool = False,
    progress: bool | None = None,
    hardware: Hardware | None = None,
) -> xr.Dataset:
    """Run an algorithm once for each seed.

    Args:
        algorithm: Such as `hijax.hi()`.
        problem: A problem, or a list of problems of one shape (folds, say), which adds a
            `problem` dimension.
        seeds: A count, meaning 0 to n − 1, or the seeds themselves.
        steps: The most steps that a run takes: generations, BP passes or LM trials. By default
            as many as the budget allows, or without a budget 1,000.
        dtype: "float64" or "float32", whatever JAX's global setting.
        target: A run stops once its loss is at most this.
        budget: A run stops at the last step that keeps its cost within this many forward passes.
        every: Record every so many steps, and the last.
        paired: Run the i-th seed on the i-th problem alone.
        progress: Whether to show a progress bar. By default, on a terminal.
        hardware: The devices and block sizes. By default, those for JAX's default back end.

    Returns:
        A dataset with `loss(seed, step)` of the weights that the run would return then,
        `cost(seed, step)`, any curve of the algorithm's own, `weights(seed, weight)`,
        `status(seed)` (a `Status`), `stopped_at(seed)` and, if the problem has test rows,
        `test_loss(seed)`. Step 0 is the start, and curves hold their last
        value once a run has stopped.

    Examples:
        >>> result = hijax.run(hijax.lm(), hijax.problems.xor(), seeds=100, steps=50, target=1e-6)
        >>> bool((result.status == hijax.Status.TARGET).mean() > 0.9)
        True
    """
    listed = isinstance(problem, Sequence)
    problems: Any = problem if listed else [problem]
    check_algorithm("algorithm", algorithm)
    request.check_problems(problems)
    seeds, dtype = request.seed_array(seeds), request.float_dtype(dtype)
    stopping = request.Stopping(steps, target, budget, every)
    algorithm = algorithm.prepare(problems[0], stopping.steps)

    if paired and len(seeds) != len(problems):
        raise InputError(f"paired needs a seed per problem: {len(problems)}, not {len(seeds)}.")
    crossed = listed and not paired
    axes = {"problem": np.arange(len(problems))} if crossed else {}
    count = len(seeds) * (len(problems) if crossed else 1)
    check_memory(
        count * results.bytes_per_run(stopping.limits, problems[0].dim, dtype),
        f"The history of {count:,} runs",
        "Thin it with every=, take fewer steps or seeds, or use hijax.sweep with out=.",
    )
    code = own_code.read(algorithm, problems[0], dtype)
    digests = problem_digests(problems)
    hardware = hardware or Hardware.find()
    hardware = hardware.serial() if problems[0].calls_python else hardware
    job = Job(
        code=code,
        algorithms=[algorithm],
        problems=problems,
        seeds=np.resize(seeds, count),
        algorithm_of=np.zeros(count, np.int32),
        problem_of=np.arange(count) // (1 if paired else len(seeds)),
        limits=stopping.limits,
        dtype=dtype,
        hardware=hardware,
        block=hardware.block_size(count, algorithm.footprint(problems[0]), dtype),
    )
    with progress_bar(type(algorithm).__name__, count, progress) as advance:
        records = execute(job, advance)
    if stopping.steps is None:
        records.trim()
    attributes = request.attributes(algorithm, problems[0], stopping, dtype, hardware)
    attributes["follows_limits"] = int(follows_limits(algorithm))
    attributes["seconds_per_run"] = records.seconds * min(hardware.threads, count) / count
    result = results.to_dataset(records, axes | {"seed": seeds.astype(np.int64)}, attributes)
    along = ("problem",) if crossed else ("seed",) if paired else ()
    return results.with_fact(result, "problem_digest", digests, along)
