"""The search distribution of CMA-ES, and its update. Numbers refer to Hansen's 2016 tutorial."""

import math
from typing import NamedTuple

import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float

from hijax.kernels import linalg
from hijax.kernels.branches import when
from hijax.problems.task import Population, Scalar, Weights


class Rates(NamedTuple):
    """The default strategy parameters, (49) to (58)."""

    weights: np.ndarray
    mu_eff: float
    c_sigma: float
    d_sigma: float
    c_c: float
    c_1: float
    c_mu: float

    @classmethod
    def of(cls, population: int, n: int) -> "Rates":
        raw = math.log((population + 1) / 2) - np.log(np.arange(1, population + 1))
        good, bad = raw[raw > 0], raw[raw < 0]
        mu_eff, mu_bad = (float(each.sum() ** 2 / (each**2).sum()) for each in (good, bad))
        c_sigma = (mu_eff + 2) / (n + mu_eff + 5)
        d_sigma = 1 + 2 * max(0, math.sqrt((mu_eff - 1) / (n + 1)) - 1) + c_sigma
        c_c = (4 + mu_eff / n) / (n + 4 + 2 * mu_eff / n)
        c_1 = 2 / ((n + 1.3) ** 2 + mu_eff)
        c_mu = min(1 - c_1, 2 * (0.25 + mu_eff - 2 + 1 / mu_eff) / ((n + 2) ** 2 + mu_eff))
        negative = min(1 + c_1 / c_mu, 1 + 2 * mu_bad / (mu_eff + 2), (1 - c_1 - c_mu) / (n * c_mu))
        weights = np.where(raw > 0, raw / good.sum(), negative * raw / -bad.sum())
        return cls(weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu)


class Gaussian(NamedTuple):
    """N(mean, σ² C) with its evolution paths. `factor` is a Cholesky factor of a recent C."""

    mean: Weights
    sigma: Scalar
    covariance: Float[Array, "weight weight"]
    factor: Float[Array, "weight weight"]
    sigma_path: Weights
    covariance_path: Weights
    generation: Array

    @classmethod
    def around(cls, mean: Weights, sigma: Scalar | float) -> "Gaussian":
        identity, zeros = jnp.eye(len(mean)), jnp.zeros_like(mean)
        return cls(mean, jnp.asarray(sigma, float), identity, identity, zeros, zeros, jnp.int32(0))

    def updated(self, z: Population, y: Population, ranks: Array) -> "Gaussian":
        """After a generation of steps `y = factor z`, whose fitness has these `ranks`."""
        n, generation = len(self.mean), self.generation + 1
        weights, mu_eff, c_sigma, d_sigma, c_c, c_1, c_mu = Rates.of(*z.shape)
        w = jnp.asarray(weights, float)[ranks]
        y_w, z_w = (jnp.sum(jnp.maximum(w, 0)[:, None] * each, axis=0) for each in (y, z))

        expected = math.sqrt(n) * (1 - 1 / (4 * n) + 1 / (21 * n**2))  # of |N(0, I)|
        p_sigma = (1 - c_sigma) * self.sigma_path + math.sqrt(
            c_sigma * (2 - c_sigma) * mu_eff
        ) * z_w
        length = jnp.linalg.norm(p_sigma) / expected
        sigma = self.sigma * jnp.exp(jnp.minimum(c_sigma / d_sigma * (length - 1), 1))  # (44)

        warmed = jnp.sqrt(1 - (1 - c_sigma) ** (2 * generation.astype(float)))
        h_sigma = length / warmed < 1.4 + 2 / (n + 1)
        p_c = (1 - c_c) * self.covariance_path + h_sigma * math.sqrt(c_c * (2 - c_c) * mu_eff) * y_w
        w = jnp.where(w < 0, w * n / jnp.sum(z**2, axis=1), w)  # (46)
        kept = 1 + c_1 * ~h_sigma * c_c * (2 - c_c) - c_1 - c_mu * float(weights.sum())
        steps, shares = jnp.vstack([y, p_c]), jnp.append(c_mu * w, c_1)
        covariance = kept * self.covariance + (steps.T * shares) @ steps  # (47)

        gap = max(1, int(1 / (10 * n * (c_1 + c_mu))))
        factor = when(generation % gap == 0, lambda _: linalg.cholesky(covariance), self.factor)
        mean = self.mean + self.sigma * y_w
        return Gaussian(mean, sigma, covariance, factor, p_sigma, p_c, generation)

    def has_degenerated(self, first_sigma: Scalar | float) -> Array:
        """The tutorial's TolX, TolXUp, NoEffectCoord and ConditionCov, or a failed factor."""
        deviations = self.sigma * jnp.sqrt(jnp.diag(self.covariance))
        reach = jnp.maximum(deviations, self.sigma * abs(self.covariance_path)).max()
        has_no_effect = (self.mean + 0.2 * deviations == self.mean).any()
        pivots = jnp.diag(self.factor)
        is_conditioned = pivots.max() < 1e7 * pivots.min()  # false for NaN
        is_in_range = (1e-12 * first_sigma < reach) & (reach < 1e4 * first_sigma)
        return has_no_effect | ~is_conditioned | ~is_in_range
