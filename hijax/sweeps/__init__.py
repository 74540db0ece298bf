"""Grids of runs: their folders, their clusters, and saving and loading results."""
