"""Each animal method against a plain loop over its agents, in the order of its authors' code."""

import jax
import numpy as np
import pytest
from scipy import stats

import hijax

AGENTS, STEPS, DIM, SEEDS = 15, 30, 5, 150
LOW, HIGH = -5.0, 5.0
CENTRE = np.linspace(-3, 3.5, 30)

pytestmark = pytest.mark.usefixtures("brisk")


def rippled(x, ripple):
    z = x - CENTRE[: len(x)]
    return (z**2 + ripple * (1 - x.__array_namespace__().cos(2 * np.pi * z))).sum()


def gwo(f, x, random):
    leaders, scores = np.zeros((3, DIM)), [np.inf] * 3
    for t in range(STEPS + 1):
        for wolf in x:
            fitness = f(wolf)
            for k in range(3):
                if fitness < scores[k] and all(fitness > better for better in scores[:k]):
                    leaders[k], scores[k] = wolf, fitness
        a = (2 - 2 * t / STEPS) * (2 * random.random((3, *x.shape)) - 1)
        c = 2 * random.random(a.shape)
        x = (leaders[:, None] - a * abs(c * leaders[:, None] - x)).mean(0).clip(LOW, HIGH)


def woa(f, x, random):
    best, lowest = None, np.inf
    for t in range(STEPS + 1):
        x = x.clip(LOW, HIGH)
        for whale in x:
            if (fitness := f(whale)) < lowest:
                best, lowest = whale.copy(), fitness
        for i in range(AGENTS):
            u1, u2, u3, p = random.random(4)
            a, turn = (2 - 2 * t / STEPS) * (2 * u1 - 1), 1 - (2 + t / STEPS) * u3
            prey = best if abs(a) < 1 else x[random.integers(AGENTS, size=DIM), range(DIM)]
            if p < 0.5:
                x[i] = prey - a * abs(2 * u2 * prey - x[i])
            else:
                x[i] = best + abs(best - x[i]) * np.exp(turn) * np.cos(2 * np.pi * turn)


def sparrow(f, x, random):
    fit = np.array(list(map(f, x)))
    p, p_fit, fifth = x.copy(), fit.copy(), round(AGENTS / 5)

    def move(i, position):
        x[i] = np.clip(position, LOW, HIGH)
        fit[i] = f(x[i])

    for _ in range(STEPS):
        ranked = np.argsort(p_fit)
        g, worst, is_safe = p[ranked[0]], x[ranked[-1]].copy(), random.random() < 0.8
        for rank, i in enumerate(ranked[:fifth], 1):
            shrunk = p[i] * np.exp(-rank / (random.random() * STEPS))
            move(i, shrunk if is_safe else p[i] + random.normal())
        b = x[fit.argmin()].copy()
        for rank, i in enumerate(ranked[fifth:], fifth + 1):
            if rank > AGENTS / 2:
                move(i, random.normal() * np.exp((worst - p[i]) / rank**2))
            else:
                move(i, b + np.mean(abs(p[i] - b) * (2 * random.integers(2, size=DIM) - 1)))
        for i in random.permutation(AGENTS)[:fifth]:
            if p_fit[i] > p_fit.min():
                move(i, g + random.normal(size=DIM) * abs(p[i] - g))
            else:
                gap = p_fit[i] - p_fit.max() + 1e-50
                move(i, p[i] + random.uniform(-1, 1) * abs(p[i] - worst) / gap)
        p, p_fit = np.where((fit < p_fit)[:, None], x, p), np.minimum(fit, p_fit)


