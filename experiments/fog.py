"""Yu and Sun's GA-BP on a year of weather, beside a penalised cross-entropy network."""

import numpy as np
from sklearn.metrics import average_precision_score

import hijax
from hijax.papers import fog_data

table = fog_data.load()
folds = fog_data.folds(table)
methods = {
    "GA-BP": (hijax.ga_bp(fitness=hijax.Fitness(loss="sae")), "mse", 350),
    "Penalised cross-entropy": (hijax.lbfgs(), "cross_entropy", 200),
}

for name, (algorithm, loss, steps) in methods.items():
    prepared = [fog_data.prepare(table, fold, loss, hidden=5) for fold in folds]
    result = hijax.run(algorithm, [problem for problem, _ in prepared], seeds=3, steps=steps)
    scores = np.empty((result.sizes["seed"], len(table)))
    for fold, (problem, inputs), weights in zip(folds, prepared, result.weights, strict=True):
        scores[:, fold.test] = problem.net.predict(weights, inputs)[..., 0]
    precision = [average_precision_score(table["fog"], score) for score in scores]
    print(f"{name}: held-out average precision {np.round(precision, 3)}")
