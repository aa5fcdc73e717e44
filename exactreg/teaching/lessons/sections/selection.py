"""Choosing the predictors: why, by which methods, and one of them step by step."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from exactreg.errors import InputError
from exactreg.phrases import Phrase, say
from exactreg.report.document import Heading, Inline, Notes, Scatter, Table
from exactreg.report.maths import Math, Numeral, row
from exactreg.selection import (
    Move,
    SelectionPath,
    SelectionRules,
    SelectionStep,
    SubsetRanking,
    search_subsets,
    select_by_steps,
    selection_rules,
)
from exactreg.selection.results import OPTIMISM, hierarchy_note
from exactreg.selection.subset_report import SubsetSelection
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.hierarchy import higher_terms
from exactreg.teaching.lessons.calculation import relation, rounded
from exactreg.teaching.lessons.page import MOST_WORKED, LessonPage, name_in
from exactreg.teaching.lessons.sections import inference
from exactreg.teaching.lessons.sections.equation import equation
from exactreg.values.rounding import to_float
from exactreg.views.captions import case_settings

_MOST_CANDIDATES = 8
_MOST_WORKED_STEPS = 8
_MOST_TERMS_UNASKED = 12

_METHODS = {
    "subsets": say("The best subsets"),
    "forward": say("Forward selection"),
    "backward": say("Backward elimination"),
    "stepwise": say("Stepwise selection"),
}
_DRAWBACKS = {
    "forward": say(
        "The weakness of this method is that a term never leaves, even if those that enter later make it "
        "needless."
    ),
    "backward": say(
        "The weakness of this method is that a term never returns, and that highly correlated predictors "
        "make the first tests unreliable."
    ),
    "stepwise": say(
        "This method sees just a few of the possible models, so it may miss the best. The level to enter "
        "must not be above the level to leave. A small sample is often given 0.10 or 0.15, and a large one "
        "0.05: the smaller the level, the stricter the choice."
    ),
}


def selected_model(m: Evaluator, rules: SelectionRules) -> Evaluator:
    if rules.method == "subsets":
        ranking = search_subsets(m, rules)
        return m.restricted(ranking.winners[ranking.criterion][0].terms)
    return m.restricted(select_by_steps(m, rules).final.terms)


def _each_method(page: LessonPage, m: Evaluator) -> list[SelectionRules]:
    """The rules of the methods to show. The last is the one that is worked out, and whose model is taken."""
    asked = page.plan.rules
    if asked and (not page.notation.compares_selections or len(m.terms) > _MOST_TERMS_UNASKED):
        return [asked]
    if asked is None:
        if not 2 <= len(m.terms) <= _MOST_TERMS_UNASKED or page.value(m, "f").reason:
            return []
        settings = case_settings(m.sample)
        asked = selection_rules("stepwise", enter=settings.get("enter"), remove=settings.get("remove"))
    # Stepwise selection needs a level to enter that is not above the level to leave.
    enter = (
        asked.remove if asked.method == "backward" and asked.enter.value > asked.remove.value else asked.enter
    )
    remove = asked.remove if asked.remove.value >= enter.value else enter
    others = [
        replace(asked, method=method, enter=enter, remove=remove)
        for method in _METHODS
        if method != asked.method
    ]
    return [*others, asked]


def selection(page: LessonPage, m: Evaluator) -> None:
    methods = _each_method(page, m)
    if not methods:
        return
    page.section(say("Choosing the predictors"))
    page.write(
        say(
            "A predictor that adds little makes the equation harder to understand and costlier to use, and "
            "it makes the estimates and the predictions less precise. So we look for a small equation that "
            "fits about as well."
        ),
        *hierarchy_note(m),
    )
    if page.carry is not None:
        page.write(say("The terms are chosen by the true values, whatever the rounding makes of them."))
    for rules in methods:
        is_main = rules is methods[-1]
        try:
            outcome = (
                search_subsets(m, _listing(m, rules))
                if rules.method == "subsets"
                else select_by_steps(m, rules)
            )
        except InputError:
            if is_main:
                raise
            continue  # For example, backward elimination cannot start with more terms than rows.
        page.add(Heading(_METHODS[rules.method], 2))
        if isinstance(outcome, SubsetRanking):
            terms = _subsets(page, outcome)
        else:
            page.write(_start(page, outcome), *_rule(page, rules))
            if not rules.criterion:
                page.write(_DRAWBACKS[rules.method])
            (_walk_through if is_main else _outline)(page, outcome)
            terms = outcome.final.terms
    _selected(page, page.truth.restricted(terms))


def _listing(m: Evaluator, rules: SelectionRules) -> SelectionRules:
    """Every subset of a few terms, and else the best of each size."""
    return replace(rules, best=None if len(m.terms) <= MOST_WORKED else 1)


def _predictors(page: LessonPage, m: Evaluator) -> Inline:
    if not m.terms:
        return say("(no terms)")
    if len(m.columns) <= MOST_WORKED and not page.truth.sample.factors:
        return page.symbols.variables(m.terms)
    return ", ".join(map(page.captions.label, m.terms))


def _rule(page: LessonPage, rules: SelectionRules) -> list[Phrase]:
    if rules.criterion:
        return [
            say(
                "Each step makes the move that most improves {criterion}, until none does.",
                criterion=page.symbols.usual(rules.criterion),
            )
        ]
    enter = say(
        "The term with the smallest P-value enters if that is at most {level}.", level=rules.enter.text
    )
    remove = say(
        "The term with the largest P-value leaves if that is above {level}.", level=rules.remove.text
    )
    first = say("Before each entry, the terms in the model are tested for removal.")
    return {"forward": [enter], "backward": [remove], "stepwise": [enter, first, remove]}[rules.method]


def _start(page: LessonPage, path: SelectionPath) -> Phrase:
    if not path.start.terms:
        return say("The search starts with no predictor.")
    return say("The search starts with {terms}.", terms=_predictors(page, path.start))


def _test_columns(page: LessonPage, rules: SelectionRules) -> list[Inline]:
    criterion = [page.symbols.usual(rules.criterion)] if rules.criterion else []
    return [say("Term"), say("Tested"), "df", say("Partial SS"), "F", page.cells.heading("p"), *criterion]


def _test_line(page: LessonPage, rules: SelectionRules, move: Move) -> list[Inline]:
    action = say("to enter") if move.action == "enter" else say("to remove")
    cells = [page.cell(move.larger, f"{stat}_change", move.against) for stat in ("df", "ss", "f", "p")]
    criterion = [page.cell(move.after, rules.criterion)] if rules.criterion else []
    return [page.in_table(move.term), action, *cells, *criterion]


def _outline(page: LessonPage, path: SelectionPath) -> None:
    if path.steps:
        header = _test_columns(page, path.rules)
        rows = [
            [str(number), *_test_line(page, path.rules, step)] for number, step in enumerate(path.steps, 1)
        ]
        page.add(Table([say("Step"), *header], rows, "rll" + "d" * (len(header) - 2)))
    page.write(path.stop, say("The search ends with {terms}.", terms=_predictors(page, path.final)))


def _walk_through(page: LessonPage, path: SelectionPath) -> None:
    page.write(
        say(
            "A term's partial sum of squares is the difference that it makes to {q}. A quantity of a "
            "smaller model is followed by that model's predictors in brackets, or by (0) if it has none.",
            q=page.symbols.usual("ss_residual"),
        )
    )
    for number, step in enumerate(path.steps, start=1):
        words = {"number": number, "term": page.in_sentence(step.term)}
        is_entry = step.action == "enter"
        title = (
            say("Step {number}: {term} enters", **words)
            if is_entry
            else say("Step {number}: {term} leaves", **words)
        )
        page.add(Heading(title, 3))
        is_worked = number <= _MOST_WORKED_STEPS
        _candidates(page, path.rules, step.considered if is_worked else [step])
        if is_worked:
            _work(page, path.rules, step)
        if step.tied:
            page.write(
                say("Exactly as good, but later in the formula: {terms}.", terms=page.in_list(step.tied))
            )
    page.add(Heading(say("The end of the search"), 3))
    page.write(path.stop)
    if path.rules.method != "backward" and path.left_out:
        _candidates(page, path.rules, path.left_out)
    if "tables" in page.sections and 1 < len(path.steps) <= _MOST_WORKED_STEPS:
        _models_of_the_steps(page, [step.after for step in path.steps])


def _candidates(page: LessonPage, rules: SelectionRules, moves: Sequence[Move]) -> None:
    shown = sorted(moves, key=lambda move: to_float(move.residual))[:_MOST_CANDIDATES]
    header = _test_columns(page, rules)
    page.add(Table(header, [_test_line(page, rules, move) for move in shown], "ll" + "d" * (len(header) - 2)))
    if len(moves) > len(shown):
        page.write(
            say(
                "Candidates not shown, which would leave a larger residual: {count}.",
                count=len(moves) - len(shown),
            )
        )


def _work(page: LessonPage, rules: SelectionRules, step: SelectionStep) -> None:
    if rules.criterion:
        page.work_out([name_in(m, rules.criterion) for m in (step.before, step.after)])
        return
    names = [name_in(step.larger, stat, step.against) for stat in ("ss_change", "f_change", "p_change")]
    page.work_out([names[0], name_in(step.larger, "ms_residual"), *names[1:]], "")
    if step.test["p"].reason:
        return
    p = rounded(step.p, page.style)
    sign, level = ("≤", rules.enter) if step.action == "enter" else (">", rules.remove)
    stated: Math = row(
        page.symbols.of(names[-1]), relation(p.is_exact), p.math, sign, Numeral(str(level.text))
    )
    comparison = (
        stated if page.carry is None else say("Without the rounding, {comparison}", comparison=stated)
    )
    words = {"comparison": comparison, "term": page.in_sentence(step.term)}
    page.write(
        say("{comparison}, so {term} enters.", **words)
        if step.action == "enter"
        else say("{comparison}, so {term} leaves.", **words)
    )


def _models_of_the_steps(page: LessonPage, models: Sequence[Evaluator]) -> None:
    """The tables of all the steps' models, one under the other, as SPSS prints them."""
    page.add(Heading(say("The model after each step"), 3))
    columns = inference.short_columns(page, "coefficients")
    for tables in (
        [page.tables(m).anova() for m in models],
        [page.tables(m).coefficients(columns) for m in models],
    ):
        rows = [
            ["" if position else str(number), *line]
            for number, table in enumerate(tables, start=1)
            for position, line in enumerate(table.rows)
        ]
        page.add(Table([say("Step"), *tables[0].header], rows, "r" + tables[0].alignment))