def dbo(f, x, random):
    fit = np.array(list(map(f, x)))
    p, q, p_fit = x.copy(), x.copy(), fit.copy()
    rollers, brood, small = (round(AGENTS * end / 30) for end in (6, 12, 19))
    for t in range(STEPS):
        worst, g, rolls = x[fit.argmax()].copy(), p[p_fit.argmin()], random.random() < 0.9
        for i in range(AGENTS):
            if i == rollers:
                b = x[fit.argmin()].copy()
            if i < rollers and rolls:
                new = (
                    p[i] + 0.3 * abs(p[i] - worst) + (0.1 if random.random() < 0.9 else -0.1) * q[i]
                )
            elif i < rollers:
                new = p[i] + np.tan(np.radians(random.integers(1, 181))) * abs(p[i] - q[i])
            elif i < small:
                centre, reach = b if i < brood else g, 1 - t / STEPS
                low, high = np.clip([centre * (1 - reach), centre * (1 + reach)], LOW, HIGH)
                if i < brood:
                    new = b + random.random(DIM) * (p[i] - low) + random.random(DIM) * (p[i] - high)
                    new = np.minimum(np.maximum(new, low), high)
                else:
                    new = p[i] + random.normal() * (p[i] - low) + random.random(DIM) * (p[i] - high)
            else:
                new = g + 0.5 * random.normal(size=DIM) * (abs(p[i] - b) + abs(p[i] - g))
            x[i] = new.clip(LOW, HIGH)
            fit[i] = f(x[i])
        q, p, p_fit = p, np.where((fit < p_fit)[:, None], x, p), np.minimum(fit, p_fit)


def hho(f, x, random):
    fit, lowest = np.array(list(map(f, x))), np.inf
    for t in range(STEPS):
        if fit.min() < lowest:
            r, lowest = x[fit.argmin()].copy(), fit.min()
        for i in range(AGENTS):
            u = random.random(5)
            e, j, z = (
                2 * (1 - t / STEPS) * (2 * u[0] - 1),
                2 * (1 - u[1]),
                x[random.integers(AGENTS)],
            )
            if abs(e) >= 1 and u[2] < 0.5:
                new = z - u[3] * abs(z - 2 * u[4] * x[i])
            elif abs(e) >= 1:
                new = r - x.mean(0) - u[3] * (LOW + u[4] * (HIGH - LOW))
            elif u[2] >= 0.5:
                new = r - x[i] - e * abs(j * r - x[i]) if abs(e) >= 0.5 else r - e * abs(r - x[i])
            else:
                y = r - e * abs(j * r - (x[i] if abs(e) >= 0.5 else x.mean(0)))
                levy = 0.6966 * random.normal(size=DIM) / abs(random.normal(size=DIM)) ** (2 / 3)
                for tried in np.clip([y, y + random.random(DIM) * levy], LOW, HIGH):
                    if (fitness := f(tried)) < fit[i]:
                        x[i], fit[i] = tried, fitness
                        break
                continue
            x[i] = new.clip(LOW, HIGH)
            fit[i] = f(x[i])


def plain_run(loop, ripple, seed):
    """The lowest value that the loop sees, and how many it asks for."""
    seen, random = [], np.random.default_rng(seed)
    loop(
        lambda x: seen.append(rippled(x, ripple)) or seen[-1],
        random.uniform(LOW, HIGH, (AGENTS, DIM)),
        random,
    )
    return min(seen), len(seen)


@pytest.mark.parametrize("ripple", [0.0, 10.0], ids=["sphere", "rastrigin"])
@pytest.mark.parametrize("loop", [gwo, woa, sparrow, dbo, hho])
def test_its_results_and_cost_are_those_of_a_plain_loop(loop, ripple):
    losses, calls = np.transpose([plain_run(loop, ripple, seed) for seed in range(SEEDS)])
    problem = hijax.Problem.from_function(rippled, dim=DIM, args=(ripple,), bounds=(LOW, HIGH))
    ours = hijax.run(getattr(hijax, loop.__name__)(population=AGENTS), problem, 4 * SEEDS, STEPS)
    assert stats.ks_2samp(ours.loss[:, -1], losses).pvalue > 0.001
    assert ours.cost[:, -1].mean() == pytest.approx(calls.mean(), rel=0.015)


def test_a_displaced_leader_is_not_demoted(float64):
    problem = hijax.Problem.from_function(lambda w: w[0], dim=1)
    pack, key = hijax.gwo(population=5, horizon=9), jax.random.key(0)
    state = pack.init(key, problem).replace(
        leaders=np.array([[4.0], [6], [9]]), leader_fitness=np.array([4.0, 6, 9])
    )
    wolves = np.array([5.5, 3, 7, 1, 8])
    assert pack.tell(key, state, wolves[:, None], wolves).leaders.ravel().tolist() == [1, 5.5, 7]
