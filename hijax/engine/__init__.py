"""The one place that compiles, batches, schedules, shards and stores runs."""
