"""Read a user's table, then split, encode and scale it."""
