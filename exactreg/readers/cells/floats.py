"""Columns of floats as exact numbers: the decimals that were typed, or else the binary values."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Literal, TypeAlias

import numpy as np
from flint import fmpq
from numpy.typing import NDArray

from exactreg.readers.cells.column import (
    DOUBLE_NOISE,
    INFINITE,
    SINGLE_NOISE,
    TYPED_DIGITS,
    BadCell,
    Column,
    text_noise,
)
from exactreg.values.limbs import BASE, LIMB_BITS, Floats, LimbColumn, Mask
from exactreg.values.scattered import Numbers, Scattered

Meaning: TypeAlias = Literal["decimal", "binary"]

_TYPED_SINGLE_DIGITS = 6
_EXACT_POWERS_OF_TEN = 22
_UNITS = [fmpq(1, 10**places) for places in range(_EXACT_POWERS_OF_TEN + 1)]
_USUAL_BINARY_LIMBS, _MOST_PLAIN_LIMBS = 4, 10
_MOST_USUAL_PLACES = 9
_USUAL_POWERS = np.array([[float(10**places)] for places in range(_MOST_USUAL_PLACES + 1)])
_FIRST_ROWS = 4
_ROUNDER = 1.5 * 2.0**52
"""Adding and subtracting it rounds a double of up to 15 digits to a whole number, in little time."""
_CELLS_AT_ONCE = 1 << 15
"""Short columns are worked together, up to this size, which stays in the cache."""
_STRIDED_COLUMNS, _STRIDED_CELLS, _WIDE_STRIDE = 16, 1 << 17, 48
"""The columns of a matrix stored by rows are worked together too, as reading one loads its neighbours."""


def read_doubles_together(
    columns: Sequence[Floats], meanings: Sequence[Meaning | None]
) -> tuple[LimbColumn, list[Column | None]]:
    """A column of ones, and the columns as `read_floats` gives them, as far as possible in one array.

    Short decimals are worked several columns at a time. A column gives None, and must be read by itself,
    if its later cells need more places than the first ones, or if one is infinite.
    """
    size = len(columns[0])
    found: list[Column | None] = [None] * len(columns)
    with np.errstate(all="ignore"):
        places = {j: own for j, own in _first_places(columns).items() if meanings[j] != "binary"}
        typed, others = list(places), [j for j in range(len(columns)) if j not in places]
        limbs = np.empty((_USUAL_BINARY_LIMBS * len(others) + len(typed) + 1, size))
        limbs[-1], wholes, step = 1, limbs[-1 - len(typed) : -1], max(1, _CELLS_AT_ONCE // size)
        scale = _scale_to_whole
        if size * len(typed) > _STRIDED_CELLS and any(columns[j].strides[0] >= _WIDE_STRIDE for j in typed):
            scale, step = _scale_in_parts, _STRIDED_COLUMNS
        for start in range(0, len(typed), step):
            some, out = typed[start : start + step], wholes[start : start + step]
            sizes, gaps = scale([columns[j] for j in some], [places[j] for j in some], out)
            for j, whole, largest, missing in zip(some, out, sizes, gaps, strict=True):
                if largest < 10.0 ** (TYPED_DIGITS - 1):
                    found[j] = Column(LimbColumn.from_whole(whole, largest, _UNITS[places[j]]), missing)
    free = _USUAL_BINARY_LIMBS * len(others)
    for j in others:
        with suppress(BadCell):
            found[j] = column = read_floats(columns[j], meanings[j], limbs[:free])
            if isinstance(column.content, LimbColumn) and column.content.limbs.base is limbs:
                free -= column.content.width
    return LimbColumn(limbs[-1:], top_limb_bound=1), found


def _first_places(columns: Sequence[Floats]) -> dict[int, int]:
    """By position, for each column whose first cells are short decimals, the places that these need."""
    found, most = {}, _MOST_USUAL_PLACES
    for j, cells in enumerate(columns):
        places, power = 0, 1.0
        for cell in cells[:_FIRST_ROWS].tolist():
            # A missing cell is NaN, for which the comparison is false.
            while abs((cell * power + _ROUNDER - _ROUNDER) / power - cell) > 0 and places <= most:
                places, power = places + 1, power * 10
        if places <= most:
            found[j] = places
    return found


def _scale_to_whole(
    columns: Sequence[Floats], places: list[int], out: Floats
) -> tuple[list[float], list[Mask | None]]:
    """Write each column times its power of ten into `out`, and give its largest size and its missing cells.

    The size is NaN if those whole numbers do not give the column back.
    """
    powers = _USUAL_POWERS.take(places, axis=0)
    cells = np.array(columns) if len(columns) > 1 else np.ascontiguousarray(columns[0])[None]
    np.rint(np.multiply(cells, powers, out=out), out=out)
    gaps: list[Mask | None] = [None] * len(columns)
    if np.count_nonzero(differs := out / powers != cells):
        for j in np.flatnonzero(differs.any(axis=1)).tolist():
            gaps[j] = differs[j]
            out[j, differs[j]] = 0 if np.isnan(cells[j, differs[j]]).all() else np.nan
    if out.size <= _CELLS_AT_ONCE:
        sizes = np.maximum.reduce(np.abs(out), axis=1)
    else:
        sizes = np.maximum(out.max(axis=1), -out.min(axis=1))  # This spares a large temporary array.
    return sizes.tolist(), gaps


def _scale_in_parts(
    columns: Sequence[Floats], places: list[int], out: Floats
) -> tuple[list[float], list[Mask | None]]:
    """`_scale_to_whole` on a few rows at a time, so that those rows stay in the cache for all columns."""
    sizes, missing = [], np.zeros(out.shape, np.bool_)
    gaps: list[Mask | None] = [None] * len(columns)
    for start in range(0, out.shape[1], step := _STRIDED_CELLS // len(columns)):
        rows = slice(start, start + step)
        own_sizes, own_gaps = _scale_to_whole([cells[rows] for cells in columns], places, out[:, rows])
        sizes.append(own_sizes)
        for j, own in enumerate(own_gaps):
            if own is not None:
                gaps[j], missing[j, rows] = missing[j], own
    return np.max(sizes, axis=0).tolist(), gaps


def read_floats(cells: NDArray[Any], meaning: Meaning | None, room: Floats | None = None) -> Column:
    """The limbs of binary values are written into the last rows of `room`, if it has enough."""
    values = np.ascontiguousarray(cells, np.float64 if cells.dtype.itemsize == 8 else np.float32)
    largest = max(float(values.max()), -float(values.min()))
    missing = None
    if not math.isfinite(largest):
        if (infinite := np.isinf(values)).any():
            row = int(infinite.argmax())
            raise BadCell(row, str(values[row]), INFINITE)
        missing = np.isnan(values)
        values = np.where(missing, 0, values)
        largest = float(np.abs(values).max())
    column = None if meaning == "binary" else _as_typed(values, largest, forced=meaning == "decimal")
    if column is None:
        column = Column(_binary(values.astype(np.float64, copy=False), largest, room), binary=True)
        noise = SINGLE_NOISE if values.dtype == np.float32 else DOUBLE_NOISE
        is_rounded = largest * noise >= 1 or values[0] % 1 or (np.rint(values) != values).any()
        column.noise = noise if is_rounded else 0.0
    column.missing = missing
    return column


def _digits_and_places(values: NDArray[Any]) -> tuple[int, int]:
    """The most significant digits, and the most decimal places, in the shortest texts of a few floats."""
    digits = places = 0
    for text in map(str, values.tolist() if values.itemsize == 8 else values):
        mantissa, _, exponent = text.partition("e")
        whole, _, fraction = mantissa.partition(".")
        fraction = fraction.rstrip("0")
        digits = max(digits, len((whole + fraction).strip("-0")))
        places = max(places, len(fraction) - int(exponent) if exponent else len(fraction))
    return digits, places


def _as_typed(values: NDArray[Any], largest: float, *, forced: bool) -> Column | None:
    """The decimals that the floats print as, or None if some are too long to have been typed.

    It guesses the places from a few cells and verifies them on all. A cell that fails improves the guess.
    """
    most_digits = TYPED_DIGITS if values.itemsize == 8 else _TYPED_SINGLE_DIGITS
    places, examples = 0, values[:2]
    while True:
        digits, needed = _digits_and_places(examples)
        if not forced and digits > most_digits:
            return None
        places = max(places, needed)
        if places > _EXACT_POWERS_OF_TEN or largest * 10.0**places >= 10.0**most_digits:
            return _through_text(values, None if forced else most_digits)
        power = 10.0**places
        whole = np.multiply(values, power, dtype=np.float64)
        np.rint(whole, out=whole)
        differs = (whole / power).astype(values.dtype, copy=False) != values
        if not np.count_nonzero(differs):
            break
        places, examples = places + 1, values[differs][:3]
    column = Column(LimbColumn.from_whole(whole, largest * power + 1, _UNITS[places]))
    full_length = 10.0 ** (TYPED_DIGITS - 1)
    if (
        places
        and largest * power >= full_length
        and ((np.abs(whole) > full_length) & (whole % 10 != 0)).any()
    ):
        column.noise = text_noise(TYPED_DIGITS)
    return column


def _through_text(values: NDArray[Any], most_digits: int | None) -> Column | None:
    """For magnitudes too far apart to share one power of ten."""
    from exactreg.readers.cells import arrow
    from exactreg.readers.cells.decimals import take_apart

    cells = arrow.from_numpy(values).cast("string")
    decimals = take_apart(cells, cells)
    assert decimals is not None
    return None if most_digits and decimals.significant_digits.max() > most_digits else decimals.column()


def _binary(values: Floats, largest: float, room: Floats | None) -> Numbers:
    """Split the doubles into limbs, from the highest down, unless their magnitudes are far apart."""
    shift = LIMB_BITS - 1 - math.frexp(largest)[1]
    rest = np.abs(values)
    smallest = float(rest.min()) or float(rest.min(initial=largest, where=rest > 0))
    # The smallest cell's last bit is 53 below its highest one.
    width = 1 - (math.frexp(smallest)[1] + shift - 53) // LIMB_BITS
    if abs(shift) < 900 and width <= _MOST_PLAIN_LIMBS:
        limbs = room[-width:] if room is not None and len(room) >= width else np.empty((width, len(values)))
        np.multiply(values, 2.0**shift, out=rest)
        for used, limb in enumerate(limbs[::-1], start=1):
            rest -= np.rint(rest, out=limb)
            if used == width or not (rest[0] or rest.any()):
                return LimbColumn(limbs[-used:], fmpq(2) ** -(shift + LIMB_BITS * (used - 1)))
            rest *= BASE
    fractions, exponents = np.frexp(values)
    return Scattered.from_exponents(LimbColumn.from_whole(fractions * 2.0**53, 2.0**53), exponents - 53, 2)
