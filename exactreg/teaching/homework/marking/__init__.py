"""`mark`: from a filled-in answer sheet to a grade book and each student's feedback."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import Any

from exactreg.errors import InputError, quoted
from exactreg.phrases import Phrase, say
from exactreg.report.document import Block, Document, Heading, Inline, Notes, Paragraph, Table
from exactreg.report.result import Result, Style, style_for
from exactreg.statistics.arguments import resolve
from exactreg.statistics.evaluator import Evaluator
from exactreg.teaching.homework.marking.answer_sheet import AnswerRow, read_answer_sheet
from exactreg.teaching.homework.marking.feedback import Feedback, points_text
from exactreg.teaching.homework.marking.scripts import mark_answers
from exactreg.teaching.homework.settings import FILE_NAME, ExerciseSettings, read_settings
from exactreg.teaching.homework.sheets import exercise_title, require_answers
from exactreg.teaching.homework.spreadsheets import make_folder, read_tables
from exactreg.values.precision import in_standard_context
from exactreg.views.model import fit

_GRADE_BOOK_HEADER = ["student", "points", "possible"]
_LONGEST_LIST = 4


@dataclass(frozen=True, eq=False, repr=False)
class GradeBook(Result):
    """The marks of a class. `book["s01"]` is a student's feedback."""

    settings: ExerciseSettings
    students: tuple[Feedback, ...]
    """In the order of the answer sheet."""
    problems: tuple[Phrase, ...]
    """The rows and cells that the teacher should look at."""
    path: Path
    """The grade book's file."""

    def __getitem__(self, student: str) -> Feedback:
        return self._latest()[student]

    def __iter__(self) -> Iterator[Feedback]:
        return iter(self.students)

    def _latest(self) -> dict[str, Feedback]:
        """Of a student's several rows, the last that has answers."""
        in_order = sorted(self.students, key=lambda feedback: feedback.has_answers)
        return {feedback.student: feedback for feedback in in_order}

    def document(self, style: Style) -> Document:
        blocks: list[Block] = []
        if self.problems:
            blocks += [Heading(say("Please look at these")), Notes(self.problems)]
        rows = [[x.student, points_text(x.points), _lost_on(x)] for x in self.students]
        blocks += [
            Heading(say("Points")),
            Table([say("Student"), say("Points"), say("Lost on")], rows, "lrl"),
        ]
        held = Counter(
            label
            for feedback in self._latest().values()
            for label in dict.fromkeys(x.misconception.label for x in feedback.findings if x.misconception)
        )
        if held:
            counts: list[list[Inline]] = [[label, str(count)] for label, count in held.most_common()]
            blocks += [
                Heading(say("Misconceptions")),
                Table([say("Misconception"), say("Students")], counts, "lr"),
            ]
        feedback_folder = self.settings.folder / "feedback"
        blocks.append(
            Paragraph(
                say(
                    "The grade book is {path}, and the feedback is in {folder}.",
                    path=self.path,
                    folder=feedback_folder,
                )
            )
        )
        subtitle = say(
            "Handed in: {count} of {students}. Full marks: {possible} points.",
            count=sum(feedback.has_answers for feedback in self._latest().values()),
            students=len(self.settings.students),
            possible=points_text(sum(self.settings.points.values(), Decimal(0))),
        )
        return Document(exercise_title(self.settings), blocks, subtitle)

    def data(self, style: Style) -> dict[str, Any]:
        style = replace(style, notation=style.notation or self.settings.notation)
        return {
            "students": [feedback.data(style) for feedback in self.students],
            "problems": [style.plain(problem) for problem in self.problems],
        }

    def records(self, style: Style) -> Iterator[list[str]]:
        yield [*_GRADE_BOOK_HEADER, *self.settings.points]
        for feedback in self.students:
            points = (feedback.points, feedback.possible, *(answer.points for answer in feedback.findings))
            yield [feedback.student, *map(points_text, points)]

    def write(self, lang: str | None) -> None:
        settings = self.settings
        make_folder(settings.folder / "feedback")
        for student, feedback in self._latest().items():
            # Feedback shows the right answers, so there is none for a student who has yet to hand in.
            if feedback.has_answers:
                path = settings.report_path("feedback", student)
                feedback.save(path, settings.format, lang=lang or settings.lang, notation=settings.notation)
        self.save(self.path, "csv")