def _subsets(page: LessonPage, ranking: SubsetRanking) -> tuple[str, ...]:
    """Gives the terms that the ranking's criterion selects."""
    usual = page.symbols.usual
    page.write(
        say(
            "Among models of one size the best has the least {q}. But {q} falls with every term that is "
            "added, so models of different sizes are compared by a criterion that charges for size.",
            q=usual("ss_residual"),
        )
    )
    criteria: list[Inline] = [
        say(
            "{adjusted}: the larger the better. The largest goes with the least {ms}.",
            adjusted=usual("r2_adjusted"),
            ms=usual("ms_residual"),
        ),
        say(
            "{cp} (Mallows): a model that leaves out nothing important has {cp} near its number of "
            "coefficients, {k}. Among those, the smaller the better.",
            cp=usual("cp"),
            k=usual("k"),
        ),
        say("{aic} (Akaike): the smaller the better.", aic=usual("aic")),
    ]
    page.add(Notes(criteria))
    stats = list(dict.fromkeys(["r2_adjusted", "cp", "aic", ranking.criterion]))
    winners = {stat: found[0] for stat, found in ranking.winners.items()}
    rows: list[list[Inline]] = []
    for subset in ranking.subsets:
        m = page.truth.restricted(subset.terms)
        scores = [page.cell(m, stat) + ("*" if winners.get(stat) is subset else "") for stat in stats]
        rows.append([_predictors(page, m), page.cell(m, "k"), page.cell(m, "ss_residual"), *scores])
    page.add(Table([say("Terms"), *map(usual, ["k", "ss_residual", *stats])], rows))
    final = page.truth.restricted(winners[ranking.criterion].terms)
    page.write(
        say(
            "A star marks the best by each criterion. {criterion} selects {terms}.",
            criterion=usual(ranking.criterion),
            terms=_predictors(page, final),
        )
    )
    if page.style.pictures:
        style = replace(page.style, notation=page.notation.name)
        page.add(
            *(
                block
                for block in SubsetSelection(ranking).document(style).blocks
                if isinstance(block, Scatter)
            )
        )
    page.work_out([name_in(final, stat) for stat in stats], say("The criteria of that model"))
    count = len(ranking.whole.terms) - len(ranking.rules.kept(ranking.whole).terms)
    page.write(
        say(
            "The weakness of this method is the number of models. Here there are up to {models} with a "
            "candidate in them. With 10 candidates there are 1023, and with 50 about {many}.",
            models=page.math("2^$m − 1 = $all", m=Numeral(str(count)), all=Numeral(str(2**count - 1))),
            many=page.math("10^15"),
        )
    )
    return final.terms


def _selected(page: LessonPage, m: Evaluator) -> None:
    page.add(Heading(say("The selected equation"), 2))
    equation(page, m)
    inference.add_summary_tables(page, m, level=3)
    absent = [term for term in page.models[-1].terms if term not in m.terms]
    if parts := [term for term in absent if higher_terms(m, term)]:
        page.write(
            say(
                "The selection has kept a power but left out {terms}, which is part of it. It is usual to "
                "put that back, so that the fit does not depend on where the scale has its zero.",
                terms=page.in_list(parts),
            )
        )
    page.write(OPTIMISM)
