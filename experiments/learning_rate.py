"""Chen's learning-rate rules: how hard should the improved rule shrink after a rise?"""

import math

import hijax
from hijax.analysis import compare

problem = hijax.problems.learning_rate(scaled=False)
methods = {"Decay": hijax.bp(0.1, hijax.decaying_rate, decay=1e-3)} | {
    f"Improved, shrinking by {factor}": hijax.bp(0.1, hijax.improved_rate, decay=-math.log(factor))
    for factor in (0.999, 0.9, 0.7)
}
results = {
    name: hijax.run(algorithm, problem, seeds=1000, steps=300, target=1e-5)
    for name, algorithm in methods.items()
}

comparison = compare(results)
comparison.write("results/experiments/learning-rate")
print(comparison.markdown())
