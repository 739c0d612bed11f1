"""The local phase: descents on a Taylor series, for many digits."""
