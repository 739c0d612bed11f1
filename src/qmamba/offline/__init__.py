"""Controllers that learn from stored trajectories."""
