"""What every other part builds on: pytrees, checks, errors, settings and files."""
