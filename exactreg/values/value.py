"""The number that users get."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from functools import total_ordering
from typing import Any

from flint import fmpq

from exactreg import limits
from exactreg.errors import InputError, Undefined
from exactreg.phrases import Phrase
from exactreg.values import rounding
from exactreg.values.expression import Expr
from exactreg.values.surd import Surd


def check_digits(digits: int) -> int:
    if digits < 1:
        raise InputError(f"digits: {digits} is too few. Ask for at least 1.")
    limits.DIGITS.check(digits, "digits", digits)
    return digits


@total_ordering
class Value:
    """A real number whose every digit is available, or the reason why a quantity has no value.

    Asking an undefined value for a number raises `Undefined`.
    """

    __slots__ = ("_content", "_is_count")

    def __init__(self, content: Expr | Phrase, *, is_count: bool = False) -> None:
        self._content, self._is_count = content, is_count

    @property
    def expr(self) -> Expr:
        if isinstance(self._content, Phrase):
            raise Undefined(self._content)
        return self._content

    @property
    def reason(self) -> Phrase | None:
        """Why the value is undefined, in a form that reports can translate."""
        return self._content if isinstance(self._content, Phrase) else None

    @property
    def undefined(self) -> str | None:
        """Why the value is undefined, or None when it is a number."""
        return self.reason and str(self.reason)

    @property
    def fraction(self) -> Fraction | None:
        """The exact value, or None when it is not known to be rational."""
        value = self.expr.exact()
        return Fraction(int(value.p), int(value.q)) if isinstance(value, fmpq) else None

    @property
    def exact(self) -> str | None:
        """The exact value as `a/b`, `sqrt(a/b)` or `-sqrt(a/b)`, or None when it has no such form."""
        value = self.expr.exact()
        if isinstance(value, Surd):
            return f"{'-' * bool(value.signed_square < 0)}sqrt({abs(value.signed_square)})"
        return None if value is None else str(value)

    def decimal(self, digits: int = 17) -> Decimal:
        """Correctly rounded to so many significant digits, ties to even."""
        return rounding.to_digits(self.expr, check_digits(digits))

    def text(self, digits: int = 6) -> str:
        """As reports print it: a count in full, anything else to so many significant digits."""
        if self._is_count:
            return str(self.expr.exact())
        return rounding.to_text(self.expr, check_digits(digits))

    def to_json(self, digits: int = 17, *, exact: bool = False) -> dict[str, str]:
        if self.undefined:
            return {"undefined": self.undefined}
        form = self.exact if exact else None
        return {"decimal": self.text(digits)} | ({"exact": form} if form else {})

    def to_sympy(self) -> Any:
        from exactreg.values.symbolic import closed_form

        return closed_form(self.expr)

    def to_mpf(self, digits: int = 50) -> Any:
        """An mpmath number, correctly rounded to the bits that so many digits take."""
        import mpmath

        with mpmath.workdps(check_digits(digits)):
            return mpmath.mpf(rounding.to_bits(self.expr, mpmath.mp.prec))

    def __float__(self) -> float:
        return rounding.to_float(self.expr)

    def __int__(self) -> int:
        nearest = int(rounding.to_places(self.expr, 0))
        side = rounding.compare(self.expr, nearest)
        return nearest + side if side * nearest < 0 else nearest

    def __bool__(self) -> bool:
        return not rounding.is_zero(self.expr)

    def _compare(self, other: Value | int | float | Fraction | Decimal) -> int:
        if isinstance(other, float | Decimal) and not Decimal(other).is_finite():
            return -int(math.copysign(1, other))
        return rounding.compare(self.expr, other.expr if isinstance(other, Value) else Fraction(other))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Value | int | float | Fraction | Decimal):
            return NotImplemented
        other_reason = other.reason if isinstance(other, Value) else None
        if self.reason or other_reason:
            return self.reason == other_reason
        return self._compare(other) == 0

    def __lt__(self, other: Value | int | float | Fraction | Decimal) -> bool:
        return self._compare(other) < 0

    def __hash__(self) -> int:
        return hash(self.undefined or self.fraction or float(self))

    def __str__(self) -> str:
        return str(Undefined(self.reason)) if self.reason else self.text()

    def __repr__(self) -> str:
        return f"Value({str(self) if self.reason else self.text(17)})"

    def __format__(self, spec: str) -> str:
        """`.3f`, `.5e`, `.4g` and `.1%` round the true value, once."""
        head, point, tail = spec.rpartition(".")
        if self.reason or not point or not tail[:-1].isdigit() or tail[-1] not in "feEgG%":
            return format(str(self), head if point else spec)
        count, kind = check_digits(int(tail[:-1]) + 1) - 1, tail[-1].lower()
        if kind in "f%":
            return format(rounding.to_places(self.expr, count + 2 * (kind == "%")), spec)
        return format(self.decimal(max(1, count + (kind == "e"))), spec)
