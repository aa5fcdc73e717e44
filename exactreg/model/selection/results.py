"""What `select` returns."""

from __future__ import annotations

from dataclasses import dataclass

from exactreg.model.fitted import Model
from exactreg.model.selection.stepwise import Path, Step
from exactreg.report.result import Result


@dataclass(frozen=True, eq=False, repr=False)
class Selection(Result):
    path: Path

    @property
    def steps(self) -> tuple[Step, ...]:
        return self.path.steps

    @property
    def model(self) -> Model:
        return Model(self.path.final)

    @property
    def selected(self) -> tuple[str, ...]:
        return self.path.final.terms
