"""Least squares by Householder QR."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Codes: TypeAlias = NDArray[np.intp]
"""For each row, the number of its group or level: 0, 1, 2, ... without gaps."""

_ROWS_AT_ONCE = 16


def length(vector: Array, axis: int = 0) -> Any:
    """The Euclidean norm, which does not overflow or underflow on the way."""
    unit = np.ldexp(1.0, np.frexp(np.abs(vector).max(axis=axis, initial=0, keepdims=True))[1] - 1)
    return np.sqrt(np.square(vector / unit).sum(axis=axis)) * unit.squeeze(axis)


def triangle(rows: Array) -> Array:
    """The square R of QR, for a matrix or a stack of them."""
    height, width = rows.shape[-2:]
    if height < width:
        rows = np.concatenate([rows, np.zeros((*rows.shape[:-2], width - height, width))], axis=-2)
    return np.asarray(np.linalg.qr(rows, mode="r"))


def group_sums(rows: Array, codes: Codes) -> Array:
    """A row for each group."""
    sums = np.zeros((codes.max() + 1, rows.shape[1]))
    for j, column in enumerate(rows.T):
        sums[:, j] = np.bincount(codes, column)
    return sums


def back_substitute(upper: Array, right: Array) -> Array:
    """Solve triangular systems, stacked or not. A zero pivot spoils its own system and no other."""
    solution = np.zeros(np.broadcast_shapes(upper.shape[:-2], right.shape[:-2]) + right.shape[-2:])
    for i in reversed(range(upper.shape[-1])):
        row = slice(i, i + 1)
        solution[..., row, :] = (right[..., row, :] - upper[..., row, :] @ solution) / upper[..., row, row]
    return solution


def triangles_without_each(outside: Array, rows: Array, stand_ins: Array) -> Iterator[Array]:
    """For each row in turn, R of `outside` and all the rows, with that one replaced by its stand-in.

    Factoring afresh n times would take n² steps. Instead, the rows of each half share the other half's R.
    """
    if (count := len(rows)) <= _ROWS_AT_ONCE:
        stack = np.tile(np.vstack([outside, rows]), (count, 1, 1))
        stack[np.arange(count), len(outside) + np.arange(count)] = stand_ins
        yield triangle(stack)
        return
    halves = slice(count // 2), slice(count // 2, None)
    for own, other in halves, halves[::-1]:
        yield from triangles_without_each(
            triangle(np.vstack([outside, rows[other]])), rows[own], stand_ins[own]
        )


class FloatFit(NamedTuple):
    """One column regressed on others."""

    kept: tuple[str, ...]
    """The columns that are not combinations of earlier ones."""
    upper: Array
    """R of the kept columns."""
    inverse: Array
    """The inverse of R."""
    effects: Array
    """Q'y: each kept column's share of the target, given those before it."""
    coef: Array
    misfit: Any
    """The length of the residual."""
    noise: float
    """A residual no longer than this could be rounding alone."""
