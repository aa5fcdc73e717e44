"""Expression trees. One tree gives a quantity's enclosure, its exact value, its display and its replay."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from fractions import Fraction
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias, TypeVar

from flint import arb, ctx, fmpq

from exactreg.errors import Undefined
from exactreg.names import Name
from exactreg.phrases import say
from exactreg.values import distributions, surd
from exactreg.values.surd import Exact

Rational: TypeAlias = "int | Fraction | Decimal | fmpq"
Operand: TypeAlias = "Expr | int"
Operator: TypeAlias = Literal[
    "+", "-", "*", "/", "^", "neg", "abs", "sqrt", "log", "pi", "f_tail", "f_critical"
]

T = TypeVar("T")

_ZERO, _TWO = arb(0), arb(2)


class Unknown(Exception):
    """A tree with a `Symbol` in it was asked for its value."""


def rational(value: Rational) -> fmpq:
    # The quick test comes first, since that for a Fraction goes through its abstract base class.
    if isinstance(value, (int, fmpq)) or not isinstance(value, Fraction | Decimal):
        return fmpq(value)
    return fmpq(*value.as_integer_ratio())


class Expr:
    """A real number. `values.rounding` decides its sign and digits."""

    __slots__ = ()

    def ball(self) -> arb:
        """An enclosure at FLINT's current precision."""
        raise NotImplementedError

    def exact(self) -> Exact | None:
        """The value as a rational or the root of one, or None when it has no such form."""
        raise NotImplementedError

    def span(self) -> int:
        """How many bits the numbers that it rests on reach over, and so how much may cancel in it."""
        return 0

    def __add__(self, other: Operand) -> Expr:
        return Operation("+", self, other)

    def __radd__(self, other: int) -> Expr:
        return Operation("+", other, self)

    def __sub__(self, other: Operand) -> Expr:
        return Operation("-", self, other)

    def __rsub__(self, other: int) -> Expr:
        return Operation("-", other, self)

    def __mul__(self, other: Operand) -> Expr:
        return Operation("*", self, other)

    def __rmul__(self, other: int) -> Expr:
        return Operation("*", other, self)

    def __truediv__(self, other: Operand) -> Expr:
        return Operation("/", self, other)

    def __rtruediv__(self, other: int) -> Expr:
        return Operation("/", other, self)

    def __pow__(self, exponent: int) -> Expr:
        return Operation("^", self, exponent)

    def __neg__(self) -> Expr:
        return Operation("neg", self)

    def __abs__(self) -> Expr:
        return Operation("abs", self)


class Number(Expr):
    """A rational constant, with its spelling if it was written down somewhere."""

    __slots__ = ("text", "value")

    def __init__(self, value: Rational, text: str | None = None) -> None:
        self.value, self.text = rational(value), text

    def ball(self) -> arb:
        return arb(self.value)

    def exact(self) -> Exact:
        return self.value

    def span(self) -> int:
        return int(self.value.height_bits())


class Symbol(Expr):
    """Stands where a value is not known: in a formula for display, in a proof, or in a table without data."""

    __slots__ = ()

    def ball(self) -> arb:
        raise Unknown

    def exact(self) -> Exact:
        raise Unknown


class Named(Expr):
    """A quantity: its name, and the tree that defines it."""

    __slots__ = ("definition", "name", "sign")

    def __init__(self, name: Name, definition: Expr) -> None:
        self.name, self.definition = name, definition
        self.sign: int | None = None
        """Kept once it is known, since many formulas ask whether one divisor is zero."""

    def ball(self) -> arb:
        return self.definition.ball()

    def exact(self) -> Exact | None:
        return self.definition.exact()

    def span(self) -> int:
        return self.definition.span()


class _Cached(Expr):
    """Enclosures are kept for each precision.

    `rounding` gives up on a zero when enclosures have shrunk enough. If a sharp one were handed out where a
    coarse one was asked for, it would see no shrinking, and would raise the precision ever further.
    """

    __slots__ = ("_balls", "_exact")
    _balls: dict[int, arb]
    _exact: tuple[Exact | None] | None

    def _enclose(self) -> arb:
        raise NotImplementedError

    def _evaluate(self) -> Exact | None:
        raise NotImplementedError

    def ball(self) -> arb:
        if (ball := self._balls.get(ctx.prec)) is None:
            # An exact zero gets a ball without radius, so that its products are seen to be zero at once.
            is_zero = self._exact is not None and isinstance(self._exact[0], fmpq) and not self._exact[0]
            ball = self._balls[ctx.prec] = arb(0) if is_zero else self._enclose()
        return ball

    def exact(self) -> Exact | None:
        if self._exact is None:
            self._exact = (value := self._evaluate(),)
            if isinstance(value, fmpq) and value == 0:
                self._balls.clear()
        return self._exact[0]


class Matrix(Protocol):
    """Numbers that an engine computes: cross-products, a swept tableau, sums over rows."""

    def ball(self, i: int, j: int) -> arb: ...

    def exact(self, i: int, j: int) -> fmpq | None: ...

    def span(self) -> int: ...


class Entry(_Cached):
    """One number of a `Matrix`."""

    __slots__ = ("i", "j", "matrix")

    def __init__(self, matrix: Matrix, i: int, j: int) -> None:
        self.matrix, self.i, self.j = matrix, i, j
        self._balls, self._exact = {}, None

    def __reduce__(self) -> tuple[Any, ...]:
        return Entry, (self.matrix, self.i, self.j)

    def _enclose(self) -> arb:
        return self.matrix.ball(self.i, self.j)

    def _evaluate(self) -> Exact | None:
        return self.matrix.exact(self.i, self.j)

    def span(self) -> int:
        return self.matrix.span()


