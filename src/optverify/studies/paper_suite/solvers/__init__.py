"""The solvers compared. Each is a function from an `Oracle` to the point that it returns."""
