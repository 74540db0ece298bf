"""Levenberg–Marquardt and its variants."""
