"""Sweep files, and the names that they may use."""
