"""A first-timer's mistakes in their own code get a message, before anything compiles."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import hijax

XOR = hijax.problems.xor()
GENERATOR = np.random.default_rng(0)


def stepping(step):
    class Mine(hijax.Algorithm):
        tries: int = 3

        def init(self, key, problem):
            (weights,) = problem.sample(key, 1)
            return hijax.State.empty(problem).offer(problem, weights, problem.loss(weights))

        def step(self, key, state, problem):
            return step(self, state)

    return Mine()


def assigning(self, state):
    state.cost = 1


@pytest.mark.parametrize("wrap", [lambda a: a, lambda a: hijax.chain(a, hijax.lm(), lengths=1)])
@pytest.mark.parametrize(
    ("step", "message"),
    [
        (lambda self, state: None, "Mine.step must return a hijax.State"),
        (lambda self, state: state, "Mine.step spends nothing"),
        (lambda self, s: s.replace(weights=s.weights[1:]), r"weights from float64\[25\] into"),
        (lambda self, s: s.spend(1) if s.loss > 0 else s, r"test_own_code.py, line \d+.*jnp.where"),
        (lambda self, state: state.spend(np.sin(state.loss)), "Use jax.numpy"),
        (lambda self, state: state.spend(GENERATOR.random()), "as with np.random"),
        (lambda self, state: state.spend(XOR.loss(state.weights[None])), "use losses"),
        (assigning, r"test_own_code.py, line \d+.*state.replace"),
    ],
)
def test_a_faulty_step(step, message, wrap, compiles):
    with pytest.raises(hijax.InputError, match=message):
        hijax.run(wrap(stepping(step)), XOR, steps=1)
    assert not compiles


def test_a_traced_count_points_to_static():
    with pytest.raises(TypeError, match=r"hijax\.static"):
        hijax.run(stepping(lambda self, state: range(self.tries)), XOR, steps=1)


@pytest.mark.parametrize(
    ("operator", "message"),
    [
        ({"selection": lambda key, fitness, n: GENERATOR.permutation(n)}, "as with np.random"),
        ({"selection": lambda key, fitness, n: jnp.arange(n // 2)}, r"\(20,\), not \(10,\)"),
        ({"crossover": lambda key, pairs: pairs.mean(0)}, r"\(2, 10, 25\), not \(10, 25\)"),
        ({"crossover": lambda key, pairs: tuple(pairs)}, "not a tuple"),
        ({"crossover": lambda parents, size, ga: parents}, r"function of \(key, pairs\)"),
        ({"mutation": lambda key, population, *_: population[0]}, "What mutation returns"),
    ],
)
def test_a_faulty_operator_leaves_no_sweep(operator, message, tmp_path):
    with pytest.raises(hijax.InputError, match=message):
        hijax.sweep(hijax.ga(**operator), XOR, steps=1, out=tmp_path)
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda w: np.sin(w).sum(), "Use jax.numpy"),
        (lambda w: w @ GENERATOR.random(2000), "as with np.random"),
    ],
)
def test_a_faulty_function(function, message):
    with pytest.raises(hijax.InputError, match=message):
        hijax.run(hijax.pso(), hijax.Problem.from_function(function, dim=2000), steps=1)


def test_callbacks_are_not_taken_for_randomness(capfd):
    def step(self, state):
        jax.debug.print("stepped")
        return state.spend(jax.pure_callback(lambda x: np.ones_like(x), state.loss, state.loss))

    assert hijax.run(stepping(step), XOR, steps=2, dtype="float32").cost[0, -1] == 2
    assert "stepped" in capfd.readouterr().out


def test_a_setting_needs_its_type_and_a_horizon_needs_steps():
    with pytest.raises(hijax.InputError, match=r"Gentle\.damping needs a type"):

        class Gentle(hijax.lm):
            damping = 10.0

    class Annealed(hijax.Algorithm):
        horizon: int | None = None

    assert Annealed().prepare(XOR, 7).horizon == 7
    with pytest.raises(hijax.InputError, match="Annealed needs horizon=, or steps="):
        hijax.run(Annealed(), XOR, budget=10)
