"""Q-Mamba: controllers that set an evolutionary algorithm's parameters at each generation."""
