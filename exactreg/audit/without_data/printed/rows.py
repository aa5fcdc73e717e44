"""Judging the coefficients' rows of one table."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from functools import partial

from exactreg.audit.figures.printed import PrintedNumber
from exactreg.audit.figures.printed_model import PrintedModel, PrintedStatistic
from exactreg.audit.without_data.intervals import between, hull
from exactreg.audit.without_data.printed.coefficients import (
    GROUPS,
    KindOfLimits,
    RowRules,
    solve_row,
    tested_keys,
)
from exactreg.audit.without_data.printed.conflicts import find_conflict, out_of_bounds
from exactreg.audit.without_data.printed.facts import (
    Fact,
    Ranges,
    fact_of,
    is_padded_column,
    solved,
    stated_star_ranges,
    usual_star_ranges,
)
from exactreg.audit.without_data.printed.outcomes import Outcomes
from exactreg.audit.without_data.printed.readings import LIMITS, CoefficientRow, plain_df, try_other_readings
from exactreg.names import INTERCEPT
from exactreg.phrases import say

_IN_A_ROW = {stat for stats in GROUPS.values() for stat in stats} | {"df_test"}
_ANCILLARY = re.compile(
    r"^/|\b(?:var|sd|cov|corr|cor)\s?[(_.]|varian|^(?:ln|ath)?(?:sigma|rho|alpha|theta|tau|phi|icc|scale)"
    r"|[στρ]"
    r"|indirect|mediat|^(?:acme|ade)\b|→|->|random|dispersion",
    re.IGNORECASE,
)
"""Variances, correlations and indirect effects, whose limits and tests are seldom those of b/se."""
_ENDS_IN_A_FIGURE = re.compile(r"^-?\d*\.\d{3,}$|[\w)*] [-−]?\d*\.\d+\**$")
"""A figure at the end of a label shows that the row's cells were shifted in reading."""
_NO_COEFFICIENT = re.compile(r"\bmedian\b|\bn \(%\)|% \(95|prevalence", re.IGNORECASE)
"""Rows of medians and proportions, which tables of trials set among their ratios."""


def star_ranges(models: Sequence[PrintedModel], model: PrintedModel) -> Ranges:
    """The p-values that each mark stands for, in one model of a table."""
    marks = {entry.printed.stars for each in models for entry in each.entries} - {""}
    if model.declared.legend:
        return stated_star_ranges(model.declared.legend) if marks or model.layout == "output" else {}
    has_p = any(entry.stat == "p" for entry in model.entries)
    # A lone star beside a p-value may be the sign of a footnote.
    return {} if has_p and marks == {"*"} else usual_star_ranges(marks)


def is_coefficient_row(entries: Sequence[PrintedStatistic]) -> bool:
    return any(entry.stat in ("coef", "ratio", "t", "z", "wald", "se", *LIMITS) for entry in entries)


def entries_by_row(model: PrintedModel) -> dict[str, list[PrintedStatistic]]:
    rows: dict[str, list[PrintedStatistic]] = defaultdict(list)
    for entry in model.entries:
        if entry.row is not None and not entry.in_anova:
            rows[entry.row].append(entry)
    return rows


def judge_coefficients(models: Sequence[PrintedModel], outcomes: Outcomes) -> None:
    """The models are those of one table."""
    rows = _rows_of_table(models)
    tested = [row for row in rows if tested_keys([fact.key for fact in row.facts])]
    failing = {row for row in rows if not row.holds()}
    if failing:
        _excuse_columns_of_means(models, tested, failing, outcomes)
        by_model: dict[PrintedModel, list[CoefficientRow]] = defaultdict(list)
        for row in tested:
            by_model[row.model].append(row)
        for scope in (tested, *by_model.values()) if len(by_model) > 1 else (tested,):
            try_other_readings(scope, failing, outcomes)
    is_misread = not _is_understood(models[0], tested, failing)
    for row in rows:
        if row not in failing:
            _accept(row, outcomes)
        elif is_misread or _is_in_disorder(row, is_alone=len(failing) == 1):
            for fact in row.facts:
                outcomes.give(
                    fact, "unchecked", say("the table's rows do not fit its headings as they were read")
                )
        else:
            _accuse(row, outcomes)


