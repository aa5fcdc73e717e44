"""Linear and quadratic forms of every row at once, with an error bound, at any precision.

The coefficients are enclosures. They are rounded to integers on one grid, so that the products with the
rows are exact matrix products of limbs, as in `gram`.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from flint import arb, ctx, fmpq

from exactreg.data.vector import Vector
from exactreg.engine.gram import BLOCK_ROWS

_SPARE_BITS = 20


def _on_grid(
    coefficients: Sequence[arb], scales: Sequence[fmpq], bounds: Sequence[fmpq], errors: Sequence[fmpq]
) -> tuple[list[int], fmpq, fmpq]:
    """For a sum of coefficient times column: multipliers of the unscaled columns, their grid, the error."""
    size = max(
        (coefficient.abs_upper() * bound for coefficient, bound in zip(coefficients, bounds, strict=True))
    )
    if size == 0:
        return [0] * len(coefficients), fmpq(1), fmpq(0)
    widest = max(bound / scale for bound, scale in zip(bounds, scales, strict=True))
    mantissa, exponent = (size / widest).mid().man_exp()
    grid = fmpq(2) ** int(exponent + mantissa.bit_length() - ctx.prec + _SPARE_BITS)
    multipliers, error = [], arb(0)
    for coefficient, scale, bound, column_error in zip(coefficients, scales, bounds, errors, strict=True):
        multipliers.append(int((coefficient.mid().fmpq() * scale / grid).round()))
        error += (coefficient.rad() + grid / scale) * bound + coefficient.abs_upper() * column_error
    return multipliers, grid, error.upper().fmpq()


def _combinations(multipliers: Sequence[Sequence[int]], vectors: Sequence[Vector]) -> list[Vector]:
    """Each row of multipliers times the unscaled vectors, exactly."""
    if sum(vector.width for vector in vectors) >= BLOCK_ROWS and len(vectors) > 1:
        half = len(vectors) // 2
        left = _combinations([row[:half] for row in multipliers], vectors[:half])
        right = _combinations([row[half:] for row in multipliers], vectors[half:])
        return [a + b for a, b in zip(left, right, strict=True)]
    digits = Vector.from_integers(np.array(multipliers, dtype=object).ravel()).limbs
    digits = digits.reshape(len(digits), len(multipliers), len(vectors)).transpose(1, 0, 2)
    depth = digits.shape[1] + max(vector.width for vector in vectors) + 1
    places = [(j, shift) for j, vector in enumerate(vectors) for shift in range(vector.width)]
    spread = np.zeros((len(multipliers), depth, len(places)))
    for position, (j, shift) in enumerate(places):
        spread[:, shift : shift + digits.shape[1], position] = digits[:, :, j]
    limbs = np.concatenate([vector.limbs for vector in vectors])
    return [Vector.from_sums(part @ limbs) for part in spread]


def linear(coefficients: Sequence[arb], vectors: Sequence[Vector]) -> Vector:
    multipliers, grid, error = _on_grid(
        coefficients, [v.scale for v in vectors], [v.bound() for v in vectors], [v.error for v in vectors]
    )
    return Vector(_combinations([multipliers], vectors)[0].limbs, grid, error)


def quadratic(matrix: Sequence[Sequence[arb]], vectors: Sequence[Vector]) -> Vector:
    bounds = [vector.bound() for vector in vectors]
    pairs = [
        (a, p, b, q)
        for a, p in zip(vectors, bounds, strict=True)
        for b, q in zip(vectors, bounds, strict=True)
    ]
    multipliers, grid, error = _on_grid(
        [entry for row in matrix for entry in row],
        [a.scale * b.scale for a, _, b, _ in pairs],
        [p * q for _, p, _, q in pairs],
        [a.error * q + b.error * p + a.error * b.error for a, p, b, q in pairs],
    )
    size = len(vectors)
    halves = _combinations(
        [multipliers[start : start + size] for start in range(0, size * size, size)], vectors
    )
    return Vector(Vector.dot(vectors, halves).limbs, grid, error)
