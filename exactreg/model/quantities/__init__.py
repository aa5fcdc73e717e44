"""Every statistic's formula, written once. Importing this package registers them in `sheet.QUANTITIES`."""

from exactreg.model.quantities import correlation, criteria, data, regression, tables, terms

__all__ = ["correlation", "criteria", "data", "regression", "tables", "terms"]
