"""The Mamba block and Q-Mamba's acting as numba kernels for the CPU. None of it needs torch."""
