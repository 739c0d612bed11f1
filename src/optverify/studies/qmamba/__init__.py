"""The stage that verifies Q-Mamba (arXiv:2505.02010)."""
