"""The kernels whose work grows with the square of the population's size.

They hold the points as columns, so that their inner loops run over members and vectorise in any
dimension.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from qmamba.evolution.population import Costs, Points

# Not all of fastmath: costs may be infinite.
_kernel = njit(cache=True, fastmath={"reassoc", "contract", "nsz"})


@_kernel
def replace_nearest(points: Points, costs: Costs, children: Points, child_costs: Costs) -> Points:
    """Each child in turn replaces its nearest member if it is better. Returns the displaced."""
    size, dimension = points.shape
    columns = np.empty((dimension, size))
    for i in range(size):
        for j in range(dimension):
            columns[j, i] = points[i, j]
    squares = np.empty(size)
    displaced, count = np.empty(children.shape), 0
    for child in range(len(children)):
        if child_costs[child] == costs[child]:
            differs = False
            for j in range(dimension):
                differs |= children[child, j] != points[child, j]
            if not differs:  # its nearest member is its parent, which it does not beat
                continue
        for i in range(size):
            squares[i] = 0
        for j in range(dimension):
            coordinate = children[child, j]
            for i in range(size):
                gap = columns[j, i] - coordinate
                squares[i] += gap * gap
        nearest, least = 0, squares[0]
        for i in range(size):
            if squares[i] < least:
                nearest, least = i, squares[i]
        if child_costs[child] < costs[nearest]:
            costs[nearest] = child_costs[child]
            for j in range(dimension):
                displaced[count, j] = points[nearest, j]
                points[nearest, j] = columns[j, nearest] = children[child, j]
            count += 1
    return displaced[:count]


@_kernel
def mean_distance_to(points: Points, centre: NDArray[np.float64]) -> float:
    total = 0.0
    for i in range(len(points)):
        square = 0.0
        for j in range(len(centre)):
            gap = points[i, j] - centre[j]
            square += gap * gap
        total += np.sqrt(square)
    return total / len(points)


_LANES = 32  # members that one pass of the vectorised loop takes
_DEPTH = 4  # coordinates that it takes


@_kernel
def mean_pairwise_distance(points: Points) -> float:
    """Over all ordered pairs. Single precision about one member keeps six digits at any scale."""
    size, dimension = points.shape
    # Padded with zeros, so that no loop has a remainder.
    columns = np.zeros((dimension + -dimension % _DEPTH, size + _LANES), np.float32)
    for i in range(size):
        for j in range(dimension):
            columns[j, i] = points[i, j] - points[0, j]
    squares = np.empty(size + _LANES, np.float32)
    total = 0.0
    for member in range(1, size):
        width = member + -member % _LANES
        for i in range(width):
            squares[i] = 0
        for block in range(len(columns) // _DEPTH):
            j = block * _DEPTH
            a, b = columns[j, member], columns[j + 1, member]
            c, d = columns[j + 2, member], columns[j + 3, member]
            for i in range(width):
                p, q = columns[j, i] - a, columns[j + 1, i] - b
                r, s = columns[j + 2, i] - c, columns[j + 3, i] - d
                squares[i] += p * p + q * q + r * r + s * s
        row = np.float32(0)
        for i in range(member):
            row += np.sqrt(squares[i])
        total += float(row)
    return 2 * total / (size * size)
