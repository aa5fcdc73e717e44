"""Between Python's long integers and rows of binary digits in a large base, by way of their bytes.

Shifting and adding would make a new integer at each digit, which takes several times as long.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

_LANE_BITS = 32


def balanced_digits(integers: NDArray[np.object_], bits: int, count: int) -> NDArray[np.int32]:
    """Row k has digit k of each integer, from -2^(bits - 1) on. `count` digits must be enough.

    `bits` is at most 25, so that four bytes hold a digit wherever in a byte it begins.
    """
    half, size = 1 << bits - 1, count * bits // 8 + 4
    offset = half * ((1 << bits * count) - 1) // (2 * half - 1)
    packed = b"".join([x.to_bytes(size, "little") for x in (integers + offset).tolist()])
    windows = np.ndarray((size - 3, len(integers)), "<i4", packed, strides=(1, size))
    starts, shifts = np.divmod(np.arange(count, dtype=np.int32) * bits, 8)
    digits: NDArray[np.int32] = (windows[starts] >> shifts[:, None] & 2 * half - 1) - half
    return digits


def joined_digits(digits: NDArray[np.int64], bits: int) -> NDArray[np.object_]:
    """By column, the sum of digits[k] * 2^(bits * k). A digit may be up to 2^62 in size."""
    lanes = np.zeros(((len(digits) - 1) * bits // _LANE_BITS + 3, digits.shape[1]), np.int64)
    for k, digit in enumerate(digits):
        lane, shift = divmod(k * bits, _LANE_BITS)
        lanes[lane] += digit << shift & (1 << _LANE_BITS) - 1
        lanes[lane + 1] += digit >> _LANE_BITS - shift
    for lower, higher in pairwise(lanes):
        higher += lower >> _LANE_BITS
    # Bytes are read as a number without a sign in half the time, so all are made positive at first.
    lanes[-1] += 1 << _LANE_BITS - 1
    packed = lanes[::-1].T.astype(">u4", order="C").view(f"V{4 * len(lanes)}").ravel()
    integers = np.fromiter(map(int.from_bytes, packed.tolist()), object, len(packed))
    integers -= 1 << _LANE_BITS * len(lanes) - 1
    return integers
