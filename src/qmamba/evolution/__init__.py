"""The three evolutionary algorithms that a controller steers, and their shared operators.

Compiled kernels are handed their random numbers, and call no kernel of another file: numba's cache
would not notice a change there.
"""
