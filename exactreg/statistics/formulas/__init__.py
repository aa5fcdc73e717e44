"""Every statistic's formula, written once. Importing this package declares them in `registry.QUANTITIES`."""

from exactreg.statistics.formulas import (
    comparisons,
    correlation,
    covariance,
    criteria,
    critical_values,
    data,
    hypotheses,
    other_definitions,
    prediction,
    regression,
    rows,
    terms,
)

__all__ = [
    "comparisons",
    "correlation",
    "covariance",
    "criteria",
    "critical_values",
    "data",
    "hypotheses",
    "other_definitions",
    "prediction",
    "regression",
    "rows",
    "terms",
]