def _excuse_columns_of_means(
    models: Sequence[PrintedModel],
    rows: Sequence[CoefficientRow],
    failing: set[CoefficientRow],
    outcomes: Outcomes,
) -> None:
    """Economists set means and deviations beside their estimates, in the same form but never with stars."""
    columns: dict[str, list[CoefficientRow]] = defaultdict(list)
    for row in rows:
        columns[row.model.column.rpartition(", ")[2]].append(row)
    for number, own in enumerate(columns.values() if len(columns) > 1 else ()):
        facts = [fact for row in own for fact in row.facts]
        if any(fact.printed.stars or not (fact.is_stars or fact.key in ("coef", "se")) for fact in facts):
            continue
        unstarred = [row for row in own if row in failing]
        is_named = number == 0 and re.search(r"(?i)\bmeans?\b|\baverages?\b", models[0].context)
        if len(unstarred) >= (1 if is_named else 2):
            for row in own:
                for fact in row.facts:
                    outcomes.give(fact, "unchecked", say("its column has no stars, and may hold means"))
                row.facts = [fact for fact in row.facts if not fact.is_stars]
                failing.discard(row)


def _is_understood(
    model: PrintedModel, tested: Sequence[CoefficientRow], failing: set[CoefficientRow]
) -> bool:
    """Whether enough rows hold to show that those that fail were read rightly."""
    if model.layout != "journal" and len(failing) <= 1:
        return True
    # An estimate, a bracket and stars are read from their shapes alone, and so need more proof.
    is_headed = any(sum(not fact.is_stars for fact in row.facts) > 2 for row in tested)
    needs_two = not is_headed and (INTERCEPT not in model.rows or _may_hold_tests(tested))
    return sum(row not in failing for row in tested) >= max(2 if needs_two else 1, len(failing))


def _may_hold_tests(rows: Sequence[CoefficientRow]) -> bool:
    """Whether all would be well if the brackets that were taken for errors held t, or p."""
    return any(all(row.renamed({"se": key}).holds() for row in rows) for key in ("t", "p"))


def _is_in_disorder(row: CoefficientRow, *, is_alone: bool) -> bool:
    """A slip spoils one figure, or one pair of limits. A row with more amiss has been misread."""
    layout, label = row.model.layout, row.facts[0].entry.row or ""
    if layout == "sentence":
        return _has_impossible_figures(row)
    if label.startswith("?") or _ENDS_IN_A_FIGURE.search(label):
        return True
    # A reference level, with the limits of the level above it wrapped on to its line.
    is_reference = any(fact.key == "ratio" and fact.printed.value == 1 for fact in row.facts)
    if layout == "journal" and (_has_unlike_figures(row) or (is_reference and len(row.facts) == 3)):
        return True
    if (layout == "journal" or (layout == "output" and not is_alone)) and not _has_one_fault(row):
        return True
    return _has_impossible_figures(row)


def _has_impossible_figures(row: CoefficientRow) -> bool:
    """Whether it has an impossible figure that is no mere slip."""
    possible = row.without(lambda fact: out_of_bounds(fact) is not None)
    if len(possible.facts) == len(row.facts):
        return False
    # In a paper, it is more often a figure of another column or another kind than a slip.
    impossible = (fact for fact in row.facts if out_of_bounds(fact))
    if row.model.layout == "journal" and not all(
        x.key == "p" and 1 < x.printed.value < 2 for x in impossible
    ):
        return True
    is_tested = bool(tested_keys([fact.key for fact in row.facts]))
    return len(possible.facts) < len(row.facts) - 1 or not possible.holds() or not is_tested


def _has_one_fault(row: CoefficientRow) -> bool:
    groups = (
        GROUPS["estimate"],
        GROUPS["error"],
        GROUPS["test"],
        LIMITS,
        ("ratio", *LIMITS),
        ("beta", "df_test"),
    )
    return any(row.without(lambda fact, keys=keys: fact.key in keys).holds() for keys in groups)  # type: ignore[misc]


