"""The genetic operators and learning-rate rules, as small pure functions."""
