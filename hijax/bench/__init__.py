"""The standard workloads, and the other libraries that hijax is timed against."""
