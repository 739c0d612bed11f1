"""Controllers that learn while they run the algorithm."""
