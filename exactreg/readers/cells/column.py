"""A column of one chunk: its cells as they come, and what reading them gives."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from exactreg.values.grammar import LITERAL, Mark
from exactreg.values.limbs import Floats, Indices, LimbColumn, Mask, Rows
from exactreg.values.scattered import Numbers

DOUBLE_NOISE = 2.0**-53
SINGLE_NOISE = 2.0**-24
TYPED_DIGITS = 15

FALSE_AND_TRUE = ("FALSE", "TRUE")
"""The levels of a boolean column."""

USUAL_GAPS = ["", "NA", ".", "#N/A", "N/A", "NULL", "?"]
"""The commonest of `grammar.MISSING`. A column that has another is read more slowly, as text."""

NOT_A_NUMBER = "is not a number, though other cells of the column are."
INFINITE = "is infinite. Correct it, or leave it blank."

PLAIN_NUMBER = re.compile(f"(?!.*[eE][+-]?[0-9]{{4}})[+-]?{LITERAL}")
"""A level that can be sorted by its value."""


class BadCell(Exception):
    """A cell that cannot be read. The caller, which knows the file and the column, words the refusal."""

    def __init__(self, row: int, cell: str, fault: str) -> None:
        self.row, self.cell, self.fault = row, cell, fault


@dataclass(slots=True)
class MixedCells:
    """A column of a sheet or a list, in which some cells are text and others were numbers already."""

    as_written: Any
    """Arrow text, for a factor."""
    for_numbers: Any
    """The same, but a number is spelled without any mark, as 1459e-3, so no decimal mark can change it."""
    doubles: Floats | None
    """The cells that are numbers, and NaN for the rest. None if doubles would not hold them all."""

    def __len__(self) -> int:
        return len(self.as_written)

    def __getitem__(self, rows: slice) -> MixedCells:
        doubles = None if self.doubles is None else self.doubles[rows]
        return MixedCells(self.as_written[rows], self.for_numbers[rows], doubles)


@dataclass(slots=True)
class Labels:
    """A factor: row r has the level `levels[codes[r]]`."""

    codes: Indices
    levels: list[str]

    def take(self, rows: Rows) -> Labels:
        return Labels(self.codes[rows], self.levels)


def sorted_levels(levels: Collection[str]) -> list[str]:
    """By value if all are numbers, and otherwise by code point."""
    ordered = sorted(levels)
    return sorted(ordered, key=Decimal) if all(map(PLAIN_NUMBER.fullmatch, levels)) else ordered


def number_as_level(number: float | np.number[Any]) -> str:
    """One spelling from any source, so that 1 and 1.0 are one level."""
    if isinstance(number, float | np.floating):
        return np.format_float_positional(number + 0, trim="-")
    return str(number)


@dataclass(slots=True)
class Column:
    content: Numbers | Labels
    """A missing number is zero here."""
    missing: Mask | None = None
    binary: bool = False
    noise: float = 0.0
    """The relative rounding that the cells carry if a program computed them; zero for typed numbers."""
    mark: Mark = "."
    """The decimal mark that it was read with. It is "" if cells such as 1.200 were guessed to have one."""
    like_dates: bool = False
    """Whether every cell is a fraction that could also be a date, such as 3/15."""
    has_words: bool = False
    """Whether some level is neither a number nor a word that means missing among numbers."""
    dropped_words: bool = False
    """Whether cells such as "None" were taken as missing, which would be levels among other words."""
    order: tuple[str, ...] | None = None
    """The levels of a categorical column, in their declared order."""


@dataclass(slots=True)
class ReadCells:
    """A column of a text file whose numbers were read straight from the file."""

    numbers: LimbColumn
    missing: Mask | None
    digit_bits: NDArray[np.uint32]
    """For each cell, an integer whose bit length is its count of significant digits; 0 for a whole number."""
    text: Callable[[], Any]
    """Gives the cells as Arrow text, for any other use of them."""
    ones: LimbColumn | None = None
    """The constant column, if it was made beside the numbers."""

    def __len__(self) -> int:
        return len(self.numbers)

    def column(self, mark: Mark) -> Column | None:
        """None if all cells are missing, since their words may then be the levels of a factor."""
        if self.missing is not None and self.missing.all():
            return None
        most_digits = int(self.digit_bits.max()).bit_length()
        return Column(self.numbers, self.missing, noise=text_noise(most_digits), mark=mark)


def text_noise(digits: int) -> float:
    """The rounding of a double that was saved with so many digits."""
    return DOUBLE_NOISE + 5 * 10.0**-digits if digits >= TYPED_DIGITS else 0.0