def _lost_on(feedback: Feedback) -> Inline:
    if not feedback.has_answers:
        return say("nothing handed in")
    lost = [answer.name for answer in feedback.findings if not answer.is_earned]
    if len(lost) <= _LONGEST_LIST:
        return ", ".join(lost)
    return say(
        "{names} and {count} more",
        names=", ".join(lost[: _LONGEST_LIST - 1]),
        count=len(lost) - _LONGEST_LIST + 1,
    )


def locate(answers: str | os.PathLike[str], exercise: str | os.PathLike[str] | None) -> tuple[Path, Path]:
    """The answer sheet and the exercise's folder. A folder stands for the answers.csv in it."""
    sheet = Path(answers).expanduser()
    if sheet.is_dir():
        sheet /= "answers.csv"
    return sheet, sheet.parent if exercise is None else Path(exercise).expanduser()


@in_standard_context
def mark(
    answers: str | os.PathLike[str],
    *,
    exercise: str | os.PathLike[str] | None = None,
    lang: str | None = None,
) -> GradeBook:
    """Mark an answer sheet, and write the grade book and the feedback into the exercise's folder.

    `exercise` is that folder, if the sheet lies elsewhere. `lang` is by default that of the questions.
    """
    sheet_path, folder = locate(answers, exercise)
    settings = read_settings(folder)
    style_for("text", lang=lang or settings.lang)

    @cache
    def model_of(student: str) -> Evaluator:
        return _read_model(settings, student)

    example = model_of(settings.students[0])
    try:
        questions = {resolve(example, heading): heading for heading in settings.points}
    except InputError as error:
        raise InputError(f"{settings.folder / FILE_NAME}: {error}") from None
    if len(questions) < len(settings.points):
        raise InputError(f"{settings.folder / FILE_NAME}: a question stands twice under [points].")
    sheet = read_answer_sheet(sheet_path, settings.students, questions, example)
    grade_book_path = _grade_book_path(settings.folder, sheet_path)
    points = {name: settings.points[heading] for name, heading in questions.items()}
    students, problems = [], list(sheet.problems)
    for row in sheet.rows:
        m = model_of(row.student)
        require_answers(m, points)
        students.append(Feedback(settings, row.student, m, mark_answers(m, row, points, settings.digits)))
        problems += _unreadable_cells(row, students[-1])
    book = GradeBook(settings, tuple(students), tuple(problems), grade_book_path)
    book.write(lang)
    return book


def _read_model(settings: ExerciseSettings, student: str) -> Evaluator:
    path = settings.data_path(student)
    if not path.is_file():
        raise InputError(f"{path} is missing. It holds the data of {quoted(student)}, which marking needs.")
    return fit(path, settings.formula).evaluator


def _unreadable_cells(row: AnswerRow, feedback: Feedback) -> Iterator[Phrase]:
    for answer in feedback.findings:
        if answer.verdict == "unreadable" and not row.is_shifted:
            yield say(
                "Row {row} ({student}), {name}: {cell} could not be read as one number, and has no points.",
                row=row.number,
                student=row.student,
                name=answer.name,
                cell=quoted(answer.printed),
            )


def _grade_book_path(folder: Path, sheet_path: Path) -> Path:
    """grades.csv for the usual sheet. Another, such as late.csv, gets a grade book of its own."""
    path = folder / (
        "grades.csv" if sheet_path.stem.casefold() == "answers" else f"{sheet_path.stem}-grades.csv"
    )
    protect_answers(path)
    return path


def protect_answers(path: Path) -> None:
    """Refuse to write over a spreadsheet that is no grade book, since it may hold someone's answers."""
    if not path.is_file() or path.suffix.lower() not in (".csv", ".tsv"):
        return
    if not any(table and table[0].cells[:3] == _GRADE_BOOK_HEADER for table in read_tables(path)):
        raise InputError(f"{path} is not a grade book, and would be overwritten. Rename it.")
