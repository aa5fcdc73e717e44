"""Where the table stands in a text file or a sheet: below titles and units, and above footnotes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice

from exactreg.errors import InputError
from exactreg.readers.table import clean_name
from exactreg.values.grammar import is_missing, is_number

HEAD_ROWS = 200
FOOT_ROWS = 30
LABEL_COLUMNS = 3
"""A label such as "Total" is looked for in so many columns, from the left."""
_LONGEST_TITLE = 50
_NOTE = r"(?i)\W*((data )?sources?|notes?|quelle|fuente|anmerkung(en)?|(资料|数据)?来源|备?注|说明) *[:：]"

Row = Sequence[str]


def names_found(row: Row, expected: Sequence[str]) -> int:
    cells = {clean_name(cell).casefold() for cell in row}
    return sum(clean_name(name).casefold() in cells for name in expected)


def _filled(row: Row) -> list[str]:
    return list(filter(str.strip, row))


def find_header(rows: Sequence[Row], expected: Sequence[str]) -> int:
    """The row with most of the expected names; else the last full row of text above the numbers.

    None of the rows may be blank.
    """
    if len(rows) == 1:
        return 0
    if names_found(rows[0], expected) == len(expected) > max(1, names_found(rows[1], expected)):
        return 0
    filled = [len(_filled(row)) for row in rows]
    usual = Counter(filled).most_common(1)[0][0]
    candidates = []
    for index, row in enumerate(rows[:_LONGEST_TITLE]):
        is_full = filled[index] >= max(usual - 1, min(usual, 2))
        has_numbers = any(map(is_number, row))
        candidates.append((names_found(row, expected), is_full, not has_numbers, index))
        if is_full and sum(map(is_number, row)) * 2 > filled[index] and len(candidates) > 1:
            break
    names, _, is_text, best = max(candidates)
    first_full = next((index for _, is_full, _, index in candidates if is_full), 0)
    # Rows of text below a header that was not recognised by name are data if no numbers follow them.
    if not names and (not is_text or all(candidate[2] for candidate in candidates)):
        return first_full
    return best


def refuse_data_above(place: str, row: Row, header: Row) -> None:
    """A title above the header is passed over. A full row of numbers there may be data, so it is not."""
    cells = _filled(row)
    if len(cells) >= max(2, len(_filled(header))) and all(map(is_number, cells)):
        if all(map(is_number, _filled(header))):
            raise InputError(f"{place}: the table has no header. Add a first row that names its columns.")
        raise InputError(
            f"{place}: this row of numbers stands above the header. Move it below, or remove it."
        )


def _numeric_columns(rows: Sequence[Row]) -> set[int]:
    """Those that hold numbers, in the first few rows that have any."""
    columns = zip(*islice((row for row in rows if any(map(is_number, row))), 5), strict=False)
    present = ([cell for cell in cells if not is_missing(cell)] for cells in columns)
    return {position for position, cells in enumerate(present) if cells and all(map(is_number, cells))}


def is_units(row: Row, below: Sequence[Row]) -> bool:
    """Whether the row under the header holds units, such as kg, or the questions of a survey.

    It has words where other rows have several numbers, and no number itself, so it is no misprinted row.
    """
    if any(map(is_number, row)):
        return False
    numeric = _numeric_columns(below)
    words = [row[j].strip() for j in numeric if j < len(row) and not is_missing(row[j])]
    return any(len(numeric) > 1 or word[0] in "([（" for word in words)


def count_footnotes(last_rows: Sequence[Row], width: int, first_rows: Sequence[Row]) -> int:
    """How many of a table's last rows are notes.

    A note begins like "Source:"; or it has no number, and is too short a row or stands under numbers.
    """
    count = 0
    for position in reversed(range(len(last_rows))):
        cells = _filled(row := last_rows[position])
        has_numbers = any(map(is_number, cells))
        if has_numbers and len(cells) == width and is_number(cells[0]):
            break
        if re.match(_NOTE, cells[0]):
            count = len(last_rows) - position
        elif has_numbers:
            break
        elif width > 1 and not is_missing(cells[0]) and (numeric := _numeric_columns(first_rows)):
            is_sentence = row.index(cells[0]) in numeric and (len(cells) == 1 or " " in cells[0].strip())
            if is_sentence or len(row) != width:
                count = len(last_rows) - position
    return count
