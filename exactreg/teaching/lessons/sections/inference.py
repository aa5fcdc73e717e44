"""The standard error of estimate, the analysis of variance, and the tests and limits of the coefficients."""

from __future__ import annotations

from itertools import combinations

from exactreg.names import INTERCEPT
from exactreg.phrases import say
from exactreg.report.document import Heading, Inline, Notes, Table
from exactreg.report.maths import Numeral, Sign, joined, row
from exactreg.statistics.evaluator import Evaluator, value_of
from exactreg.statistics.formulas.data import r
from exactreg.statistics.hierarchy import may_enter, may_leave, sharing_terms
from exactreg.statistics.marginality import is_averaged
from exactreg.statistics.registry import QUANTITIES
from exactreg.teaching.lessons.formulas import is_line
from exactreg.teaching.lessons.page import MOST_WORKED, LessonPage, few, name_in
from exactreg.teaching.lessons.sections.decisions import (
    decision,
    f_test,
    levels_sentence,
    partial_f_test,
    t_test,
    verdict,
)
from exactreg.values.rounding import compare, to_float
from exactreg.views.tables import UNDEFINED, percent

_MOST_COMPARED = 40


def error(page: LessonPage, m: Evaluator) -> None:
    page.section(say("The standard error of estimate"))
    if m.slopes:
        page.write(
            say(
                "The total sum of squares splits into the part that the equation explains and the part that "
                "it leaves: {split}.",
                split=page.math("$ss_total = $ss_regression + $ss_residual"),
            )
        )
    y = m.response
    if page.symbol(m, "ss_total") not in (page.symbol(m, "ss", y), page.symbol(m, "sum_product", y, y)):
        page.work(m, "ss_total")
    work_error(page, m)
    page.write(
        say(
            "{s} estimates {sigma}, and is in the units of {y}. The smaller it is, the more precise the "
            "equation.",
            s=page.symbol(m, "sigma"),
            sigma=page.math("σ"),
            y=page.symbols.response,
        )
    )


def _error_uses_mean_square(page: LessonPage) -> bool:
    return "sigma" not in page.notation.formulas


def work_error(page: LessonPage, m: Evaluator) -> None:
    if m.slopes:
        page.work(m, "ss_regression")
    page.work(m, "ss_residual")
    page.work(m, "df_residual")
    if _error_uses_mean_square(page):
        page.work_out([name_in(m, "ms_residual")], say("Residual mean square"))
    page.work(m, "sigma")


def anova(page: LessonPage, m: Evaluator) -> None:
    if not m.slopes:
        return
    page.section(say("Testing the regression"))
    betas = [page.symbols.letter("parameter", x) for x in m.slopes]
    shown = betas if len(betas) <= MOST_WORKED else [betas[0], Sign("⋯"), betas[-1]]
    null = row(page.math("H_0"), ":", joined("=", [*shown, Numeral("0")]))
    if len(betas) == 1:
        hypotheses = say(
            "The null hypothesis is that there is no linear relation, {null}. The alternative is "
            "{alternative}.",
            null=null,
            alternative=page.math("$alternative : $beta ≠ 0", beta=betas[0]),
        )
    else:
        hypotheses = say(
            "The null hypothesis is that no predictor has a linear effect, {null}. The alternative "
            "{alternative} is that at least one of these coefficients is not zero.",
            null=null,
            alternative=page.math("$alternative"),
        )
    page.write(hypotheses, levels_sentence(page))
    is_known = _error_uses_mean_square(page) and "error" in page.sections
    page.work_out([name_in(m, "ms_regression"), *([] if is_known else [name_in(m, "ms_residual")])])
    page.work(m, "f")
    page.add(page.tables(m).anova())
    test = f_test(page, m, len(m.slopes), "f")
    if sentences := verdict(page, test, say("the regression")):
        page.write(*sentences)
    cautions = []
    if any(x in m.terms for x in m.slopes):
        cautions.append(say("A significant linear regression does not rule out a curved relation."))
    if len(m.terms) > 1:
        cautions.append(say("The F test does not show that every predictor matters, so each is tested too."))
    if cautions and test.levels_reached(page.evaluator):
        page.write(*cautions)


