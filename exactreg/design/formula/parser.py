"""From the text of a formula to its parts. The text is parsed, and never evaluated as code."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

from exactreg import limits
from exactreg.design.expression_parser import ExpressionParser
from exactreg.design.expressions import (
    COMPARISONS,
    CONDITIONS,
    Node,
    difference_node,
)
from exactreg.design.formula.parts import Formula, Grouping, Term, Variable, column_variable, term_label
from exactreg.errors import InputError, quoted
from exactreg.names import INTERCEPT

_FACTOR_FUNCTIONS = ("C", "factor", "as.factor", "relevel", "i")


@lru_cache(maxsize=64)
def parse_formula(text: str, others: tuple[str, ...] = ()) -> Formula:
    """`others` are the columns that `.` may stand for.

    >>> str(parse_formula("y ~ a*b - 1 + I(x**2)"))
    'y ~ 0 + a + b + I(x^2) + a:b'
    """
    return _FormulaParser(text, others).formula()


def parse_term(text: str) -> list[str]:
    """The canonical labels of the variables in one term, such as `I(x**2):g`."""
    parser = _FormulaParser(text, ())
    terms = parser.interaction()
    parser.expect("")
    if len(terms) != 1:
        raise InputError(f"{quoted(text)} is not one term.")
    return [variable.label for variable in terms[0]]


def _all_variables(terms: Sequence[Term]) -> Term:
    return tuple(dict.fromkeys(variable for term in terms for variable in term))


def _is_offset(variable: Variable) -> bool:
    return variable.node.text.startswith("offset(")


class _FormulaParser(ExpressionParser):
    """The operators of terms, around those of arithmetic. A model is an ordered set of terms."""

    def __init__(self, text: str, others: Sequence[str]) -> None:
        super().__init__(text)
        self.others = others
        self.intercept = True
        self.mentioned: list[Variable] = []

    def refusal(self, cause: str) -> InputError:
        return InputError(f"formula {quoted(self.text)}: {cause}")

    def formula(self) -> Formula:
        if not any(token[1] == "~" for token in self.tokens):
            raise InputError(f"formula {quoted(self.text)} has no '~'. Write it like 'y ~ x1 + x2'.")
        response = self.variable()
        if response.node.is_logical:
            response = response._replace(as_factor=False)
        self.expect("~")
        self.others = [name for name in self.others if name not in set(response.node.columns())]
        start = self.position
        self.position = next(iter(self.ahead("|")), len(self.tokens) - 2)
        # The parts after a bar are read first, since `.` does not stand for the columns that they name.
        effects, endogenous, instruments = self.after_bars()
        named_later, self.mentioned, self.intercept = self.mentioned, [], True
        spoken_for = {name for factor in effects for name in factor}
        spoken_for.update(name for variable in named_later for name in variable.node.columns())
        self.others = [name for name in self.others if name not in spoken_for]
        self.position = start
        exogenous = self.sum()
        if not self.accept("|"):
            self.expect("")
        self.mentioned += named_later
        offsets = tuple(term[0] for term in exogenous if len(term) == 1 and _is_offset(term[0]))
        exogenous = [term for term in exogenous if len(term) > 1 or term[0] not in offsets]
        self.check_parts(exogenous, effects, endogenous)
        instruments = [term for term in instruments if set(term) not in map(set, exogenous)]
        if endogenous and not instruments:
            raise self.refusal("there are too few instruments. Name one that is not a predictor.")
        terms = exogenous + endogenous + instruments
        # As in R: main effects first, and a term's variables in the order of their first mention.
        used = {variable for term in terms for variable in term}
        order = [variable for variable in dict.fromkeys(self.mentioned) if variable in used]
        rank = {variable: index for index, variable in enumerate(order)}
        numeric = {variable.label for variable in (response, *order) if not variable.as_factor}
        # Beside a numeric x, the factor C(x) needs a label of its own.
        named = [v._replace(label=v.source) if v.as_factor and v.label in numeric else v for v in order]

        def ordered(part: list[Term]) -> tuple[Term, ...]:
            return tuple(
                tuple(named[i] for i in sorted(rank[v] for v in term)) for term in sorted(part, key=len)
            )

        if response.as_factor or response.node.kind == "poly" or _is_offset(response):
            raise self.refusal("the response cannot be a factor, a polynomial or an offset.")
        if response in rank:
            raise self.refusal("the response is also a predictor. Take it off the right-hand side.")
        if any(map(_is_offset, order)):
            raise self.refusal("an offset stands alone among the predictors, as in 'y ~ x + offset(z)'.")
        if any(variable.label == INTERCEPT for variable in order):
            raise self.refusal(f"{INTERCEPT} names the constant. Write I({INTERCEPT}).")
        for offset in offsets:
            rest = difference_node(response.node, offset.node)
            response = Variable(rest.text, rest)
        return Formula(
            response,
            ordered(exogenous) + ordered(endogenous),
            self.intercept or bool(effects),
            effects,
            ordered(endogenous),
            ordered(instruments),
            offsets,
        )

    def ahead(self, sign: str) -> list[int]:
        """Where the sign stands from here on, outside all brackets."""
        found, depth = [], 0
        for position, (_, text, _) in enumerate(self.tokens[self.position :], start=self.position):
            depth += (text == "(") - (text == ")")
            if text == sign and depth <= 0:
                found.append(position)
        return found

    def after_bars(self) -> tuple[tuple[Grouping, ...], list[Term], list[Term]]:
        """The absorbed effects, the endogenous terms and the instruments, in fixest's notation."""
        effects: dict[frozenset[str], Grouping] = {}
        endogenous: list[Term] = []
        instruments: list[Term] = []
        has_effects = len(self.ahead("|")) > 1 or not self.ahead("~")
        if has_effects and self.accept("|") and not self.accept("0"):
            while not effects or self.accept("+"):
                factor = self.grouping()
                effects.setdefault(frozenset(factor), factor)
        if self.accept("|"):
            endogenous = self.sum()
            self.expect("~")
            instruments = self.sum()
        self.expect("")
        return tuple(effects.values()), endogenous, instruments

    def grouping(self) -> Grouping:
        names: list[str] = []
        while not names or self.accept("^", ":"):
            if (column := self.variable().column) is None:
                raise self.fault("an absorbed effect is a column, or columns joined by ^, as in state^year.")
            names.append(column)
        return tuple(dict.fromkeys(names))

    def check_parts(
        self, exogenous: list[Term], effects: tuple[Grouping, ...], endogenous: list[Term]
    ) -> None:
        for term in exogenous:
            if set(term) in map(set, endogenous):
                raise self.refusal(
                    f"{quoted(term_label(term))} is both exogenous and endogenous. "
                    "Name it only after the bar."
                )
            # R's ivreg lists all instruments after the bar, the exogenous terms among them.
            if len(term) == 1 and not term[0].as_factor and (term[0].column,) in effects:
                raise self.refusal(
                    f"{quoted(term_label(term))} is both a predictor and an absorbed effect. "
                    "Leave one out; or, for instruments, write 'y ~ x | price ~ tax'."
                )

    def sum(self) -> list[Term]:
        terms: dict[frozenset[Variable], Term] = {}
        sign = self.accept("+", "-") or "+"
        while sign:
            if constant := self.accept("0", "1"):
                self.intercept = (constant == "1") == (sign == "+")
            else:
                for term in self.product():
                    if sign == "+":
                        terms.setdefault(frozenset(term), term)
                    else:
                        terms.pop(frozenset(term), None)
            limits.COLUMNS.check(len(terms), "formula", self.text)
            sign = self.accept("+", "-")
            if sign == "+" and self.accept("-"):
                sign = "-"
        return list(terms.values())

    def distinct(self, terms: list[Term]) -> list[Term]:
        kept: dict[frozenset[Variable], Term] = {}
        for term in terms:
            kept.setdefault(frozenset(term), term)
        limits.COLUMNS.check(len(kept), "formula", self.text)
        return list(kept.values())

    def crossed(self, left: list[Term], right: list[Term]) -> list[Term]:
        limits.COLUMNS.check(len(left) * len(right) // 10, "formula", self.text)
        terms = self.distinct([tuple(dict.fromkeys(a + b)) for a in left for b in right])
        limits.FORMULA_DEPTH.check(max(map(len, terms), default=0), "formula", self.text)
        return terms

    def product(self) -> list[Term]:
        terms = self.within()
        while sign := self.accept("*", "/"):
            right = self.within()
            if sign == "*":
                terms = self.distinct(terms + right + self.crossed(terms, right))
            else:
                terms = self.distinct(terms + self.crossed([_all_variables(terms)], right))
        return terms

    def within(self) -> list[Term]:
        terms = self.interaction()
        while self.accept("%in%"):
            terms = self.crossed(terms, [_all_variables(self.interaction())])
        return terms

    def interaction(self) -> list[Term]:
        terms = self.group()
        while self.accept(":"):
            terms = self.crossed(terms, self.group())
        return terms

    def group(self) -> list[Term]:
        terms: list[Term]
        if self.accept("."):
            terms = self.distinct([(column_variable(name),) for name in self.others])
        elif self.is_at_comparison():
            inner = self.atom()
            node = inner._replace(text="I" + inner.text)
            terms = [(self.computed(node),)]
        elif self.accept("("):
            terms = self.nested(self.sum)
            if self.peek() == "|":
                raise self.fault("random effects are not supported. For fixed effects write 'y ~ x | g'.")
            self.expect(")")
        else:
            terms = [(self.variable(),)]
        self.mentioned += [variable for term in terms for variable in term]
        if self.peek() != "^":
            return terms
        if len(terms) == 1:
            raise self.fault(f"a bare power has no effect in a formula. Write I({terms[0][0].source}^2).")
        self.position += 1
        if not re.fullmatch("[1-9]", order := self.peek()):
            raise self.fault("expected the order of the interactions, from 1 to 9.")
        self.position += 1
        crossed = terms
        for _ in range(int(order) - 1):
            crossed = self.distinct(crossed + self.crossed(crossed, terms))
        return crossed

    def is_at_comparison(self) -> bool:
        """R needs no I before the brackets of a comparison, as in y ~ x + (z > 3)."""
        depth = 0
        for _, text, _ in islice(self.tokens, self.position, None) if self.peek() == "(" else ():
            depth += (text == "(") - (text == ")")
            if depth == 0 or (depth == 1 and text in COMPARISONS):
                return depth == 1
        return False

    def variable(self) -> Variable:
        if self.kind != "name":
            raise self.fault("expected a column. Put a name with spaces or signs in `backticks`.")
        if self.peek() in _FACTOR_FUNCTIONS and self.peek(1) == "(":
            return self.nested(self.factor)
        if self.peek() == "offset" and self.peek(1) == "(":
            self.position += 1
            inner = self.atom()
            node = inner._replace(text="offset" + inner.text)
        else:
            node = self.atom()
        return self.computed(node)

    def computed(self, node: Node) -> Variable:
        if not any(node.columns()):
            raise self.fault(f"{quoted(node.text)} mentions no column.")
        return Variable(node.name, node, as_factor=node.is_logical)

    def factor(self) -> Variable:
        """C(g), with its base level as R, patsy or fixest would give it."""
        function = self.peek()
        self.position += 2
        if self.peek() in _FACTOR_FUNCTIONS and self.peek(1) == "(":
            variable = self.nested(self.factor)
        else:
            node = self.expression()
            if not any(node.columns()):
                raise self.fault(f"{function}(...) takes a column.")
            if node.kind in CONDITIONS:
                node = Node("()", f"I({node.text})", (node,))
            variable = Variable(node.name, node, as_factor=True)
        if self.accept(","):
            is_named = self.accept("base", "ref") and self.accept("=")
            is_call = not is_named and self.accept("Treatment") and self.accept("(")
            if is_call and self.accept("reference"):
                self.expect("=")
            sign = self.accept("-")
            if not (is_named or is_call or function == "relevel") or self.kind in ("sign", "end"):
                raise self.fault("write another base level like C(g, base='b') or relevel(g, ref='b').")
            is_quoted = self.kind == "text" or self.peek().startswith("`")
            level = sign + (self.peek()[1:-1] if is_quoted else self.peek())
            if not level or "`" in level:
                raise self.fault("expected the name of a level.")
            self.position += 1
            variable = variable._replace(base=level)
            if is_call:
                self.expect(")")
        self.expect(")")
        return variable
