"""Run many different shapes in one process, and watch its memory and its memory mappings."""

import argparse

import numpy as np
import psutil

import hijax

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shapes", type=int, default=1000)
count, process = parser.parse_args().shapes, psutil.Process()

print("| Shapes | Mappings | Memory (MiB) |\n|---|---|---|")
for shape in range(1, count + 1):
    net, x = hijax.MLP((1, 1 + shape % 25, 1)), np.linspace(-1, 1, 5 + shape // 25)
    algorithm = (hijax.bp(), hijax.lm(), hijax.pso())[shape % 3]
    net.predict(hijax.run(algorithm, hijax.Problem(net, x, x**2), steps=3).weights, x)
    if shape % max(count // 10, 1) == 0:
        mappings, memory = len(process.memory_maps(grouped=False)), process.memory_info().rss
        print(f"| {shape:,} | {mappings:,} | {memory / 2**20:.1f} |", flush=True)
