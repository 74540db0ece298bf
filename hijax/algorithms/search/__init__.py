"""Methods that need only the fitness of the points that they propose."""
