"""What `check` returns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from exactreg.audit.cases.case import Case
from exactreg.audit.documents.content import Place
from exactreg.audit.figures.comparison import beside, units_between
from exactreg.audit.figures.findings import VERDICTS, Finding, Verdict
from exactreg.audit.figures.printed_model import PrintedModel
from exactreg.audit.with_data.roundings.causes import Cause
from exactreg.audit.with_data.verdicts import Judgement
from exactreg.errors import listed
from exactreg.phrases import Phrase, say
from exactreg.report.document import Bars, Block, Document, Heading, Inline, Notes, Paragraph, Table
from exactreg.report.result import Result, Style

if TYPE_CHECKING:
    from exactreg.audit.without_data.printed import Contradiction

_WORDS: dict[Verdict, Phrase] = {
    "correct": say("correct"),
    "rounding": say("rounding"),
    "carried": say("carried"),
    "convention": say("convention"),
    "consistent": say("consistent"),
    "wrong": say("wrong"),
    "unchecked": say("unchecked"),
}
_HEADINGS: dict[Verdict, Phrase] = {
    "rounding": say("Cut off or rounded twice"),
    "convention": say("Right under another definition"),
    "unchecked": say("Not checked"),
}
_BEYOND_DOUBT = ("correct", "consistent")
_EXAMPLES = 2
_MOST_CAUSES = 4
_MOST_ROWS = 8
_MOST_WRONG = 25
_MANY_WRONG = 5
"""Where at least five figures are wrong, and a fifth of all, the report doubts the data."""
_MOST_BARS = 40


class CheckedFile(NamedTuple):
    label: str
    title: str
    judgement: Judgement
    models: tuple[PrintedModel, ...] = ()
    """Those that a document prints. A case file has none."""
    contradictions: tuple[Contradiction, ...] = ()
    case: Case | None = None
    """The case itself, or the one by which a document was compared with its data."""


@dataclass(frozen=True, eq=False, repr=False)
class Check(Result):
    """The verdicts on one file or several. `check["coef[x1]"]` is the finding of that name."""

    files: tuple[CheckedFile, ...]
    strict: bool = False
    every: bool = False
    """Whether the report lists every figure."""

    @property
    def title(self) -> str:
        return listed([file.title or file.label for file in self.files], 3)

    @cached_property
    def judgement(self) -> Judgement:
        """That of all the files together."""
        judgements = [file.judgement for file in self.files]
        changes = [each.changes for each in judgements if each.changes is not None]
        return Judgement(
            tuple(finding for each in judgements for finding in each.findings),
            tuple(cause for each in judgements for cause in each.causes),
            tuple(change for own in changes for change in own) if changes else None,
            tuple(dict.fromkeys(note for each in judgements for note in each.notes)),
            judgements[0].formula if len(judgements) == 1 else None,
        )

    @property
    def contradictions(self) -> list[Contradiction]:
        """The figures of documents that cannot all be right, those that change significance first."""
        found = [each for file in self.files for each in file.contradictions]
        return sorted(found, key=lambda each: not each.changes_significance)

    @property
    def mismatches(self) -> list[Inline]:
        """A sentence for each table that does not follow from the data."""
        return [sentence for file in self.files if file.case for sentence in file.case.mismatches]

    @property
    def has_judged(self) -> bool:
        """Whether any figure could be tested at all."""
        return bool(self.mismatches) or any(finding.verdict != "unchecked" for finding in self.findings)

    @property
    def findings(self) -> tuple[Finding, ...]:
        """In the order of printing."""
        return self.judgement.findings

    @property
    def causes(self) -> tuple[Cause, ...]:
        """The first roundings, by how many figures follow from each."""
        return self.judgement.causes

    @property
    def counts(self) -> dict[Verdict, int]:
        counts = Counter(finding.verdict for finding in self.findings)
        return {verdict: counts[verdict] for verdict in VERDICTS if counts[verdict]}

    @property
    def passed(self) -> bool:
        """Something was judged, and nothing is wrong but the listed errata.

        If strict, every figure must be correct or consistent.
        """
        if self.mismatches or not self.has_judged:
            return False
        if self.strict:
            return all(finding.verdict in _BEYOND_DOUBT for finding in self.findings)
        return all(finding.erratum is not None for finding in self._having("wrong"))

    def __getitem__(self, name: str) -> Finding:
        by_label = (finding for finding in self.findings if finding.label == name)
        by_name = (finding for finding in self.findings if finding.name == name)
        if found := next(by_label, None) or next(by_name, None):
            return found
        raise KeyError(name)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    def _having(self, verdict: Verdict) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]

    def document(self, style: Style) -> Document:
        counts = [say("{count} {verdict}", count=n, verdict=_WORDS[key]) for key, n in self.counts.items()]
        total = len(self.findings)
        if total == 1:
            tally = say("1 figure: {counts}", counts=counts[0])
        else:
            tally = say("{total} figures: {counts}", total=total, counts=_series(counts))
        contradictions, overview, tables = self._about_documents(style)
        blocks = [
            *contradictions,
            *self._headlines(),
            *self._causes(style),
            *self._wrong(style),
            *overview,
            *(self._every(style) if self.every else self._others(style)),
            *self._distances(),
            Notes([*self.judgement.notes, *self._notes()]),
            *tables,
        ]
        formula = self.judgement.formula
        title = say("{title}: {formula}", title=self.title, formula=formula) if formula else self.title
        return Document(title, blocks, tally)

    def _about_documents(self, style: Style) -> tuple[Iterable[Block], Iterable[Block], Iterable[Block]]:
        """The contradictions, a line for each table, and the tables with their cells coloured."""
        models = [model for file in self.files for model in file.models]
        if not models:
            return (), (), ()
        # The code for documents is slow to load, and a case file does without it.
        from exactreg.audit.paper_report import coloured_tables, contradiction_blocks, overview

        by_origin = {finding.figure.origin: finding for finding in self.findings if finding.figure}
        with_file = self._names_files
        return (
            contradiction_blocks(self.contradictions, with_file=with_file, every=self.every),
            overview(models, by_origin, with_file=with_file, every=self.every),
            coloured_tables(models, by_origin, with_file=with_file) if style.pictures else (),
        )

    @property
    def _names_files(self) -> bool:
        """Whether a place needs its file: there are several, or one has sheets or includes others."""
        first = self.files[0]
        return len(self.files) > 1 or any(model.place.file != first.label for model in first.models)

    def _headlines(self) -> Iterator[Block]:
        if self.mismatches:
            yield from (Heading(say("Tables that do not follow from the data")), Notes(self.mismatches))
        wrong = [finding for finding in self._having("wrong") if finding.value is not None]
        if len(wrong) >= max(_MANY_WRONG, len(self.findings) / _MANY_WRONG):
            yield Paragraph(say("So much is wrong that the data or the formula may not be the author's."))
        if changes := self.judgement.changes:
            yield from (Heading(say("Significance decisions that change")), Notes(changes))
        elif changes is not None and set(self.counts) != {"correct"} and not self.contradictions:
            yield Paragraph(say("No significance decision changes at 0.05 or 0.01."))

    def _causes(self, style: Style) -> Iterator[Block]:
        causes = self.causes if self.every else self.causes[:_MOST_CAUSES]
        if causes:
            yield Heading(say("Root causes") if causes[1:] else say("Root cause"))
        for statement, direct, descendants in causes:
            if descendants:
                more = say("{count} more were calculated from them.", count=len(descendants))
                more = more if descendants[1:] else say("One more was calculated from them.")
                statement = say("{cause} {more}", cause=statement, more=more)
            yield Paragraph(statement)
            if not self.every:
                farthest = sorted(descendants[1:], key=lambda example: -_distance(example[0]))
                examples = [*direct[:_EXAMPLES], *descendants[:1], *farthest[:1]]
                distinct = {(x.label, x.printed): [*_cells(x, style), working] for x, working in examples}
                rows = list(distinct.values())
                yield Table([*_header(), say("reproduced by")], rows, "lrrl")

    def _wrong(self, style: Style) -> Iterator[Block]:
        told = {figure.origin for each in self.contradictions for figure in each.blamed}
        wrong = [x for x in self._having("wrong") if not (x.figure and x.figure.origin in told)]
        if wrong and not self.every:
            yield from (Heading(say("Wrong")), *_table(wrong, style, _MOST_WRONG))

    def _others(self, style: Style) -> Iterator[Block]:
        for verdict, heading in _HEADINGS.items():
            # Of a document, the line for each table says how much was left unchecked.
            findings = [
                x
                for x in self._having(verdict)
                if verdict != "unchecked" or not (x.figure and x.figure.origin)
            ]
            if findings:
                yield from (Heading(heading), *_table(findings, style, _MOST_ROWS))
        for path in self._having("correct"):
            if path.value is None and path.reason:
                yield Paragraph(
                    say(
                        "The {method} path {steps} is {reason}.",
                        method=path.name,
                        steps=path.printed,
                        reason=path.reason,
                    )
                )

    def _every(self, style: Style) -> Iterator[Block]:
        for where, findings in groupby(self.findings, lambda finding: finding.where):
            yield Heading(where or say("Figures"))
            rows = [
                [*_cells(each, style), _WORDS[each.verdict], _reason(each, in_full=True)] for each in findings
            ]
            yield _without_blanks(Table([*_header(), say("verdict"), say("why")], rows, "lrrll"))

    def _distances(self) -> Iterator[Block]:
        bars = [
            (each.label, distance, each.verdict == "wrong")
            for each in self.findings
            if each.verdict in ("rounding", "carried", "wrong") and (distance := _distance(each))
        ]
        farthest = sorted(bars, key=lambda bar: (not bar[2], -bar[1]))[:_MOST_BARS]
        if bars:
            axis = say("units in the last printed place")
            yield Bars(say("Distance from the true value"), axis, [bar for bar in bars if bar in farthest])

    def _notes(self) -> Iterator[Phrase]:
        errata = [finding for finding in self.findings if finding.erratum is not None]
        doubted = {finding.label for finding in errata if finding.verdict not in _BEYOND_DOUBT}
        if mistaken := [finding.label for finding in errata if finding.label not in doubted]:
            yield say("Listed as errata, but not found wrong: {names}.", names=", ".join(mistaken))
        if self.strict and (failing := sum(x.verdict not in _BEYOND_DOUBT for x in self.findings)):
            yield say("Figures that fail --strict: {count}.", count=failing)
        if not self.every and "carried" in self.counts:
            yield say("Use --all to list every figure, with its arithmetic.")

    def data(self, style: Style) -> dict[str, Any]:
        from exactreg.audit.paper_report import contradiction_text

        changes = self.judgement.changes
        return {
            "title": self.title,
            "formula": self.judgement.formula,
            "passed": self.passed,
            "counts": self.counts,
            "causes": [
                {
                    "cause": style.plain(statement),
                    "direct": [finding.label for finding, _ in direct],
                    "descendants": [finding.label for finding, _ in descendants],
                }
                for statement, direct, descendants in self.causes
            ],
            "decisions_changed": None if changes is None else list(map(style.plain, changes)),
            "notes": list(map(style.plain, self.judgement.notes)),
            "contradictions": [
                {
                    "text": style.plain(contradiction_text(each, with_file=self._names_files)),
                    "changes_significance": each.changes_significance,
                }
                for each in self.contradictions
            ],
            "mismatches": list(map(style.plain, self.mismatches)),
            "findings": list(self._records(style)),
        }

    def _records(self, style: Style) -> Iterator[dict[str, str | int | None]]:
        for file in self.files:
            for finding in file.judgement.findings:
                origin = finding.figure.origin if finding.figure else None
                place = origin.place if origin else Place(file.label)
                yield _record(finding, style) | {k: v for k, v in place._asdict().items() if v is not None}

    def records(self, style: Style) -> Iterator[list[str]]:
        fields = [
            *("name", "printed", "where", "verdict", "decimal"),
            *(["exact"] if style.exact else []),
            *("reason", "model", "erratum", *Place._fields),
        ]
        yield fields
        for record in self._records(style):
            yield [str(record.get(field) or "") for field in fields]


def _distance(finding: Finding) -> float:
    """From the true value, in units of the last printed place."""
    if not finding.figure or finding.figure.relation != "=" or finding.value is None or finding.value.reason:
        return 0
    return abs(units_between(finding.figure, finding.value.expr))


def _record(finding: Finding, style: Style) -> dict[str, Any]:
    value = {} if finding.value is None or finding.value.reason else style.json(finding.value)
    record = {
        "name": finding.name,
        "printed": finding.printed,
        "where": finding.where,
        "verdict": finding.verdict,
        "decimal": None,
        **value,
        "reason": style.plain(finding.reason),
    }
    optional = {"model": finding.model[1:] or None, "erratum": finding.erratum}
    return record | {key: text for key, text in optional.items() if text is not None}


def _series(items: Sequence[Phrase]) -> Phrase:
    return say("{first}, {rest}", first=items[0], rest=_series(items[1:])) if items[1:] else items[0]


def _header() -> list[Inline]:
    return [say("figure"), say("printed"), say("true")]


def _cells(finding: Finding, style: Style) -> list[Inline]:
    value, figure, true = finding.value, finding.figure, ""
    if value is not None and not value.reason:
        true = beside(figure, value.expr, style.digits) if figure else style.text(value)
        if style.exact and (exact := value.exact) and exact != true:
            true += f" = {exact}"
    return [finding.label, str(figure or finding.printed), true]


def _reason(finding: Finding, *, in_full: bool = False) -> Inline:
    if finding.erratum is None or finding.verdict in _BEYOND_DOUBT:
        return finding.reason
    if in_full and finding.erratum:
        return say("{reason} (listed erratum: {note})", reason=finding.reason, note=finding.erratum)
    return say("{reason} (listed erratum)", reason=finding.reason)


def _table(findings: list[Finding], style: Style, most: int) -> Iterator[Block]:
    rows = []
    for finding in findings[:most]:
        why = _reason(finding)
        rows.append(
            [
                *_cells(finding, style),
                say("{where}: {why}", where=finding.where, why=why) if finding.where else why,
            ]
        )
    yield _without_blanks(Table([*_header(), say("why")], rows, "lrrl"))
    if left := len(findings[most:]):
        yield Paragraph(say("... and {count} more; --all lists them.", count=left))


def _without_blanks(table: Table) -> Table:
    """Without the columns that say nothing, such as the true values where there is no data."""
    shown = [j for j in range(len(table.header)) if any(cells[j] for cells in table.rows)]
    rows = [[cells[j] for j in shown] for cells in table.rows]
    return Table([table.header[j] for j in shown], rows, "".join(table.align[j] for j in shown))
