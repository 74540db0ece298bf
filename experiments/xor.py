"""Li and Zhao's HI on XOR, with the crossover as printed and as in the textbook."""

import hijax
from hijax.analysis import compare

problem = hijax.problems.xor(hidden=6, output="logistic")
methods = {
    "HI": hijax.hi(),
    "GA": hijax.ga(),
    "HI, textbook crossover": hijax.hi(crossover="intermediate"),
    "GA, textbook crossover": hijax.ga(crossover="intermediate"),
}
results = {
    name: hijax.run(algorithm, problem, seeds=64, steps=3000, target=1e-20)
    for name, algorithm in methods.items()
}

comparison = compare(results)
comparison.write("results/experiments/xor")
print(comparison.markdown())