def t_tests(page: LessonPage, m: Evaluator) -> None:
    if not m.slopes:
        return
    page.section(say("Testing each coefficient by t"))
    beta = page.symbols.letter("parameter", m.slopes[0]) if len(m.slopes) == 1 else page.math("β_j")
    page.write(
        say(
            "The test is of {null} against {alternative}. If {h0} holds, an estimate over its standard error "
            "follows the t distribution with {df} degrees of freedom.",
            null=page.math("H_0 : $beta = 0", beta=beta),
            alternative=page.math("$alternative : $beta ≠ 0", beta=beta),
            h0=page.math("H_0"),
            df=page.number(m, "df_residual").math,
        )
    )
    work_t_tests(page, m)
    if len(m.slopes) == 1:
        page.write(
            say(
                "With one predictor this is the F test over again, since {identity}.",
                identity=page.math("F = t^2"),
            )
        )
    elif len(m.slopes) > len(m.terms):
        page.write(
            say(
                "The t of a dummy variable tests one comparison of levels. Whether the factor matters at "
                "all is for an F test to say."
            )
        )


def work_t_tests(page: LessonPage, m: Evaluator) -> None:
    page.work(m, "se", few(m.slopes))
    page.work(m, "t", few(m.slopes))
    tests = {x: t_test(page, m, "t", x) for x in m.slopes}
    if tests[m.slopes[0]].levels_reached(page.evaluator) is not None:
        page.work_out(tests[m.slopes[0]].critical)
    if len(m.slopes) <= MOST_WORKED:
        page.add(
            Notes([s for x, test in tests.items() for s in verdict(page, test, page.symbol(m, "coef", x))])
        )
        return
    table = page.tables(m).tests(m.slopes, "coef se t p")
    rows = [[*line, decision(page, test)] for line, test in zip(table.rows, tests.values(), strict=True)]
    page.add(Table([*table.header, say("Decision")], rows, "lddddl"))


def limits(page: LessonPage, m: Evaluator) -> None:
    if not m.coefficients or page.value(m, "sigma").reason:
        return
    page.section(say("Confidence limits of the coefficients"))
    page.write(
        say(
            "Limits found in this way enclose the population's coefficient in {level} of samples. They leave "
            "out zero just when the t test rejects at the level {alpha}.",
            level=percent(page.confidence),
            alpha=page.levels[0],
        )
    )
    first = (m.slopes or m.coefficients)[0]
    page.work_out([name_in(m, stat, first, page.confidence) for stat in ("ci_low", "ci_high")])
    if is_line(m):
        page.work_out([name_in(m, "se", INTERCEPT)], say("The standard error of the intercept"))
    page.add(page.tables(m).coefficients(["coef", "se", "t", "p", "ci_low", "ci_high"], page.confidence))


def _tested_as(m: Evaluator, term: str) -> str:
    """A term of one column is tested as that column, whose partial sum of squares has a short formula."""
    columns = m.layout.terms[term]
    return columns[0] if len(columns) == 1 and not is_averaged(m, term) else term


def _estimated_terms(m: Evaluator) -> list[str]:
    return [term for term in m.terms if m.columns_of(term)]


def partial_f(page: LessonPage, m: Evaluator) -> None:
    if len(_estimated_terms(m)) < 2:
        return
    page.section(say("Testing each term by partial F"))
    page.write(
        say(
            "A term's partial sum of squares is what {u} loses when that term alone is dropped. "
            "For one coefficient the F test is the t test over again, since {identity}.",
            u=page.math("$ss_regression"),
            identity=page.math("F = t^2"),
        )
    )
    work_partial_f(page, m)


def work_partial_f(page: LessonPage, m: Evaluator) -> None:
    terms = [term for term in may_leave(m) if m.columns_of(term)]
    worked = [_tested_as(m, term) for term in few(terms)]
    factors = [x for x in worked if x not in m.layout.index]
    for factor in factors:
        page.write(
            say(
                "The columns of {term} are dropped together. Fitted again without them, the model has {q}.",
                term=page.in_sentence(factor),
                q=page.stated(m.without(factor), "ss_residual"),
            )
        )
    page.work(m, "ss_partial", worked)
    page.work(m, "ms_partial", factors)
    if m is not m.full and not _error_uses_mean_square(page):
        page.work(m, "ms_residual")
    page.work(m, "f_partial", worked)
    partial_table(page, m)
    if averaged := [term for term in m.terms if is_averaged(m, term)]:
        page.write(
            say(
                "These terms interact with a factor, so the table tests their effects averaged over its "
                "levels (type III), which is not what their t tests do: {terms}.",
                terms=page.in_list(averaged),
            )
        )
    advice(page, m)


