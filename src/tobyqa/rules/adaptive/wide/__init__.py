"""The wide phase: a Gaussian process over a whole box."""
