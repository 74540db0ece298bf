"""`hijax.run`: one algorithm over many seeds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import xarray as xr

from hijax.algorithms.protocol import Algorithm, check_algorithm
from hijax.core.errors import InputError
from hijax.core.machine import check_memory
from hijax.engine import own_code, provenance, request, results
from hijax.engine.hardware import Hardware
from hijax.engine.progress import progress_bar
from hijax.engine.schedule import Job, execute
from hijax.problems.per_seed import PerSeed
from hijax.problems.problem import Problem


def run(
    algorithm: Algorithm,
    problem: Problem | PerSeed | Sequence[Problem],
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
    check_algorithm("algorithm", algorithm)
    seeds, dtype = request.seed_array(seeds), request.float_dtype(dtype)
    stopping = request.Stopping(steps, target, budget, every)
    problems, problem_of, axes = _lay_out(problem, seeds, paired)
    algorithm, count = algorithm.prepare(problems[0], stopping.steps), len(problem_of)
    check_memory(
        count * results.bytes_per_run(stopping.limits, problems[0].dim, dtype),
        f"The history of {count:,} runs",
        "Thin it with every=, take fewer steps or seeds, or use hijax.sweep with out=.",
    )
    code = own_code.read(algorithm, problems[0], dtype)
    if isinstance(problem, PerSeed):
        digests = [provenance.family_digest(problem)] * len(problems)
    else:
        digests = provenance.problem_digests(problems)
    hardware = (hardware or Hardware.find()).suited_to(problems[0])
    job = Job(
        code=code,
        algorithms=[algorithm],
        problems=problems,
        seeds=np.resize(seeds, count),
        algorithm_of=np.zeros(count, np.int32),
        problem_of=problem_of,
        limits=stopping.limits,
        dtype=dtype,
        hardware=hardware,
        block=hardware.block_size(count, algorithm, problems[0], dtype),
    )
    with progress_bar(type(algorithm).__name__, count, progress) as advance:
        records = execute(job, advance)
    if stopping.steps is None:
        records.trim()
    attributes = request.attributes(algorithm, problems[0], stopping, dtype, hardware)
    attributes["seconds_per_run"] = records.seconds * min(hardware.threads, count) / count
    result = results.to_dataset(records, axes | {"seed": seeds.astype(np.int64)}, attributes)
    facts = [provenance.facts(algorithm, *pair) for pair in zip(problems, digests, strict=True)]
    if axes or len(facts) == 1:
        return results.with_facts(result, facts, tuple(axes))
    return results.with_facts(result, [facts[place] for place in problem_of], ("seed",))


def _lay_out(
    problem: Any, seeds: np.ndarray, paired: bool
) -> tuple[Sequence[Problem], np.ndarray, dict[str, np.ndarray]]:
    """The problems, each run's place among them, and any dimension that they add."""
    if isinstance(problem, PerSeed):
        problems, places = problem.of_seeds(seeds)
        request.check_problems(problems)
        return problems, places, {}
    listed = problem if isinstance(problem, Sequence) else [problem]
    request.check_problems(listed)
    places = np.arange(len(listed))
    if paired and len(seeds) != len(listed):
        raise InputError(f"paired needs a seed per problem: {len(listed)}, not {len(seeds)}.")
    if paired:
        return listed, places, {}
    return listed, places.repeat(len(seeds)), {"problem": places} if listed is problem else {}
