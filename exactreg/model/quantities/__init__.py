"""Every statistic's formula, written once. Importing this package registers them in `sheet.QUANTITIES`."""

from exactreg.model.quantities import correlation, criteria, data, hypotheses, regression, rows, tables, terms

__all__ = ["correlation", "criteria", "data", "hypotheses", "regression", "rows", "tables", "terms"]
