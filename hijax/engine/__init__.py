"""The one place that compiles, batches and schedules runs."""
