"""Many digits at once as words, each of which is the number that eight digits form."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

WORD_DIGITS = 8


def words_of(digits: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The number that each eight of these digits form. The array of digits is overwritten."""
    # Two neighbours are seen as one integer. One multiplication then puts the number that they form into
    # its upper half. Digits become pairs, pairs become fours, and fours become numbers of eight digits.
    for size in (1, 2, 4):
        neighbours = digits.view(f"<u{2 * size}")
        neighbours *= (10**size << 8 * size) + 1
        neighbours >>= 8 * size
    return digits.view("<i8")
