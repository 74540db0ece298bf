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
        hijax.run(wrap(stepping(step)), XOR, steps=2)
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


def test_a_setting_needs_its_type():
    with pytest.raises(hijax.InputError, match=r"Gentle\.damping needs a type"):

        class Gentle(hijax.lm):
            damping = 10.0


@pytest.mark.parametrize(
    ("selection", "message"),
    [
        (lambda key, fitness, n: jnp.arange(n) + 1, "indices from 0"),
        (lambda key, fitness, n: jnp.arange(n) - 1, "indices from 0"),
        (lambda key, fitness, n: jnp.zeros(n), "as integers, not float64"),
    ],
)
def test_a_selection_must_return_individuals(selection, message):
    with pytest.raises(hijax.InputError, match=message):
        hijax.run(hijax.restart(hijax.ga(selection=selection)), XOR, steps=3)


@pytest.mark.parametrize(
    ("curves", "message"), [({"all": jnp.ones(3)}, "one number"), ({"cost": 1.0}, "another name")]
)
def test_a_curve_is_one_number_under_a_name_of_its_own(curves, message):
    class Curved(hijax.State):
        def curves(self):
            return curves

    class Mine(hijax.Algorithm):
        def init(self, key, problem):
            return Curved.empty(problem)

        def step(self, key, state, problem):
            return state.spend(1)

    with pytest.raises(hijax.InputError, match=message):
        hijax.run(Mine(), XOR, steps=1)


@pytest.mark.parametrize("start", [{"w": np.ones(25)}, [np.ones((2, 6)), np.ones(13)]])
def test_a_start_must_be_flat(start):
    with pytest.raises(hijax.InputError, match="start must be an array"):
        hijax.Problem(XOR.net, [[0, 0]], [0], start=start)


@pytest.mark.parametrize("way", ["offer", "offer_best", "replace"])
def test_weights_outside_the_bounds_are_never_returned_or_counted(way):
    class Escapes(hijax.Algorithm):
        def init(self, key, problem):
            return self.step(key, hijax.State.empty(problem), problem)

        def step(self, key, state, problem):
            points = jnp.array([[-0.5], [-9.0]])
            state = state.offer(problem, points[0], points[0, 0] + (way == "offer_best")).spend(1)
            if way == "offer_best":
                return state.offer_best(problem, points, points[:, 0])
            if way == "offer":
                return state.offer(problem, points[1], points[1, 0])
            return jax.lax.cond(
                state.cost > 1, lambda: state.replace(weights=points[1], loss=-9.0), lambda: state
            )

    ramp = hijax.Problem.from_function(jnp.sum, dim=1, bounds=(-1, 1))
    result = hijax.run(Escapes(), ramp, steps=2, target=-2)
    assert (result.weights.item(), result.loss[0, -1]) == (-0.5, -0.5)
    assert result.status == hijax.Status.MAX_STEPS


@pytest.mark.parametrize("start", [{"w": np.ones(25)}, [np.ones((2, 6)), np.ones(13)]])
def test_a_later_start_must_be_flat_too(start):
    with pytest.raises(hijax.InputError, match="start must be an array"):
        hijax.run(hijax.bp(), XOR.starting_at(start), steps=1)