def _has_unlike_figures(row: CoefficientRow) -> bool:
    """Whether a whole number, such as a count or the end of a scale, stands among the decimals."""
    estimates = [x.printed.places for x in row.facts if x.key in GROUPS["estimate"] and not x.is_stars]
    limits = [x.printed.places for x in row.facts if x.key in LIMITS]
    if any(x.key in ("t", "z") and x.printed.places == 0 for x in row.facts) and estimates == [0]:
        return True
    is_count = any(
        x.key == "coef" and x.printed.places == 0 and abs(x.printed.value) < 100 for x in row.facts
    )
    if is_count and any(x.key == "se" and x.printed.places > 1 for x in row.facts):
        return True
    if not (estimates and limits):
        return False
    is_ratio = any(x.key == "ratio" for x in row.facts)
    return (max(estimates) == 0 and (is_ratio or min(limits) > 0)) or max(limits) == 0 < min(estimates)


def _accept(row: CoefficientRow, outcomes: Outcomes) -> None:
    tested = tested_keys([fact.key for fact in row.facts])
    outcomes.accept(row.facts, tested)
    if tested and solved(row.facts, row.solve) is None:
        outcomes.excuse_rounding(row.facts, row.loose_facts, row.solve)


def _accuse(row: CoefficientRow, outcomes: Outcomes) -> None:
    solver = partial(solve_row, rules=row.rules, every_df=True)
    while not row.holds():
        conflict = next(filter(None, map(out_of_bounds, row.facts)), None)
        conflict = conflict or find_conflict(row.loose_facts, solver)
        outcomes.accuse(row.model, conflict)
        blamed = [(fact.entry, fact.is_stars) for fact in conflict.blamed]
        row = row.without(lambda fact, blamed=blamed: (fact.entry, fact.is_stars) in blamed)  # type: ignore[misc]
    _accept(row, outcomes)


def _rows_of_table(models: Sequence[PrintedModel]) -> list[CoefficientRow]:
    entries = [entry for model in models for entry in model.entries if entry.row is not None]
    starred = {entry.stat for entry in entries if entry.printed.stars}
    is_constant_starred = any(entry.printed.stars for entry in entries if entry.row == INTERCEPT)
    has_negative_t = any(entry.stat in ("t", "z") and entry.printed.value < 0 for entry in entries)
    columns: dict[str, list[PrintedNumber]] = defaultdict(list)
    for entry in entries:
        columns[entry.stat].append(entry.printed)
    padded = frozenset(stat for stat, figures in columns.items() if is_padded_column(figures))
    if models[0].declared.program == "fixest":
        padded = frozenset(columns)  # It rounds to significant digits, and then fills its columns with zeros.
    has_fractional_df = any(figure.places > 0 for figure in columns["df_test"])
    stars_by_legend: dict[object, Ranges] = {}
    rows = []
    for model in models:
        legend = (*model.declared.legend.items(), any(entry.stat == "p" for entry in model.entries))
        if legend not in stars_by_legend:
            stars_by_legend[legend] = star_ranges(models, model)
        signed = model.layout == "output" or (model.layout == "journal" and has_negative_t)
        rules = RowRules(plain_df(model), signed=signed)
        for label, own in entries_by_row(model).items():
            if not is_coefficient_row(own):
                continue
            # Variances and correlations are often printed with their errors, and not tested.
            stars = _stars(own, stars_by_legend[legend], set() if _ANCILLARY.search(label) else starred)
            for level, facts in _facts_by_level(own, model.layout != "output"):
                if has_fractional_df or model.declared.other_method:
                    facts = [_as_rounded(fact) if fact.key == "df_test" else fact for fact in facts]
                own_rules = rules._replace(level=level, limits=_kind_of_limits(model, label, facts))
                rows.append(CoefficientRow(model, facts + stars, own_rules, padded, is_constant_starred))
    return rows


