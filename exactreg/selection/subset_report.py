"""The report of a search of subsets."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from exactreg.phrases import Phrase, say
from exactreg.report.document import Block, Document, Heading, Inline, Notes, Paragraph, Point, Scatter, Table
from exactreg.report.result import Style
from exactreg.selection.results import OPTIMISM, Selection, csv_records, json_values, rule_notes
from exactreg.selection.subsets import MEASURES, Subset, SubsetRanking
from exactreg.views.model import Model
from exactreg.views.notes import notes
from exactreg.views.tables import Tabulator

_LONGEST_LABEL = 28


@dataclass(frozen=True, eq=False, repr=False)
class SubsetSelection(Selection):
    ranking: SubsetRanking

    @property
    def subsets(self) -> tuple[Subset, ...]:
        """The model with no terms is not counted among them, though it can win."""
        return tuple(subset for subset in self.ranking.subsets if subset.terms)

    @property
    def winners(self) -> dict[str, Subset]:
        return {name: tied[0] for name, tied in self.ranking.winners.items()}

    @property
    def model(self) -> Model:
        return self.winners[self.ranking.criterion].model

    @property
    def is_proven(self) -> bool:
        return self.ranking.is_proven

    def data(self, style: Style) -> dict[str, Any]:
        def described(subset: Subset) -> dict[str, Any]:
            return {
                "terms": list(subset.terms),
                "tied": subset.is_tied,
                "values": json_values(subset.values, style),
            }

        smallest, show = self.ranking.subsets[0], Tabulator(self.ranking.whole, style)
        remarks = [self._verdict(show), *self._notes(show)]
        return {
            "method": "subsets",
            "criterion": self.ranking.criterion,
            "winner_only": self.ranking.rules.winner,
            "proven": self.is_proven,
            "steps": [],
            "selected": list(self.selected),
            "formula": self.model.formula,
            "winners": {name: list(subset.terms) for name, subset in self.winners.items()},
            "empty": None if smallest.terms else described(smallest),
            "subsets": list(map(described, self.subsets)),
            "notes": [style.plain(show.notation.reword(note)) for note in remarks],
        }

    def records(self, style: Style) -> Iterator[list[str]]:
        winners, proven = self.winners, str(int(self.is_proven))
        rows = (
            (
                [
                    " + ".join(s.terms),
                    " ".join(name for name in winners if winners[name] is s),
                    str(int(s.is_tied)),
                    proven,
                ],
                s.values,
            )
            for s in self.ranking.subsets
        )
        return csv_records(["terms", "best_by", "tied", "proven"], MEASURES, rows, style)

    def document(self, style: Style) -> Document:
        whole, show = self.ranking.whole, Tabulator(self.ranking.whole, style)
        blocks: list[Block] = [Paragraph(self._verdict(show))]
        if self.ranking.rules.winner:
            blocks += self._models(show)
        else:
            blocks += [Heading(say("Models by size")), *self._models(show)]
            blocks += [Heading(say("The best by each criterion (*)")), self._winners_table(show)]
            if "cp" in self.winners:
                blocks.append(self._plot(show))
        title = say("The selected model, by {criterion}", criterion=show.heading(self.ranking.criterion))
        blocks += [Heading(title), show.of(self.model.evaluator).equation()]
        if style.exact:
            rows = [[_label(s), s.values["ss_residual"].exact or ""] for s in self.ranking.subsets]
            header = [say("Terms"), show.heading("ss_residual")]
            blocks += [Heading(say("Exact values")), Table(header, rows, "ll")]
        blocks.append(Notes([*self._notes(show), *show.reasons()]))
        return show.notation.reword(Document(whole.fit.formula, blocks, subtitle=show.provenance()))

    @property
    def _has_short_labels(self) -> bool:
        return all(len(" + ".join(subset.terms)) <= _LONGEST_LABEL for subset in self.ranking.subsets)

    def _models(self, show: Tabulator) -> list[Table]:
        """Each model's terms lead its row. If any are long, they all follow in a table of their own."""
        winners, subsets, is_short = self.winners, self.ranking.subsets, self._has_short_labels
        # To keep the table narrow, AICc has a column only when it selects the model.
        stats = [stat for stat in MEASURES if stat != "aicc" or stat == self.ranking.criterion]

        def cell(subset: Subset, stat: str) -> str:
            text = show.cell(stat, of=subset.evaluator)
            if stat == "ss_residual" and subset.is_tied:
                return text + "="
            return text + "*" if winners.get(stat) is subset and not self.ranking.rules.winner else text

        header = list(map(show.heading, stats))
        rows: list[list[Inline]] = [
            [_label(subset) if is_short else str(number), *(cell(subset, stat) for stat in stats)]
            for number, subset in enumerate(subsets, 1)
        ]
        if is_short:
            return [Table([say("Terms"), *header], rows)]
        return [
            Table(["#", *header], rows, "r" + "d" * len(header)),
            Table(["#", say("Terms")], [[str(i), _label(s)] for i, s in enumerate(subsets, 1)], "rl"),
        ]

    def _winners_table(self, show: Tabulator) -> Table:
        rows: list[list[Inline]] = [
            [show.heading(name), *show.cells(f"{name} k", of=subset.evaluator), _label(subset)]
            for name, subset in self.winners.items()
        ]
        return Table([say("Criterion"), say("Best value"), show.heading("k"), say("Terms")], rows, "lddl")

    def _plot(self, show: Tabulator) -> Scatter:
        """Small models can have a Cp in the thousands, which would flatten the part that matters."""
        top, winner = 3 * len(self.ranking.whole.full.coefficients), self.winners["cp"]
        points, previous_size, is_short = [], None, self._has_short_labels
        for number, subset in enumerate(self.ranking.subsets, 1):
            # Labels would overlap, so only the best of each size has one: what leads its row in the table.
            label = ""
            if subset.size != previous_size:
                label = " + ".join(subset.terms) if is_short else f"#{number}"
            cp = float(subset.values["cp"])
            if subset is winner or cp <= top:
                points.append(Point(subset.size, cp, label, subset is winner))
            previous_size = subset.size
        title = say("Cp by model size, for Cp up to {top}", top=top)
        x_axis = say("Number of coefficients, {k}", k=show.symbols.usual("k"))
        return Scatter(title, x_axis, "Cp", points, "diagonal")

    def _verdict(self, show: Tabulator) -> Phrase:
        rules = self.ranking.rules
        if not self.is_proven:
            return say("NOT PROVEN: the search was cut short. These are the best models that it had found.")
        if rules.winner:
            criterion = show.heading(self.ranking.criterion)
            return say("The best model by {criterion}, proven against all subsets.", criterion=criterion)
        if rules.best is None:
            return say("All subsets, in their exact order.")
        if rules.best == 1:
            return say("The best model of each size, proven against all subsets.")
        return say("The best {count} of each size, proven against all subsets.", count=rules.best)

    def _notes(self, show: Tabulator) -> list[Phrase]:
        whole, usual = self.ranking.whole, show.symbols.usual
        found = [*rule_notes(whole, self.ranking.rules), *notes(self.model.evaluator)]
        found.append(
            say(
                "A model's size {k} is its number of coefficients. A model without bias has Cp near {k}.",
                k=usual("k"),
            )
        )
        if any(subset.is_tied for subset in self.ranking.subsets):
            found.append(
                say(
                    "A model marked = has exactly the same {q} as the next best of its size. "
                    "The one whose terms come first in the formula is ranked first.",
                    q=usual("ss_residual"),
                )
            )
        for name, tied in self.ranking.winners.items():
            if len(tied) > 1:
                found.append(
                    say(
                        "By {criterion}, the best model ties exactly with the larger {terms}.",
                        criterion=show.heading(name),
                        terms="; ".join(" + ".join(subset.terms) for subset in tied[1:]),
                    )
                )
        if whole.aliases:
            found.append(say("A subset in which a term is aliased with the others is skipped."))
        if len(whole.coefficients) >= whole.sample.n:
            found.append(say("A subset with as many coefficients as rows is skipped: it fits anything."))
        return [*found, OPTIMISM]


def _label(subset: Subset) -> Inline:
    return " + ".join(subset.terms) or say("(no terms)")
