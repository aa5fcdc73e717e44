"""CSV and its relatives, streamed in blocks of whole lines that pyarrow parses."""

from __future__ import annotations

import gzip
import io
import math
import re
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from exactreg import limits
from exactreg.errors import InputError, quoted
from exactreg.readers.cells.column import TYPED_DIGITS, USUAL_GAPS, ReadCells
from exactreg.readers.cells.marks import decimal_marks
from exactreg.readers.formats import text_layout
from exactreg.readers.formats.text_layout import TextRow
from exactreg.readers.header import HEAD_ROWS, LABEL_COLUMNS
from exactreg.readers.table import Chunk, DataSource, FileOptions, Piece
from exactreg.values import grammar
from exactreg.values.grammar import Mark
from exactreg.values.limbs import Floats

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "gb18030", "cp1252")
_HEAD_BYTES = 1 << 20
_MOST_COMMENT_LINES = 2000
_MOST_LINES_IN_A_CELL = 1000
_CACHED_BYTES = 1 << 18
_FEWEST_BYTES_TO_SPLIT = 1 << 21
"""Below this, loading the threads takes a command longer than a second core saves."""
_SMALL_BLOCK = 1 << 13
_EIGHT_TIMES_TRUE = 0x0101010101010101
_GZIP = b"\x1f\x8b"


def encoding_of(content: bytes, label: str, encodings: Sequence[str] = _ENCODINGS) -> str:
    if content.isascii():
        return "utf-8"  # There is nothing to detect, and loading chardet would add a third to a short run.
    import chardet

    found = chardet.detect(
        content, include_encodings=encodings, compat_names=False, max_bytes=len(content) + 1
    )
    if found["encoding"] is None:
        raise InputError(f"{label} is not text in a known encoding. Save it as UTF-8, or set --encoding.")
    return found["encoding"]


def block_size(columns: int) -> int:
    """Characters at a time: a wide file needs more for a useful number of rows."""
    return max(1 << 22, min(columns << 16, 1 << 25))


class _Wanted(NamedTuple):
    positions: dict[str, int]
    marks: dict[str, Mark]
    doubles: frozenset[int]
    """The columns that Arrow may read as doubles, all of which have the decimal mark `mark`."""
    mark: Mark


