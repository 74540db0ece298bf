"""A mistake is refused by the name of its argument, before anything compiles."""

import jax.numpy as jnp
import numpy as np
import optax
import pytest

import hijax
from hijax import MLP, Problem, run

NET, X, Y = MLP((2, 3, 1)), np.zeros((4, 2)), np.zeros(4)
XOR = hijax.problems.xor()
SPHERE = Problem.from_function(lambda w: w @ w, dim=3)

MISTAKES = [
    ("sizes", lambda: MLP(3)),
    ("sizes", lambda: MLP((2, 0, 1))),
    ("hidden 'tahn'. Did you mean 'tanh'", lambda: MLP((2, 1), hidden="tahn")),
    ("output", lambda: MLP((2, 1), output="softmax")),
    ("weights must have shape", lambda: NET.predict(np.zeros(5), X)),
    (r"x must have shape \(rows, 2\)", lambda: Problem(NET, X.T, Y)),
    ("x must have shape", lambda: Problem(NET, X[:0], Y[:0])),
    ("x has 4 rows but y has 3", lambda: Problem(NET, X, Y[:3])),
    (r"y is not finite at index \[2\]", lambda: Problem(NET, X, [0, 1, np.nan, 0])),
    ("validation x is not finite", lambda: Problem(NET, X, Y, validation=(X + np.inf, Y))),
    ("y must be an array of real numbers", lambda: Problem(NET, X, list("abcd"))),
    ("x must be an array of real numbers", lambda: Problem(NET, X + 1j, Y)),
    ("loss 'rmse'", lambda: Problem(NET, X, Y, loss="rmse")),
    (r"y must lie in \[0, 1\]", lambda: Problem(NET, X, Y - 1, loss="cross_entropy")),
    ("penalty", lambda: Problem(NET, X, Y, penalty=-1)),
    ("row_weights", lambda: Problem(NET, X, Y, row_weights=[1, 1, -1, 1])),
    ("start", lambda: Problem(NET, X, Y, start=[1, 2])),
    ("bounds", lambda: Problem.from_function(jnp.sum, dim=2, bounds=(1, -1))),
    ("bounds", lambda: Problem.from_function(jnp.sum, dim=2, bounds=([0, 0, 0], 1))),
    ("function must return one number", lambda: Problem.from_function(jnp.sin, dim=2)),
    (r"bp_probability must lie in \[0, 1\]", lambda: hijax.hi(bp_probability=1.5)),
    ("mutation_probability", lambda: hijax.ga(mutation_probability=(0.1, -0.1))),
    ("crossover_probability", lambda: hijax.ga_bp(crossover_probability=np.nan)),
    ("mutation_probability", lambda: hijax.pso_bp(mutation_probability=2)),
    ("generations", lambda: hijax.ga_bp(generations=-1)),
    ("scale", lambda: hijax.with_settings(hijax.ga(), {"scale": np.nan})),
    ("population", lambda: hijax.pso(population=1)),
    ("population", lambda: hijax.ga(population=2.5)),
    ("selection 'rulette'. Did you mean 'roulette'", lambda: hijax.ga(selection="rulette")),
    ("'populaton'. Did you mean 'population'", lambda: hijax.ga_bp(populaton=5)),
    ("'populaton'. Did you mean 'population'", lambda: hijax.hi(populaton=5)),
    ("learning_rate", lambda: hijax.bp(np.inf)),
    ("'momentun'. Did you mean 'momentum'", lambda: hijax.bp(momentun=0.9)),
    ("its own learning_rate", lambda: hijax.bp(0.1, optax.sgd(0.5))),
    ("lengths", lambda: hijax.chain(hijax.ga(), hijax.pso(), hijax.lm(), lengths=5)),
    ("algorithm", lambda: run(hijax.hi, XOR)),
    ("problem", lambda: run(hijax.hi(), "xor")),
    ("problems in a list", lambda: run(hijax.hi(), [XOR, SPHERE])),
    ("seeds", lambda: run(hijax.hi(), XOR, seeds=0)),
    ("seeds", lambda: run(hijax.hi(), XOR, seeds=[])),
    ("seeds", lambda: run(hijax.hi(), XOR, seeds=[-1])),
    ("seeds must not repeat", lambda: run(hijax.hi(), XOR, seeds=[1, 1])),
    ("steps", lambda: run(hijax.hi(), XOR, steps=-1)),
    ("dtype", lambda: run(hijax.hi(), XOR, dtype="float16")),
    ("target", lambda: run(hijax.hi(), XOR, target=np.nan)),
    ("budget", lambda: run(hijax.hi(), XOR, budget=0)),
    ("GiB of memory.*every=", lambda: run(hijax.hi(), XOR, seeds=10**6, steps=10**8)),
    ("GiB of memory", lambda: run(hijax.hi(), XOR, seeds=4 * 10**9)),
    ("GiB of memory", lambda: run(hijax.ga(population=10**11), XOR)),
    ("too large for dtype", lambda: run(hijax.bp(), Problem(NET, X + 1e99, Y), dtype="float32")),
    ("needs bounds", lambda: run(hijax.ga(mutation="non_uniform"), XOR)),
    ("needs a network", lambda: run(hijax.bp(initializer="nguyen_widrow"), SPHERE)),
    ("residuals=", lambda: run(hijax.lm(), SPHERE)),
    ("at most 2,000. Use hijax.lbfgs", lambda: run(hijax.lm(), Problem(MLP((2, 999, 1)), X, Y))),
]


@pytest.mark.parametrize(("message", "mistake"), MISTAKES, ids=[m for m, _ in MISTAKES])
def test_a_mistake_is_named(message, mistake, compiles):
    with pytest.raises(hijax.InputError, match=message):
        mistake()
    assert not compiles
