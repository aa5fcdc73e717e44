"""Formulas evaluated on blocks of rows, and their sums over all rows.

The functions of `sums` are loaded when one is first used, since a plain fit needs none of them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from exactreg.statistics.over_rows.sums import high_leverage_rows as high_leverage_rows
    from exactreg.statistics.over_rows.sums import in_row as in_row
    from exactreg.statistics.over_rows.sums import ordered_residual as ordered_residual
    from exactreg.statistics.over_rows.sums import sandwich as sandwich
    from exactreg.statistics.over_rows.sums import sum_of_deleted_squares as sum_of_deleted_squares
    from exactreg.statistics.over_rows.sums import sum_of_log_weights as sum_of_log_weights
    from exactreg.statistics.over_rows.sums import sum_of_squared_steps as sum_of_squared_steps
else:

    def __getattr__(name: str) -> Any:
        if name.startswith("_") or name in ("arrays", "sums"):
            raise AttributeError(name)
        return getattr(import_module(f"{__name__}.sums"), name)
