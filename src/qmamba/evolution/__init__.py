"""The evolutionary algorithms that a controller steers, and their shared operators.

Compiled kernels are handed their random numbers. They use no constant or kernel of another file,
since numba's cache would not notice a change there; a test holds them to that.
"""