def partial_table(page: LessonPage, m: Evaluator) -> None:
    tables = page.tables(m)
    rows: list[list[Inline]] = []
    for term in _estimated_terms(m):
        x = _tested_as(m, term)
        test = partial_f_test(page, m, x)
        critical = [page.cell(m, name.stat, *name.args) for name in test.critical]
        critical = critical or [UNDEFINED] * len(page.levels)
        rows.append(
            [page.in_table(x), *tables.cells("df ss_partial f_partial", x), *critical, decision(page, test)]
        )
    blanks = [""] * (len(page.levels) + 2)
    rows.append([tables.source("residual"), *tables.cells("df_residual ss_residual"), *blanks])
    levels = [page.math("F_$level", level=Numeral(level)) for level in page.levels]
    header: list[Inline] = [say("Source"), "df", say("Sum of squares"), "F", *levels, say("Decision")]
    page.add(Table(header, rows, "l" + "d" * (len(header) - 2) + "l"))


def advice(page: LessonPage, m: Evaluator) -> None:
    """Which term to drop. It goes by the true values, whatever a hand calculation made of them."""

    def levels_reached(model: Evaluator, term: str) -> int | None:
        return partial_f_test(page, model, _tested_as(model, term)).levels_reached(model)

    free = [term for term in may_leave(m) if m.columns_of(term)]
    outcomes = {term: levels_reached(m, term) for term in free}
    if not outcomes or None in outcomes.values():
        return
    if parts := [term for term in _estimated_terms(m) if term not in free]:
        page.write(
            say(
                "A term that is part of a power or an interaction stays for as long as that does, whatever "
                "its own test says, since that test depends on where the scales have their zeros. So these "
                "stay: {terms}.",
                terms=page.in_list(parts),
            )
        )
    if weak := [term for term, reached in outcomes.items() if not reached]:
        weakest = max(weak, key=lambda term: value_of(m.get, name_in(m, "p_term", _tested_as(m, term))))
        page.write(
            say(
                "Of the terms that may leave, {term} is the weakest, and it is not significant, so it is "
                "the one to drop. Drop one term at a time: predictors are correlated, so the other tests "
                "change when it goes.",
                term=page.in_sentence(weakest),
            )
        )
    elif missed := [term for term in may_enter(m) if levels_reached(m.with_term(term), term)]:
        page.write(
            say(
                "Every term left is significant, but {term} would be too, so this is not the optimal "
                "equation.",
                term=page.in_sentence(missed[0]),
            )
        )
    else:
        page.write(
            say("Every term that may leave is significant, so none is dropped: this is the optimal equation.")
        )


def overlap(page: LessonPage, m: Evaluator) -> None:
    if len(_estimated_terms(m)) < 2 or sharing_terms(m):
        return
    parts, whole = (value_of(m.get, name_in(m, stat)) for stat in ("ss_partial_sum", "ss_regression"))
    if parts.reason:
        return
    page.section(say("Do the partial sums of squares add up?"))
    page.work(m, "ss_partial_sum")
    u, side = page.stated(m, "ss_regression"), compare(parts.expr, whole.expr)
    if side == 0:
        page.write(say("That is exactly {u}, as it always is when the predictors are uncorrelated.", u=u))
        return
    page.write(
        say(
            "That is less than {u}. Each partial sum of squares holds just what one term adds to all the "
            "others. What correlated predictors explain in common is in the regression, but in none of them.",
            u=u,
        )
        if side < 0
        else say(
            "That is more than {u}. Each partial sum of squares holds what one term adds to all the others. "
            "Here correlated predictors mask one another, so that they explain more together than apart, "
            "and that gain is counted in more than one of them.",
            u=u,
        )
    )
    columns = [(term, x) for term in m.terms for x in m.columns_of(term)]
    if m.intercept and len(columns) <= _MOST_COMPARED:
        pairs = [(x, z) for (one, x), (other, z) in combinations(columns, 2) if one != other]
        closest = max(pairs, key=lambda pair: abs(to_float(r(m, *pair))))
        page.write(say("The closest correlation between predictors is {r}.", r=page.stated(m, "r", *closest)))


def short_columns(page: LessonPage, table: str) -> list[str]:
    """The notation's columns for a table, without criteria and limits, which have sections of their own."""
    quantities = (QUANTITIES[stat] for stat in page.notation.tables[table])
    return [q.stat for q in quantities if q.group != "criteria" and "level" not in q.parameters]


def summary_tables(page: LessonPage, m: Evaluator) -> None:
    page.section(say("The results, as a statistics program prints them"))
    add_summary_tables(page, m, level=2)


def add_summary_tables(page: LessonPage, m: Evaluator, level: int) -> None:
    tables = page.tables(m)
    found = {
        "goodness": (say("Fit"), tables.goodness(short_columns(page, "goodness"))),
        "anova": (say("Analysis of variance"), tables.anova()),
        "coefficients": (say("Coefficients"), tables.coefficients(short_columns(page, "coefficients"))),
    }
    for name in page.notation.tables["report"]:
        heading, table = found[name]
        if table.rows:
            page.add(Heading(heading, level), table)
