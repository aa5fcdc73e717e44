"""The case that `check --save-case` writes."""

from __future__ import annotations

from dataclasses import replace

from exactreg.audit.cases.case import Case, Section, Unread
from exactreg.audit.check_report import CheckedFile
from exactreg.audit.checking import case_to_save
from exactreg.audit.without_data import judge_without_data
from exactreg.phrases import say


def saved_case(checked: CheckedFile) -> Case:
    """A case that accuses no figure which the document's own check accepts.

    A document gets the benefit of every reasonable reading, such as rows of subtotals or fractional degrees
    of freedom. A section states one reading, so a model that needs another is saved without being judged.
    """
    case = case_to_save(checked)
    if case.data is not None or not checked.models:
        return case
    wrong = {x.figure for x in checked.judgement.findings if x.verdict == "wrong"}
    sections = []
    for section in case.sections:
        alone = replace(case, sections=(section,))
        accused = {x.figure for x in judge_without_data(alone) if x.verdict == "wrong"}
        sections.append(section if accused <= wrong else _unjudged(section))
    return replace(case, sections=tuple(sections))


def _unjudged(section: Section) -> Section:
    reason = say("its table needs a reading that a case file cannot state")
    listed = (Unread(figure.name, figure.printed.text, reason) for figure in section.figures)
    return Section(section.where, unread=(*listed, *section.unread))