class Delimited(DataSource):
    def __init__(self, label: str, content: Path | bytes, options: FileOptions) -> None:
        self.label, self.content, self.decimal = label, content, options.decimal
        self.size = len(content) if isinstance(content, bytes) else content.stat().st_size
        # A formula with a name such as Größe is not written for a Chinese file.
        is_western = re.search("[À-ÿ]", "".join(options.expected))
        encodings = [name for name in _ENCODINGS if not (is_western and name == "gb18030")]
        self.encoding = options.encoding or encoding_of(self._head(), label, encodings)
        with self._text() as (stream, _):
            lines = iter(partial(stream.readline, limits.LINE_LENGTH.most + 1), "")
            head = []
            for line in islice(lines, _MOST_COMMENT_LINES):
                head.append(line)
                if not line.lstrip("\ufeff").startswith("#"):
                    break
            head += islice(lines, HEAD_ROWS)
        longest = max(head, key=len, default="")
        limits.LINE_LENGTH.check(len(longest), label, longest)
        self.layout = text_layout.find_layout("".join(head).lstrip("\ufeff"), label, options.expected)
        self.names, self.separator = self.layout.names, self.layout.separator
        self._blank_row = re.compile(rb'\n(?:[%b \t]|"")+(?![^\n])' % re.escape(self.separator.encode()))

    def advice_on_names(self) -> str:
        if all(name.isascii() for name in self.names):
            return super().advice_on_names()
        return f" It was read as {self.encoding}; if these names look wrong, set --encoding."

    @contextmanager
    def _bytes(self) -> Iterator[tuple[Any, IO[bytes]]]:
        try:
            with (
                io.BytesIO(self.content)
                if isinstance(self.content, bytes)
                else self.content.open("rb") as raw
            ):
                is_gzip = raw.read(2) == _GZIP
                raw.seek(0)
                yield gzip.GzipFile(fileobj=raw) if is_gzip else raw, raw
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{self.label} cannot be read: {error}.") from None

    def _head(self) -> bytes:
        with self._bytes() as (stream, _):
            head: bytes = stream.read(_HEAD_BYTES)
        # Cut at a line's end, so that no character is split. In UTF-16 that end takes two bytes.
        end = head.rfind(b"\n") + 1 if len(head) == _HEAD_BYTES else 0
        return head[: end + head.startswith(b"\xff\xfe")] if end else head

    @contextmanager
    def _text(self) -> Iterator[tuple[IO[str], IO[bytes]]]:
        with self._bytes() as (stream, raw):
            try:
                text = io.TextIOWrapper(stream, self.encoding)
            except LookupError:
                raise InputError(
                    f"--encoding: {quoted(self.encoding)} is not known. Try utf-8 or gbk."
                ) from None
            try:
                yield text, raw
            except UnicodeError:
                raise InputError(f"{self.label} is not all in {self.encoding}. Set --encoding.") from None

    def _line(self, stream: IO[str]) -> str:
        line = stream.readline(limits.LINE_LENGTH.most + 1)
        limits.LINE_LENGTH.check(len(line), self.label, line)
        return line

    def _whole_rows(self, stream: IO[str], first: str, size: int) -> bytes:
        """The first character, so many more, and the rest of their last row."""
        # Python copies text several times as it decodes it, which is quick while it stays in the cache.
        counts = (min(_CACHED_BYTES, size - start) for start in range(0, size, _CACHED_BYTES))
        parts = [first.encode(), *(stream.read(count).encode() for count in counts)]
        parts.append(self._line(stream).encode())
        # An odd number of quotes means that a cell goes on, or else that one quote is a stray.
        quotes = sum(_count_quotes(part) for part in parts if b'"' in part)
        for _ in range(_MOST_LINES_IN_A_CELL):
            if quotes % 2 == 0 or not (line := self._line(stream)):
                break
            parts.append(line.encode())
            quotes += line.count('"')
        return b"".join(parts)

    def _blocks(self) -> Iterator[tuple[bytes, float]]:
        """Whole rows, with comments and footnotes blanked; and what share of the file each block is."""
        with self._text() as (stream, raw):
            for _ in range(self.layout.header_lines):
                self._line(stream)
            position, following, size = 0, stream.read(1), block_size(len(self.names))
            if any(len(cell) > TYPED_DIGITS for row in self.layout.first_rows[:1] for cell in row):
                size *= 2  # Long cells leave a block with few rows, and each block has a fixed cost.
            if stream.buffer is raw and self.size > _FEWEST_BYTES_TO_SPLIT:  # type: ignore[attr-defined]
                # An even number of equal blocks keeps two cores busy to the end.
                size = self.size // (2 * math.ceil(self.size / size / 2)) + 1
            while following:
                block = self.layout.without_comments(self._whole_rows(stream, following, size))
                following = stream.read(1)
                share, position = (raw.tell() - position) / self.size, raw.tell()
                yield block if following else self.layout.without_footnotes(block), share

    def _numbered_rows(self, number: int) -> Iterator[TextRow]:
        """The rows of one block, with their lines in the file. It reads the file again, for a message."""
        before = self.layout.header_lines
        for block, _ in islice(self._blocks(), number + 1):
            rows, before = self.layout.rows(block, before), before + block.count(b"\n")
        return rows

    def _place(self, number: int, row: int) -> str:
        found = next(islice(self._numbered_rows(number), row, None), None)
        return f"{self.label}, line {found.first_line}" if found else self.label

    def pieces(self, columns: Sequence[str], as_text: Collection[str] = ()) -> Iterator[Piece]:
        positions = {name: self.position(name) for name in columns}
        sample = self.layout.sample
        marks: dict[str, Mark] = dict.fromkeys(positions, self.decimal or ".")
        if not self.decimal:
            unused = (cells for position, cells in enumerate(sample) if position not in positions.values())
            marks = decimal_marks(
                {x: sample[p] for x, p in positions.items()}, as_text, unused, self.separator
            )
        mark: Mark = "," if "," in marks.values() else "."
        numeric = {p for x, p in positions.items() if marks[x] == mark and _suits_arrow(sample[p], mark)}
        wanted = _Wanted(positions, marks, frozenset(numeric - {positions[name] for name in as_text}), mark)
        for number, (block, share) in enumerate(self._blocks()):
            yield Piece(partial(self._load, number, block, wanted), share)

    def _load(self, number: int, block: bytes, wanted: _Wanted) -> Chunk:
        data = self.layout.standardised(block)
        if (table := self._small_table(data, wanted)) is not None:
            numbers = {name: table[position] for name, position in wanted.positions.items()}
            return Chunk(
                numbers, table.shape[1], partial(self._place, number), wanted.marks, False, not number, []
            )
        import pyarrow as pa

        from exactreg.readers.cells import arrow

        leading, may_have_labels = range(LABEL_COLUMNS)[: len(self.names)], cache(partial(_has_letters, data))
        if not wanted.doubles.issuperset(leading) and not may_have_labels():
            leading = range(0)
        used = sorted({*wanted.positions.values(), *leading})
        cells = None
        with suppress(pa.ArrowInvalid):
            cells = self._parse(data, used, wanted)
        if cells is None or (_may_have_blank_row(cells.values()) and self._blank_row.search(b"\n" + data)):
            data = self._blank_row.sub(b"\n", b"\n" + data)[1:]
            try:
                cells = self._parse(data, used, wanted)
            except pa.ArrowInvalid as error:
                raise self._uneven_row(number, error) from None
        size = len(cells[used[0]])
        if (
            not any(isinstance(own, ReadCells) for own in cells.values())
            and b'"' in data
            and np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")) > size
            and (row := self.layout.stray_quote(block)) is not None
        ):
            raise InputError(
                f"{self._place(number, row)}: a quote opens here and takes in the rows below. "
                "Close or remove it."
            )
        columns = {
            name: arrow.to_numpy(cells[p]) if size and _is_doubles(cells[p]) else cells[p]
            for name, p in wanted.positions.items()
        }
        labels = [(self.names[p], cells[p]) for p in leading if _is_text(cells[p]) and may_have_labels()]
        return Chunk(columns, size, partial(self._place, number), wanted.marks, False, not number, labels)

    def _small_table(self, data: bytes, wanted: _Wanted) -> Floats | None:
        """The columns of a small block of plain numbers, or else None. This spares loading Arrow."""
        if len(data) > _SMALL_BLOCK or not wanted.doubles >= set(wanted.positions.values()):
            return None
        separator, mark = self.separator.encode(), wanted.mark.encode()
        if data.translate(None, b"0123456789-\n" + mark + separator) or not _all_short(data, wanted.mark):
            return None
        if mark != separator:
            data = data.replace(mark, b".")
        rows = [line.split(separator) for line in data.split(b"\n") if line]
        if set(map(len, rows)) != {len(self.names)}:
            return None
        try:
            return np.array([list(map(float, cells)) for cells in zip(*rows, strict=True)])
        except ValueError:
            return None

    def _parse(self, data: bytes, used: list[int], wanted: _Wanted) -> dict[int, Any]:
        """Doubles where the text is so short that doubles give it back; else long decimals; else text."""
        import pyarrow as pa

        if wanted.doubles and _all_short(data, wanted.mark):
            with suppress(pa.ArrowInvalid):
                return self._read(data, used, wanted.doubles, wanted.mark)
        elif wanted.doubles:
            return self._with_long_decimals(data, used, wanted)
        return self._read(data, used, frozenset(), ".")

    def _with_long_decimals(self, data: bytes, used: list[int], wanted: _Wanted) -> dict[int, Any]:
        from exactreg.readers.formats.long_decimals import read_long_decimals

        as_text = cache(partial(self._read, data, sorted(wanted.doubles), frozenset(), "."))
        width = len(self.names)
        found = read_long_decimals(data, self.separator, width, sorted(wanted.doubles), wanted.mark, as_text)
        others = [p for p in used if p not in found]
        return found | self._read(data, others, frozenset(), ".") if others else found

    def _read(self, data: bytes, used: list[int], doubles: frozenset[int], mark: str) -> dict[int, Any]:
        import pyarrow as pa
        import pyarrow.csv

        from exactreg.readers.cells import arrow

        table = pyarrow.csv.read_csv(
            pa.BufferReader(data or b"\n"),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(len(self.names)))),
                use_threads=False,
                block_size=len(data) + 2,
            ),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=True),
            pyarrow.csv.ConvertOptions(
                include_columns=list(map(str, used)),
                column_types={str(p): pa.float64() if p in doubles else pa.string() for p in used},
                null_values=USUAL_GAPS,
                strings_can_be_null=False,
                decimal_point=mark,
                check_utf8=False,
            ),
        )
        return dict(zip(used, map(arrow.whole, table.columns), strict=True))

    def _uneven_row(self, number: int, error: Exception) -> InputError:
        for line, _, cells in self._numbered_rows(number):
            if len(cells) != len(self.names):
                count = "1 cell" if len(cells) == 1 else f"{len(cells)} cells"
                return InputError(
                    f"{self.label}, line {line}: {quoted(self.separator.join(cells))} has {count} where the "
                    f"header has {len(self.names)}. Complete or remove the line, or quote a cell that holds "
                    "the separator."
                )
        return InputError(f"{self.label} cannot be read as a table: {quoted(error, 200)}.")


