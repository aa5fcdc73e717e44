"""The case that `check --save-case` writes."""

from __future__ import annotations

from dataclasses import replace

from exactreg.audit.cases.case import Case, Section, Unread
from exactreg.audit.check_report import CheckedFile
from exactreg.audit.checking import case_to_save
from exactreg.audit.figures.findings import Finding
from exactreg.audit.without_data import judge_without_data
from exactreg.phrases import say


def saved_case(checked: CheckedFile) -> Case:
    """A case that accuses no figure which the document's own check accepts.

    A document gets the benefit of every reasonable reading, such as rows of subtotals or fractional degrees
    of freedom. A section states one reading, so a model that needs another is saved without being judged.
    """
    case = case_to_save(checked)
    if not checked.models:
        return case
    wrong = [finding for finding in checked.judgement.findings if finding.verdict == "wrong"]
    sections = []
    for section in case.sections:
        if case.data is None:
            own = judge_without_data(replace(case, sections=(section,)))
            if not {x.figure for x in own if x.verdict == "wrong"} <= {x.figure for x in wrong}:
                section = _unjudged(section)
        sections.append(_with_faults_named(section, wrong))
    return replace(case, sections=tuple(sections))


def _with_faults_named(section: Section, wrong: list[Finding]) -> Section:
    """A figure that the case cannot test keeps what was found of it in the document, as its reason."""
    reasons = {
        finding.printed: say("the document's check found it wrong: {reason}", reason=finding.reason)
        for finding in wrong
        if finding.where == section.where
    }
    unread = (each._replace(reason=reasons.get(each.text, each.reason)) for each in section.unread)
    return replace(section, unread=tuple(unread))


def _unjudged(section: Section) -> Section:
    reason = say("its table needs a reading that a case file cannot state")
    listed = (Unread(figure.name, figure.printed.text, reason) for figure in section.figures)
    return Section(section.where, unread=(*listed, *section.unread))
