"""A model's values by term and by row, in the forms that numpy and pandas take."""

from __future__ import annotations

from collections.abc import ItemsView, Iterator, Mapping, ValuesView
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from exactreg.statistics.arguments import resolve
from exactreg.statistics.by_term import quick_doubles
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.registry import QUANTITIES
from exactreg.values.value import Value

if TYPE_CHECKING:
    from exactreg.engine.passes.rows import RowStore

Held = TypeVar("Held", Value, "ByTerm")
_NOT_STORED: Any = None


class _LazyByTerm(dict[str, Held]):
    """A read-only mapping from each coefficient's name to an entry that is worked out when it is asked for.

    It is a dict because pandas takes any other mapping for the list of its keys. The dict holds just the
    keys, so every method that reads values goes through `__getitem__`.
    """

    def __init__(self, evaluator: Evaluator, *arguments: str) -> None:
        dict.__init__(self, dict.fromkeys(evaluator.all_coefficients, _NOT_STORED))
        self._evaluator, self._arguments = evaluator, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._evaluator, *self._arguments)

    def __iter__(self) -> Iterator[str]:
        # With an iterator of its own, copies such as dict(self) do not read the storage directly.
        return super().__iter__()

    def values(self) -> Any:
        return ValuesView(self)

    def items(self) -> Any:
        return ItemsView(self)

    def __eq__(self, other: object) -> bool:
        return dict(self) == other

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(dict(self))

    def get(self, term: str, default: Any = None) -> Any:
        return self[term] if term in self else default  # noqa: SIM401

    def _refuse_change(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise TypeError("a model's values cannot be changed. Copy them with dict(...).")

    __setitem__ = __delitem__ = __ior__ = _refuse_change
    clear = pop = popitem = setdefault = update = _refuse_change

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        """The nearest doubles, with NaN for an undefined value."""
        return np.array([entry.__array__(dtype) for entry in self.values()])


class ByTerm(_LazyByTerm[Value]):
    """One statistic of every coefficient, as in `model.coef["x1"]`.

    Its arguments are the statistic's name, and then any arguments of the statistic that precede the term.
    """

    def __getitem__(self, term: str) -> Value:
        stat, *args = *self._arguments, term
        if all(arg in self for arg in args):
            return value_of(QUANTITIES[stat], self._evaluator, *args)
        return value_of(self._evaluator.get, resolve(self._evaluator, f"{stat}[{','.join(args)}]"))

    def values(self) -> Any:
        if self._arguments[1:]:
            return super().values()
        doubles = zip(dict.keys(self), quick_doubles(self._evaluator, self._arguments[0]), strict=True)
        return [
            self[term] if double is None else _ValueWithDouble(self, term, double) for term, double in doubles
        ]

    def items(self) -> Any:
        return dict(zip(self, self.values(), strict=True)).items()

    def to_pandas(self) -> Any:
        """A Series of the nearest doubles."""
        import pandas as pd

        return pd.Series(np.array(self), index=list(self), name=self._arguments[0])


class _ValueWithDouble(Value):
    """Its nearest double is known already, and its tree is built when anything else is asked of it."""

    __slots__ = ("_double", "_statistic", "_term")

    def __init__(self, statistic: ByTerm, term: str, double: float) -> None:
        self._statistic, self._term, self._double = statistic, term, double

    def __float__(self) -> float:
        return self._double

    @property
    def reason(self) -> None:
        return None

    def __getattr__(self, name: str) -> Any:
        if name not in Value.__slots__:
            raise AttributeError(name)
        Value.__init__(self, self._statistic[self._term].expr)
        return getattr(self, name)


class CovarianceMatrix(_LazyByTerm[ByTerm]):
    """The coefficients' covariances, as in `model.cov["x1"]["x2"]`."""

    def __getitem__(self, term: str) -> ByTerm:
        return ByTerm(self._evaluator, "cov", term)

    def to_pandas(self) -> Any:
        """A DataFrame of the nearest doubles."""
        import pandas as pd

        return pd.DataFrame(np.array(self).reshape(len(self), len(self)), list(self), list(self))


def term_frame(m: Evaluator, level: str) -> Any:
    import pandas as pd

    terms = list(m.all_coefficients)
    checked_level = resolve(m, f"t_multiplier[{level}]").args
    columns = {stat: np.array(ByTerm(m, stat)) for stat in ("coef", "se", "t", "p")}
    for stat in ("ci_low", "ci_high"):
        columns[stat] = np.array(
            [value_of(QUANTITIES[stat], m, x, *checked_level).__array__() for x in terms]
        )
    return pd.DataFrame(columns, index=pd.Index(terms, name="term"))


def row_frame(columns: Mapping[str, NDArray[Any]], rows: RowStore) -> Any:
    """`columns["row"]` numbers the rows that have values, from 1. The others hold NaN."""
    import pandas as pd

    frame = pd.DataFrame(columns).set_index("row").reindex(range(1, rows.total + 1))
    index = getattr(rows.table, "index", None)
    return frame.reset_index(drop=True) if index is None else frame.set_axis(index)