def _has_letters(data: bytes) -> bool:
    """Whether the text has a letter, or a # that may begin a comment."""
    return bool(np.frombuffer(data, np.uint8).max(initial=0) > ord(";")) or b"#" in data


def _count_quotes(text: bytes) -> int:
    """Where most cells are quoted, this is five times as fast as `bytes.count`."""
    return int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord('"')))


def _suits_arrow(cells: Sequence[str], mark: str) -> bool:
    """Whether these first cells of a column are numbers that Arrow can parse. It is slow to fail."""
    text = "".join(set(cells) - {"."})  # A lone point is a missing cell.
    has_others = any(sign in text for sign in ("%", "," if mark == "." else ".")) or not text.isascii()
    return not has_others and any(map(grammar.is_number, cells))


def _is_doubles(cells: Any) -> bool:
    return not isinstance(cells, ReadCells) and cells.type == "double"


def _is_text(cells: Any) -> bool:
    return not isinstance(cells, ReadCells) and cells.type == "string"


def _may_have_blank_row(columns: Iterable[Any]) -> bool:
    from exactreg.readers.cells import arrow

    is_blank = np.ones(1, np.bool_)
    for cells in columns:
        if isinstance(cells, ReadCells):
            own = cells.missing
        else:
            own = arrow.nulls(cells) if _is_doubles(cells) else np.diff(arrow.offsets(cells)) == 0
        if own is None or not (is_blank := is_blank & own).any():
            return False
    return True