def _as_rounded(df: Fact) -> Fact:
    """Satterthwaite's degrees of freedom are no count, even where they are printed as a whole number."""
    return df._replace(interval=between(*df.printed.interval))


def _stars(entries: Sequence[PrintedStatistic], ranges: Ranges, starred: set[str]) -> list[Fact]:
    """`starred` are the statistics on which the lack of a star says something."""
    bearers = [x for x in entries if x.printed.stars]
    # Beside a p-value or limits, stars are only a help to the eye. They may be lost, or mark another test.
    if not bearers and not any(x.stat in ("p", *LIMITS) for x in entries):
        bearers = [x for x in entries if x.stat in starred]
    if not bearers or bearers[0].printed.stars not in ranges:
        return []
    return [Fact("p", bearers[0], ranges[bearers[0].printed.stars], is_stars=True)]


def _facts_by_level(
    entries: Sequence[PrintedStatistic], may_be_swapped: bool
) -> Iterator[tuple[Decimal, list[Fact]]]:
    """A row with limits at two confidence levels is tested once for each."""
    stats = {entry.stat for entry in entries}
    # "< −0.001" is written for a tiny negative number, and is no bound.
    entries = [entry for entry in entries if entry.printed.relation == "=" or entry.printed.value > 0]
    facts = [fact_of(entry) for entry in entries if entry.stat in _IN_A_ROW]
    if "coef" not in stats and stats & {"se", "ci_low"}:
        facts[:0] = [fact_of(entry, "coef") for entry in entries if entry.stat == "beta"]
    else:
        facts += [fact_of(entry) for entry in entries if entry.stat == "beta"]
    if any(entry.stat in ("df", "df_term") and entry.printed.value != 1 for entry in entries):
        facts = [fact for fact in facts if fact.key not in ("wald", "f_partial", "p")]
    if may_be_swapped:
        facts = _in_order(_in_order(facts, "coef", "ci_low", "ci_high"), "ratio", "ratio_low", "ratio_high")
    levels = dict.fromkeys(fact.entry.argument or "0.95" for fact in facts if fact.key in LIMITS)
    for level in levels or ["0.95"]:
        yield (
            Decimal(level),
            [x for x in facts if x.key not in LIMITS or (x.entry.argument or "0.95") == level],
        )


def _in_order(facts: list[Fact], estimate: str, low: str, high: str) -> list[Fact]:
    """The upper limit is often printed first where both are negative."""
    own = {fact.key: fact.interval for fact in facts}
    if not (low in own and high in own and own[low].low > own[high].high):
        return facts
    if estimate in own and not own[estimate].meets(hull(own[low], own[high])):
        return facts
    swapped = {low: high, high: low}
    return [fact._replace(key=swapped.get(fact.key, fact.key)) for fact in facts]


def _kind_of_limits(model: PrintedModel, label: str, facts: Sequence[Fact]) -> KindOfLimits:
    keys = {fact.key for fact in facts}
    is_untested_output = (
        model.layout == "output" and model.declared.other_method and not keys & {"t", "z", "p"}
    )
    may_be_ancillary = model.layout != "output" or model.declared.other_method or "se" not in keys
    if is_untested_output or (may_be_ancillary and _ANCILLARY.search(label)):
        return "uneven"
    has_whole_estimate = any(x.key in GROUPS["estimate"] and x.printed.places <= 0 for x in facts)
    # Limits beside F and no error are those of an effect size such as η².
    is_no_coefficient = keys.isdisjoint(GROUPS["error"]) and (
        "f_partial" in keys or _NO_COEFFICIENT.search(label)
    )
    if is_no_coefficient or (has_whole_estimate and "ratio" in keys):
        return "uneven"
    is_generalised = "ratio_low" in keys or (model.declared.other_method and not keys & {"t"})
    return "profile" if is_generalised and model.declared.program not in _PRINT_WALD_LIMITS else "even"


_PRINT_WALD_LIMITS = ("stata", "statsmodels", "linearmodels")
