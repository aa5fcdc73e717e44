"""R's formula notation, with fixest's for absorbed effects and instruments."""

from exactreg.design.formula.parser import parse_formula, parse_term
from exactreg.design.formula.parts import Formula, Grouping, Term, Variable, column_variable, term_label

__all__ = [
    "Formula",
    "Grouping",
    "Term",
    "Variable",
    "column_variable",
    "parse_formula",
    "parse_term",
    "term_label",
]
