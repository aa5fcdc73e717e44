"""`exercise`: a folder with each student's data, question sheet and key, and a blank answer sheet."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Unpack

from exactreg.errors import InputError, check_choice
from exactreg.model.options import DataOptions
from exactreg.names import Name
from exactreg.phrases import say
from exactreg.report.document import Document, Inline, Paragraph, Table
from exactreg.report.output import write_file
from exactreg.report.result import Result, Style, style_for
from exactreg.statistics.arguments import resolve
from exactreg.statistics.evaluator import Evaluator
from exactreg.statistics.formulas.terms import vif
from exactreg.teaching.homework import datasets, limits
from exactreg.teaching.homework.roster import read_students
from exactreg.teaching.homework.settings import FILE_NAME, ExerciseSettings, as_number, check_required_digits
from exactreg.teaching.homework.sheets import (
    QuestionSheet,
    WorkedKey,
    exercise_title,
    require_answers,
    steps_by_hand,
)
from exactreg.teaching.homework.spreadsheets import make_folder, write_csv
from exactreg.values.precision import in_standard_context
from exactreg.values.rounding import to_digits
from exactreg.views.model import fit

_OWN_FILES = ("answers.csv", FILE_NAME, "key.csv", "data", "questions", "key")
_DRAWS_FOR_A_NEW_DATA_SET = 20
_USUAL_DIGITS = 3
_KEY_DIGITS = 6


@dataclass(frozen=True, eq=False, repr=False)
class Exercise(Result):
    """What `exercise` wrote."""

    settings: ExerciseSettings
    distinct: int
    """How many different data sets there are."""

    @property
    def students(self) -> tuple[str, ...]:
        return self.settings.students

    @property
    def questions(self) -> tuple[str, ...]:
        return tuple(self.settings.points)

    def document(self, style: Style) -> Document:
        contents = {
            "questions/": say("a question sheet for each student, to hand out"),
            "data/": say("each student's data"),
            "key/": say("each student's worked solution"),
            "key.csv": say("the right answers of all students"),
            "answers.csv": say("the blank answer sheet, to fill in"),
            FILE_NAME: say("the points and the digits required, which you may change"),
        }
        rows: list[list[Inline]] = [[name, what] for name, what in contents.items()]
        subtitle = say(
            "Students: {students}. Data sets: {distinct}. Questions: {questions}. Seed: {seed}.",
            students=len(self.students),
            distinct=self.distinct,
            questions=len(self.questions),
            seed=self.settings.seed,
        )
        next_step = say(
            "When it is filled in, run: exactreg mark {path}", path=self.settings.folder / "answers.csv"
        )
        header: list[Inline] = [say("In {folder}", folder=self.settings.folder), ""]
        return Document(
            exercise_title(self.settings), [Table(header, rows, "ll"), Paragraph(next_step)], subtitle
        )

    def data(self, style: Style) -> dict[str, Any]:
        points = {name: as_number(each) for name, each in self.settings.points.items()}
        settings = self.settings
        return {
            "folder": str(settings.folder),
            "seed": settings.seed,
            "students": self.students,
            "points": points,
        }

    def records(self, style: Style) -> Iterator[list[str]]:
        yield ["student", "data", "questions", "key"]
        for student in self.students:
            reports = (self.settings.report_path(kind, student) for kind in ("questions", "key"))
            yield [student, *map(str, (self.settings.data_path(student), *reports))]


@in_standard_context
def exercise(
    folder: str | os.PathLike[str],
    students: int | str | os.PathLike[str] | Iterable[str],
    *,
    predictors: int | None = None,
    rows: int | None = None,
    seed: int | str | None = None,
    ask: str | Iterable[str] = (),
    lesson: str | None = None,
    data: Any = None,
    formula: str | None = None,
    title: str = "",
    digits: int | None = None,
    format: str = "html",
    lang: str = "en",
    notation: str | None = None,
    **options: Unpack[DataOptions],
) -> Exercise:
    """Write an exercise into a folder. `students` is a number, the path of a roster, or a list of names.

    The data is made up, unless `data` and `formula` give the teacher's own. Without `seed`, one is drawn.
    """
    folder, names = Path(folder).expanduser(), read_students(students)
    style_for(format, lang=lang, notation=notation)
    if digits is not None:
        check_required_digits(digits, "digits")
    for name in _OWN_FILES:
        if os.path.lexists(folder / name):
            raise InputError(
                f"{folder / name} exists already, and is never overwritten. Choose another folder."
            )
    source = _source_of_data(predictors, rows, lesson, data, formula, options)
    seed = str(secrets.randbelow(10**6) if seed is None else seed)
    drawn = _data_for_each(names, source, seed)
    formula = datasets.formula_of(drawn[names[0]])
    evaluators = {student: fit(columns, formula).evaluator for student, columns in drawn.items()}
    questions = _questions([ask] if isinstance(ask, str) else list(ask), list(evaluators.values()))
    digits = digits or _digits_needed(evaluators.values())
    points = dict.fromkeys(questions, Decimal(1))
    settings = ExerciseSettings(folder, names, formula, points, digits, format, lang, notation, title, seed)
    meanings = source.meanings if isinstance(source, datasets.TeachersData) else {}
    for kind in ("data", "questions", "key"):
        make_folder(folder / kind)
    key_style, right_answers = Style(max(_KEY_DIGITS, digits + 2)), []
    for student, columns in drawn.items():
        write_csv(
            settings.data_path(student), [list(columns), *map(list, zip(*columns.values(), strict=True))]
        )
        parts = settings, student, columns, evaluators[student], questions, meanings
        QuestionSheet(*parts).save(
            settings.report_path("questions", student), format, lang=lang, notation=notation
        )
        key = WorkedKey(*parts)
        key.save(
            settings.report_path("key", student),
            format,
            digits=key_style.digits,
            lang=lang,
            notation=notation,
        )
        right_answers.append([student, *key.answers(key_style).values()])
    header = ["student", *questions]
    write_csv(folder / "key.csv", [header, *right_answers])
    write_file(folder / FILE_NAME, settings.to_toml())
    write_csv(folder / "answers.csv", [header, *([student, *[""] * len(questions)] for student in names)])
    return Exercise(settings, len({repr(columns) for columns in drawn.values()}))


def _source_of_data(
    predictors: int | None,
    rows: int | None,
    lesson: str | None,
    data: Any,
    formula: str | None,
    options: DataOptions,
) -> datasets.MadeUpData | datasets.TeachersData:
    if data is not None:
        if predictors is not None or lesson is not None:
            raise InputError("--predictors and --lesson are for made-up data. With --data, give --formula.")
        return datasets.TeachersData(data, formula, rows, **options)
    if formula or any(options.values()):
        raise InputError("--formula and the options for reading data need --data.")
    if lesson is not None:
        check_choice("lesson", lesson, datasets.LESSONS)
    return datasets.made_up_data(2 if predictors is None else predictors, rows, lesson)


def _data_for_each(
    students: Iterable[str], source: datasets.MadeUpData | datasets.TeachersData, seed: str
) -> dict[str, datasets.DataColumns]:
    """A student's data rests on the seed and the name, so a longer roster leaves the others' as it was."""
    drawn, seen = {}, set()
    can_differ = isinstance(source, datasets.MadeUpData) or source.rows < source.available
    for student in students:
        dice = datasets.Dice(seed, student)
        for _ in range(_DRAWS_FOR_A_NEW_DATA_SET if can_differ else 1):
            drawn[student] = source.draw(dice)
            if repr(drawn[student]) not in seen:
                break
        seen.add(repr(drawn[student]))
    return drawn


def _digits_needed(evaluators: Iterable[Evaluator]) -> int:
    """The usual number, and one more for each that collinearity costs: a VIF of 10 loses one, 100 two."""
    lost = max(to_digits(vif(m, x), 3).adjusted() for m in evaluators for x in m.slopes)
    return min(_USUAL_DIGITS + lost, limits.REQUIRED_DIGITS.most)


def _questions(asked: list[str], evaluators: list[Evaluator]) -> dict[str, Name]:
    """By the heading of each question's column. Every student's data must give it an answer."""
    limits.QUESTIONS.check(len(asked), "ask", len(asked))
    names = [resolve(evaluators[0], text) for text in asked or steps_by_hand(evaluators[0])]
    for m in evaluators:
        require_answers(m, names)
    return {str(name): name for name in names}
