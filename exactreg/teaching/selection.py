"""A selection of terms, step by step."""

from __future__ import annotations

from collections.abc import Sequence

from exactreg.model.selection import Move, Path, Rules, Step, walk
from exactreg.model.sheet import Sheet
from exactreg.names import Name
from exactreg.phrases import Phrase, say
from exactreg.report.document import Heading, Inline, Table
from exactreg.report.maths import Fenced, Math, Numeral, row
from exactreg.teaching.calculation import relation, rounded
from exactreg.teaching.page import Page, name_in
from exactreg.values.rounding import to_float

_MOST_CANDIDATES = 8
_MOST_WORKED_STEPS = 8


def _rule(rules: Rules) -> list[Phrase]:
    if rules.criterion:
        return [
            say(
                "Each step makes the move that most improves {criterion}, until none does.",
                criterion=rules.criterion,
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


def walk_through(page: Page, path: Path) -> None:
    models = [path.start, *(step.after for step in path.steps)]
    page.notation.marks = {m.terms: Fenced(Numeral(str(number))) for number, m in enumerate(models)}
    page.section(say("The selection, step by step"))
    for sentence in _rule(path.rules):
        page.write(sentence)
    page.write(
        say(
            "The search starts from {formula}. A superscript, as in {example}, marks the model after that "
            "many steps. A term's partial sum of squares is the difference that it makes to the residual.",
            formula=path.start.model_formula,
            example=page.symbol(path.start, "ss_residual"),
        )
    )
    for number, step in enumerate(path.steps, start=1):
        if step.action == "enter":
            page.add(Heading(say("Step {number}: {term} enters the model", number=number, term=step.term), 2))
        else:
            page.add(Heading(say("Step {number}: {term} leaves the model", number=number, term=step.term), 2))
        is_worked = number <= _MOST_WORKED_STEPS
        _candidates(
            page, path.rules, step.considered if is_worked else [step], leaving=step.action == "remove"
        )
        if is_worked:
            _work(page, path.rules, step)
        if step.tied:
            page.write(say("Exactly as good, but later in the formula: {terms}.", terms=", ".join(step.tied)))
    page.add(Heading(say("The end of the search"), 2))
    page.write(path.stop)
    if path.rules.method != "backward":
        _candidates(page, path.rules, path.left_out, leaving=False)
    page.write(
        say("P-values after a selection are too small, since the same data chose the terms and tests them.")
    )


def _smaller(move: Move) -> str:
    return str(Name("", (), move.smaller.terms))[1:]


def _candidates(page: Page, rules: Rules, moves: Sequence[Move], *, leaving: bool) -> None:
    rows: list[list[Inline]] = []
    for move in sorted(moves, key=lambda move: to_float(move.residual))[:_MOST_CANDIDATES]:
        action = say("to enter") if move.action == "enter" else say("to remove")
        cells = [page.cell(move.larger, f"{stat}_change", _smaller(move)) for stat in ("df", "ss", "f", "p")]
        criterion = [page.cell(move.after, rules.criterion)] if rules.criterion else []
        rows.append([move.term, action, *cells, *criterion])
    header: list[Inline] = [say("Term"), say("Tested"), "df", say("Partial SS"), "F", "p"]
    header += [page.notation.symbol(Name(rules.criterion), marked=False)] if rules.criterion else []
    page.add(Table(header, rows, "ll" + "d" * (len(header) - 2)))
    if len(moves) > len(rows):
        page.write(
            say(
                "Candidates not shown, which would leave a larger residual: {count}.",
                count=len(moves) - len(rows),
            )
        )


def _work(page: Page, rules: Rules, step: Step) -> None:
    if rules.criterion:
        page.work_out([name_in(m, rules.criterion) for m in (step.before, step.after)])
        return
    page.work(step.larger, "ss_change", [_smaller(step)])
    page.work(step.larger, "ms_residual")
    for stat in ("f_change", "p_change"):
        page.work(step.larger, stat, [_smaller(step)])
    name = name_in(step.larger, "p_change", _smaller(step))
    if step.test["p"].reason:
        return
    p = rounded(step.p, page.style.digits)
    stated: Math = row(page.notation.symbol(name), relation(p.is_exact), p.math)
    if step.action == "enter":
        page.write(
            say(
                "{comparison}, so {term} enters.",
                comparison=row(stated, "≤", Numeral(str(rules.enter.text))),
                term=step.term,
            )
        )
    else:
        page.write(
            say(
                "{comparison}, so {term} leaves.",
                comparison=row(stated, ">", Numeral(str(rules.remove.text))),
                term=step.term,
            )
        )


def select(page: Page, m: Sheet, rules: Rules) -> Sheet:
    """Write the selection out, and give the model that it ends with."""
    path = walk(m, rules)
    walk_through(page, path)
    return page.truth.restricted(path.final.terms)
