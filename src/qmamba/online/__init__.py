"""Controllers that learn from their own episodes: Q-Mamba's rivals, and its teachers."""
