"""Stage 2 on other seeds, for each point of each method's grid of settings."""