class _OneEntry(NamedTuple):
    expr: Expr

    def ball(self, i: int, j: int) -> arb:
        return self.expr.ball()

    def exact(self, i: int, j: int) -> fmpq | None:
        return value if isinstance(value := self.expr.exact(), fmpq) else None

    def span(self) -> int:
        return self.expr.span()


def sealed(expr: Expr) -> Expr:
    """A rational value as a leaf, for a tree whose names speak of another model than its user's do."""
    return Entry(_OneEntry(expr), 0, 0)


class Operation(_Cached):
    """An operator and its operands. "+" takes any number of them."""

    __slots__ = ("operands", "operator")

    def __init__(self, operator: Operator, *operands: Operand) -> None:
        self.operator = operator
        self.operands = tuple([x if isinstance(x, Expr) else Number(x) for x in operands])
        self._balls, self._exact = {}, None

    def __reduce__(self) -> tuple[Any, ...]:
        return Operation, (self.operator, *self.operands)

    def span(self) -> int:
        return max((operand.span() for operand in self.operands), default=0)

    def _enclose(self) -> arb:
        if self.operator == "f_critical":
            alpha, df1, df2 = self.operands
            return distributions.f_critical(alpha.exact(), _whole(df1.ball()), _whole(df2.ball()))
        return RULES[self.operator].ball(*[x.ball() for x in self.operands])

    def _evaluate(self) -> Exact | None:
        rule = RULES[self.operator].exact
        values = []
        for operand in self.operands if rule else ():
            if (value := operand.exact()) is None:
                return None
            values.append(value)
        try:
            return rule(*values) if rule else None
        except ZeroDivisionError:
            raise Undefined(say("it divides by zero")) from None
        except ValueError:
            raise Undefined(say("it takes the root of a negative number")) from None


class Rule(NamedTuple):
    ball: Callable[..., arb]
    exact: Callable[..., Exact | None] | None


def _whole(ball: arb) -> int:
    return int(ball.unique_fmpz())


def _ball_power(base: arb, exponent: arb) -> arb:
    # Arb's own power is NaN for a ball that holds zero.
    if exponent == _TWO:
        return base * base
    product = arb(1)
    for _ in range(_whole(exponent)):
        product *= base
    return product


def _ball_root(x: arb) -> arb:
    return (x if x > _ZERO or x < _ZERO or not x.is_finite() else x.nonnegative_part()).sqrt()


RULES: dict[Operator, Rule] = {
    "+": Rule(lambda *terms: sum(terms[1:], terms[0]), surd.add),
    "-": Rule(operator.sub, lambda a, b: surd.add(a, surd.negate(b))),
    "*": Rule(operator.mul, surd.multiply),
    "/": Rule(operator.truediv, surd.divide),
    "^": Rule(_ball_power, surd.power),
    "neg": Rule(operator.neg, surd.negate),
    "abs": Rule(abs, surd.absolute),
    "sqrt": Rule(_ball_root, surd.square_root),
    "log": Rule(lambda x: x.log(), lambda x: fmpq(0) if surd.signed_square(x) == 1 else None),
    "pi": Rule(arb.pi, None),
    "f_tail": Rule(
        lambda f, df1, df2: distributions.f_tail(f, _whole(df1), _whole(df2)),
        lambda f, df1, df2: distributions.exact_f_tail(f, int(df1.p), int(df2.p)),
    ),
    "f_critical": Rule(distributions.f_critical, None),
}

PI = Operation("pi")


def sqrt(x: Operand) -> Expr:
    return Operation("sqrt", x)


def log(x: Operand) -> Expr:
    return Operation("log", x)


def total(terms: Iterable[Expr]) -> Expr:
    listed = list(terms)
    return Operation("+", *listed) if len(listed) > 1 else listed[0] if listed else Number(0)


def f_tail(f: Operand, df1: Operand, df2: Operand) -> Expr:
    """P(F > f) on whole, positive degrees of freedom."""
    return Operation("f_tail", f, df1, df2)


def f_quantile(alpha: Expr, df1: Operand, df2: Operand) -> Expr:
    """The f whose tail is the rational alpha, strictly between 0 and 1."""
    return Operation("f_critical", alpha, df1, df2)


def fold(expr: Expr, leaf: Callable[[Expr], T], combine: Callable[[Operation, list[T]], T]) -> T:
    """Walk one formula from its leaves up. A named quantity is a leaf: `leaf` may go on into its definition.

    >>> fold(sqrt(Number(3) + 4), lambda x: 1, lambda operation, counts: sum(counts))
    2
    """
    if isinstance(expr, Operation):
        return combine(expr, [fold(operand, leaf, combine) for operand in expr.operands])
    return leaf(expr)


def inputs(expr: Expr) -> Iterator[Named]:
    """The quantities that a formula mentions, left to right, without looking inside them."""
    leaves: list[Expr] = []
    fold(expr, leaves.append, lambda operation, operands: None)
    return (leaf for leaf in leaves if isinstance(leaf, Named))


def substitute(expr: Expr, replacement: Callable[[Named], Expr]) -> Expr:
    """The same formula with something else in the place of each quantity that it mentions."""
    return fold(
        expr,
        lambda leaf: replacement(leaf) if isinstance(leaf, Named) else leaf,
        lambda operation, operands: Operation(operation.operator, *operands),
    )
