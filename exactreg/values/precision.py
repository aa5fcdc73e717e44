"""Settings that other code in the process shares: FLINT's precision and the `Decimal` context."""

from __future__ import annotations

import decimal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, Generic, ParamSpec, TypeVar

from flint import ctx

FIRST_PRECISION = 128
LAST_PRECISION = 1 << 18

P = ParamSpec("P")
T = TypeVar("T")

_lock = threading.Lock()


class _Held(threading.local):
    depth = 0
    """How many `precision` blocks this thread is inside."""
    outside = 0
    """The precision that was set before the outermost of them."""


_held = _Held()


class precision:
    """`with precision(bits):` is the one way to work with balls. It holds a lock, and may be nested."""

    __slots__ = ("bits", "saved")

    def __init__(self, bits: int) -> None:
        self.bits = bits

    def __enter__(self) -> None:
        if not _held.depth:
            _lock.acquire()
            _held.outside = ctx.prec
        _held.depth += 1
        self.saved, ctx.prec = ctx.prec, self.bits

    def __exit__(self, *_: object) -> None:
        ctx.prec = self.saved
        _held.depth -= 1
        if not _held.depth:
            _lock.release()


@contextmanager
def lock_released() -> Iterator[None]:
    """For reading data in the middle of a calculation, so that other threads need not wait for the file."""
    if not (depth := _held.depth):
        yield
        return
    bits, ctx.prec, _held.depth = ctx.prec, _held.outside, 0
    _lock.release()
    try:
        yield
    finally:
        _lock.acquire()
        _held.outside, _held.depth, ctx.prec = ctx.prec, depth, bits


class computed_once(Generic[T]):
    """`cached_property` without the lock that it takes in Python 3.11, which could deadlock with FLINT's."""

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute = compute

    def __get__(self, instance: Any, owner: type) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


def refine(
    attempt: Callable[[], T | None], first: int = FIRST_PRECISION, last: int = LAST_PRECISION
) -> T | None:
    """Double the precision until `attempt` gives an answer. None if it has none at the last precision."""
    bits = first
    while bits <= last:
        with precision(bits):
            if (answer := attempt()) is not None:
                return answer
        bits *= 2
    return None


# Every setting is given, since those left out would come from `decimal.DefaultContext`, which may be changed.
_STANDARD = decimal.Context(
    prec=28,
    rounding=decimal.ROUND_HALF_EVEN,
    Emin=-999_999,
    Emax=999_999,
    capitals=1,
    clamp=0,
    flags=[],
    traps=[decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow],
)


def in_standard_context(function: Callable[P, T]) -> Callable[P, T]:
    """For the public functions: run in the standard `Decimal` context, and leave the caller's as it was."""

    @wraps(function)
    def wrapper(*arguments: P.args, **keywords: P.kwargs) -> T:
        with decimal.localcontext(_STANDARD):
            return function(*arguments, **keywords)

    return wrapper
