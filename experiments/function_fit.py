"""Chen, Fu and Guo's GA-BP on y = x₁² + x₂², with three kinds of fitness, at one budget."""

import hijax
from hijax.analysis import compare

problem = hijax.problems.function_fit(hidden=5, rows=900)
lm, short = hijax.lm(), hijax.lm(epochs=20)
fitnesses = {
    "untrained": hijax.Fitness(loss="sae"),
    "trained": hijax.Fitness(loss="sae", trainer=short),
    "trained and kept": hijax.Fitness(loss="sae", trainer=short, keep_trained=True),
}
methods = {"LM": lm} | {
    f"GA-BP, {name}": hijax.ga_bp(fitness=fitness, trainer=lm)
    for name, fitness in fitnesses.items()
}
results = {
    name: hijax.run(algorithm, problem, seeds=10, budget=30_000)
    for name, algorithm in methods.items()
}

comparison = compare(results)
comparison.write("results/experiments/function-fit")
print(comparison.markdown())
