"""Signed square roots of rationals: standard errors, t and r are of this kind."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from flint import fmpq


class Surd(NamedTuple):
    """sign(s) * sqrt(|s|) for the irrational case. Products and order carry over to s."""

    signed_square: fmpq


Exact: TypeAlias = "fmpq | Surd"


def signed_square(value: Exact) -> fmpq:
    return value.signed_square if isinstance(value, Surd) else value * abs(value)


def signed_root(square: fmpq) -> Exact:
    if abs(square.p).is_square() and square.q.is_square():
        root = fmpq(abs(square.p).isqrt(), square.q.isqrt())
        return root if square >= 0 else -root
    return Surd(square)


def negate(value: Exact) -> Exact:
    return Surd(-value.signed_square) if isinstance(value, Surd) else -value


def absolute(value: Exact) -> Exact:
    return Surd(abs(value.signed_square)) if isinstance(value, Surd) else abs(value)


def multiply(a: Exact, b: Exact) -> Exact:
    if isinstance(a, Surd) or isinstance(b, Surd):
        return signed_root(signed_square(a) * signed_square(b))
    return a * b


def divide(a: Exact, b: Exact) -> Exact:
    return multiply(a, Surd(1 / b.signed_square) if isinstance(b, Surd) else 1 / b)


def power(base: Exact, exponent: fmpq) -> Exact:
    product: Exact = fmpq(1)
    for _ in range(int(exponent.p)):
        product = multiply(product, base)
    return product


def square_root(value: Exact) -> Exact | None:
    if signed_square(value) < 0:
        raise ValueError("negative")
    return None if isinstance(value, Surd) else signed_root(value)


def add(*terms: Exact) -> Exact | None:
    """The sum, unless it mixes roots that are not rational multiples of one another."""
    total: Exact = fmpq(0)
    for term in terms:
        if not isinstance(total, Surd) and not isinstance(term, Surd):
            total = total + term
        elif signed_square(total) == 0:
            total = term
        else:
            ratio = divide(term, total)
            if isinstance(ratio, Surd):
                return None
            total = multiply(total, ratio + 1)
    return total
