"""The instances of the BBOB functions: their optima and rotations, as COCO draws them."""

import functools
from typing import Any, NamedTuple

import numpy as np

PEAKS = 101


class Instance(NamedTuple):
    """What makes one instance of a function. Every function has all of it, so they share a compile.

    Attributes:
        r: The rotation that the definitions call R, and likewise `q`.
        peaks: For Gallagher's functions, each peak's place after rotation, as `(coordinate, peak)`.
        scales: Each peak's curvature along each coordinate.
        log_heights: The logarithm of each peak's height.
    """

    optimum: Any
    r: Any
    q: Any
    peaks: Any
    scales: Any
    log_heights: Any


@functools.lru_cache(maxsize=1024)
def instance_of(function: int, dim: int, instance: int) -> Instance:
    """The numbers of an instance. Functions 4 and 18 share theirs with 3 and 17."""
    seed = {4: 3, 18: 17}.get(function, function) + 10_000 * instance
    r, q = _rotation(seed + 1_000_000, dim), _rotation(seed, dim)
    optimum = 8 * np.floor(1e4 * _uniform(dim, seed + 1_000_000 * (function == 12))) / 1e4 - 4
    optimum[optimum == 0] = -1e-5
    peaks, scales, log_heights = np.zeros((dim, PEAKS)), np.zeros((dim, PEAKS)), np.zeros(PEAKS)
    match function:
        case 4:
            optimum[::2] = abs(optimum[::2])
        case 5:
            optimum = 5 * np.sign(optimum)
        case 8:
            optimum *= 0.75
        case 9 | 19:
            optimum = q.T @ np.full(dim, 0.5) / max(1, dim**0.5 / 8)
        case 20:
            optimum = np.where(_uniform(dim, seed) < 0.5, -0.5, 0.5) * 4.2096874637
        case 21 | 22:
            places, scales, log_heights = _gallagher(PEAKS if function == 21 else 21, dim, seed)
            optimum, peaks = places[0], q @ places.T
        case 24:
            optimum = np.where(_normal(dim, seed) < 0, -1.25, 1.25)
    return Instance(optimum, r, q, peaks, scales, log_heights)


def _gallagher(count: int, dim: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places, scales and log heights. Fewer than `PEAKS` are padded with copies of the last."""
    span, first_condition = (10, 1000**0.5) if count == PEAKS else (9.8, 1000)
    conditions = [first_condition, *1000 ** (np.argsort(_uniform(count - 1, seed)) / (count - 2))]
    heights = np.append(10, np.linspace(1.1, 9.1, count - 1))
    powers = [np.argsort(_uniform(dim, seed + 1000 * peak)) / (dim - 1) for peak in range(count)]
    scales = np.array(conditions)[:, None] ** (np.array(powers) - 0.5)
    places = span * (_uniform(dim * count, seed).reshape(count, dim) - 0.5)
    places[0] *= 0.8
    padded = np.minimum(np.arange(PEAKS), count - 1)
    return places[padded], scales[padded].T, np.log(heights[padded])


def _uniform(count: int, seed: int) -> np.ndarray:
    """Park and Miller's generator behind a shuffling table of 32."""
    modulus, table = 2**31 - 1, []
    for _ in range(40):
        table.append(seed := 16807 * seed % modulus)
    table, draws = table[:7:-1], [seed]
    for _ in range(count):
        seed, place = 16807 * seed % modulus, draws[-1] // 67108865
        draws.append(table[place])
        table[place] = seed
    return np.array(draws[1:]) / modulus


def _normal(count: int, seed: int) -> np.ndarray:
    radius, angle = _uniform(2 * count, seed).reshape(2, count)
    return np.sqrt(-2 * np.log(radius)) * np.cos(2 * np.pi * angle)


def _rotation(seed: int, dim: int) -> np.ndarray:
    """Gram–Schmidt on the columns of a normal matrix."""
    rotation, triangle = np.linalg.qr(_normal(dim * dim, seed).reshape(dim, dim).T)
    return rotation * np.sign(np.diag(triangle))
