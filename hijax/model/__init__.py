"""Fit, save, load and export a predictor for a user's table."""
