"""Long integers survive being cut into digits, and digits being joined."""

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from exactreg.values.limbs import LARGEST_LIMB, LIMB_BITS, LimbColumn
from exactreg.values.limbs.packing import joined_digits

NEAR_POWERS = st.builds(
    lambda sign, bits, step: sign * (1 << bits) + step,
    *(st.sampled_from([-1, 1]), st.integers(0, 200), st.integers(-2, 2)),
)


def by_shifts(digits):
    return [sum(int(digit) << LIMB_BITS * k for k, digit in enumerate(own)) for own in digits.T]


@given(st.lists(NEAR_POWERS | st.integers(-(2**300), 2**300), min_size=1, max_size=5))
def test_limbs_hold_their_integers(integers):
    column = LimbColumn.from_integers(np.array(integers, dtype=object))
    assert np.abs(column.limbs).max() <= LARGEST_LIMB
    assert by_shifts(column.limbs) == column.integers().tolist() == integers


def test_the_ends_of_numpy_integers():
    for kind in (np.int64, np.uint64):
        ends = [int(np.iinfo(kind).min), int(np.iinfo(kind).max)]
        assert by_shifts(LimbColumn.from_integers(np.array(ends, kind)).limbs) == ends


@given(st.lists(st.integers(-(2**62), 2**62), min_size=1, max_size=40))
@example([2**62] * 14)
@example([-(2**62)] * 14)
def test_digits_are_joined_before_any_carry(digits):
    array = np.array(digits)[:, None]
    assert joined_digits(array, LIMB_BITS).tolist() == by_shifts(array)
