"""What `exactreg explain` prints."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Unpack

from exactreg.errors import InputError, check_choice
from exactreg.model.fit import Fit
from exactreg.model.loading import load_sample
from exactreg.model.options import DataOptions
from exactreg.names import parse_terms
from exactreg.phrases import Phrase, say
from exactreg.report.document import Document, Notes
from exactreg.report.result import Result, Style, style_for
from exactreg.statistics.arguments import resolve
from exactreg.statistics.evaluator import Evaluator
from exactreg.teaching.lessons import plan as checks
from exactreg.teaching.lessons.calculation import WorkedStep
from exactreg.teaching.lessons.one_quantity import work_out_quantities
from exactreg.teaching.lessons.page import LessonPage
from exactreg.teaching.lessons.plan import LessonPlan, Pairs, Texts, several
from exactreg.teaching.lessons.sections import SECTIONS, write_chapter
from exactreg.teaching.lessons.sections.dropping import use_updates
from exactreg.values.precision import in_standard_context
from exactreg.views.model import Model
from exactreg.views.notes import notes


@dataclass(frozen=True, eq=False, repr=False)
class Explanation(Result):
    """A worked solution. It is written anew for each style, since the numbers in its steps depend on that."""

    evaluator: Evaluator
    plan: LessonPlan

    def document(self, style: Style) -> Document:
        page = self._written(style)
        title = self.plan.title or say("Worked solution: {formula}", formula=self.evaluator.fit.formula)
        closing = Notes([*notes(page.truth), *page.cells.reasons()])
        return page.notation.reword(Document(title, [*page.blocks, closing], page.cells.provenance()))

    def data(self, style: Style) -> dict[str, Any]:
        page = self._written(style)
        return {
            "formula": page.final.fit.formula,
            "notation": page.notation.name,
            "carry": self.plan.carry,
            "steps": [_record(step) for step in page.steps],
            "values": {str(step.name): page.style.json(page.true_value(step.name)) for step in page.steps},
            "notes": [style.plain(page.notation.reword(note)) for note in notes(page.truth)],
        }

    def records(self, style: Style) -> Iterator[list[str]]:
        fields = ["name", "symbol", "formula", "numbers", "decimal"]
        if style.exact:
            fields.append("exact")
        if self.plan.carry is not None:
            fields += ["true", "drift"]
        yield fields
        for step in self._written(style).steps:
            record = _record(step)
            yield [record.get(field, "") for field in fields]

    def _written(self, style: Style) -> LessonPage:
        plan = self.plan
        decimals = plan.decimals if style.decimals is None else style.decimals
        style = replace(style, notation=style.notation or plan.notation, decimals=decimals)
        # A fresh evaluator, so that each smaller model is first reached from the one before it.
        models = [Evaluator(Fit(self.evaluator.sample))]
        for term in plan.dropped:
            models.append(models[-1].without(term))
        page = LessonPage(models, plan, style)
        use_updates(page)
        if plan.rules:
            from exactreg.teaching.lessons.sections.selection import selected_model

            page.final = selected_model(page.final, plan.rules)
        page.write(self._conventions())
        if plan.names:
            work_out_quantities(page)
        else:
            write_chapter(page)
        return page

    def _conventions(self) -> Phrase:
        if self.plan.carry is None:
            return say(
                "Nothing is rounded on the way: each result is the true value, rounded for print. The "
                "numbers put into a formula have enough digits for a calculator to give that result. The "
                "sign = is exact, and ≈ is not."
            )
        return say(
            "This is a hand calculation: each result is rounded, and the next step goes on from the rounded "
            "number. Decimal places kept: {places}. Beside each result stand the true value and the drift.",
            places=self.plan.carry,
        )


def _record(step: WorkedStep) -> dict[str, str]:
    true, drift = step.drift or (None, None)
    fields = {
        "name": step.name,
        "symbol": step.symbol,
        "formula": step.formula,
        "numbers": step.numbers,
        "decimal": step.result.math,
        "exact": step.fraction or (step.result.math if step.result.is_exact else None),
        "true": true,
        "drift": drift,
    }
    return {field: str(text) for field, text in fields.items() if text is not None}


def _model_of(data: Any, formula: str | None, options: DataOptions) -> Model:
    if any(options.get(name) is not None for name in ("robust", "cluster", "hac")):
        raise checks.robust_errors_unsupported()
    if not isinstance(data, Model):
        data = Model(Evaluator(Fit(load_sample(data, formula, **options))))
    elif formula or options:
        raise InputError("a fitted model is explained as it is. To change it, give the data instead.")
    model: Model = data
    checks.require_ordinary(model.evaluator.fit)
    return model


@in_standard_context
def explain(
    data: Any,
    formula: str | None = None,
    *,
    drop: Texts = (),
    get: Texts = (),
    carry: int | None = None,
    method: str | None = None,
    enter: float | str | None = None,
    remove: float | str | None = None,
    criterion: str | None = None,
    keep: Texts = (),
    notation: str | None = None,
    decimals: int | None = None,
    alpha: float | str | None = None,
    sections: Texts = (),
    title: str | None = None,
    label: Pairs = (),
    unit: Pairs = (),
    predict: Pairs | Iterable[Pairs] = (),
    **options: Unpack[DataOptions],
) -> Explanation:
    """A worked solution: of the whole regression, or of the quantities in `get`.

    `data` is whatever `fit` takes, or a fitted model. The keywords are the options of `exactreg explain`.

    >>> print(explain("wheat", get="mean[x1]").summary().splitlines()[-1].strip())
    x̄1 = ∑x1 / n = 147.9 / 15 = 9.86
    """
    checks.check_carry(carry)
    style_for("text", notation=notation, decimals=decimals)
    chosen = tuple(dict.fromkeys(name.lower() for name in checks.comma_separated(sections)))
    for name in chosen:
        check_choice("sections", name, SECTIONS)
    rules = None
    if method is not None:
        from exactreg.selection import selection_rules

        rules = selection_rules(method, enter=enter, remove=remove, criterion=criterion, keep=keep)
    elif (enter, remove, criterion) != (None, None, None) or several(keep):
        raise InputError("--enter, --remove, --criterion and --keep are for a selection. Add --method.")
    if several(get) and (chosen or predict):
        raise InputError("--get works out single quantities. Leave out --sections and --predict, or --get.")
    model = _model_of(data, formula, options)
    full = model.evaluator.full
    dropped = [term for term in full.terms if term not in model.terms]
    for text in several(drop):
        for typed in parse_terms(text) or [text]:
            before, model = model, model.drop(typed)
            dropped += [term for term in before.terms if term not in model.terms]
    if rules:
        rules.kept(model.evaluator)
    for text in several(get):
        resolve(model.evaluator, text)
    plan = LessonPlan(
        dropped=tuple(dropped),
        names=several(get),
        rules=rules,
        carry=carry,
        alpha=checks.checked_alpha(alpha),
        sections=chosen,
        title=title,
        labels=checks.by_column(full, label, "label", "x1=spikes per plant"),
        units=checks.by_column(full, unit, "unit", "y=kg"),
        points=checks.checked_points(model.evaluator, predict),
        notation=notation,
        decimals=decimals,
    )
    return Explanation(full, plan)