def _all_short(data: bytes, mark: str) -> bool:
    """Whether no number has more than 15 digits, or three digits in its exponent."""
    # In parts that stay in the cache, and overlap by more than such a number.
    parts = (data[start : start + _CACHED_BYTES + 32] for start in range(0, len(data), _CACHED_BYTES))
    return _is_short(data[:_SMALL_BLOCK], mark) and all(_is_short(part, mark) for part in parts)


def _is_short(data: bytes, mark: str) -> bool:
    characters = np.frombuffer(data, np.uint8)
    has_exponents = b"e" in data or b"E" in data
    # Any 16 characters in a row fill one of these groups of eight. Most files have no such group at all.
    groups = (characters[: len(data) // 8 * 8] >= ord(mark)).view(np.uint64)
    if not has_exponents and not (groups == _EIGHT_TIMES_TRUE).any():
        return True
    digit = characters - np.uint8(ord("0")) < 10
    if has_exponents:
        after = np.flatnonzero(characters | 32 == ord("e")) + 1
        after += np.isin(characters.take(after, mode="clip"), list(b"+-"))
        if np.logical_and.reduce([digit.take(after + k, mode="clip") for k in range(3)]).any():
            return False
    run, length = digit | (characters == ord(mark)), 1
    while length <= TYPED_DIGITS:
        run, length = run[length:] & run[:-length], 2 * length
    return not run.any()
