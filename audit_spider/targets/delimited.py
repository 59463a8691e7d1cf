"""Splits delimited text into rows, with the delimiter worked out from the first lines.

csv.Sniffer gives up on a list of one column, on a title above the header and on ragged rows.
"""

import csv
import re
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, dropwhile, islice
from typing import TypeVar

from audit_spider.targets.passwords import without_logins

Line = tuple[int, str]  # with its number
Row = tuple[int, list[str]]
Numbered = TypeVar("Numbered", Line, Row)
Recogniser = Callable[[str], object]
"""A test of whether a cell is of the kind that a reader is looking for."""

SAMPLE_ROWS = 200
_MAX_LINES_IN_CELL = 100

_SAMPLE_SIZE = 400_000  # characters or cells
_DELIMITERS = ("\t", ";", "|", ",")  # ties go to the one least often found inside a value
_SPACES = " "
_WHOLE_LINE = "\n"
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
# A lone "#" heads a column of row numbers, and "#N/A" is a spreadsheet's error value.
_COMMENT = re.compile(r"#(?!$|[,;|\t]|N/A|REF!|VALUE!|NAME\?|DIV/0!)|//(?:\s|$)|```")
_NUMBERED = re.compile(r"#\d+(?:[\s,;|]|$)")  # a rank, or a name such as "#1 Plumbing"
_RANKED_ROW = re.compile(r"\d+[,;|\t]")
_NAME_AND_COMMENT = re.compile(r'( *[^\s,;|"]+\.[^\s,;|"]+)(?: +#|\t+# ).*')
_RULE = re.compile(r"[-=+:| ]*(?:---|===)[-=+:| ]*")


def delimited_rows(
    text: Iterable[Line], recognise: Recogniser | None = None, *, one_column: bool = False
) -> Iterator[Row]:
    """Split lines into rows of cells. With `recognise`, spaces may be the delimiter too."""
    # Before a line is split, since a password may hold a delimiter.
    scrubbed = ((number, without_logins(line)) for number, line in text)
    lines: Iterator[Line] = dropwhile(_is_preamble, scrubbed)
    head = sample_of(lines)
    if any(_RANKED_ROW.match(line) for _, line in head):  # then "#7,..." is a row commented out
        head = [line for line in head if not _NUMBERED.match(line[1])]
        lines = (line for line in lines if "#" not in line[1] or not _NUMBERED.match(line[1]))
    if head and (declared := _DECLARATION.fullmatch(head[0][1].rstrip("\n"))):
        return _split(chain(head[1:], lines), declared[1])
    return _split(chain(head, lines), _WHOLE_LINE if one_column else _sniff(head, recognise))


def sample_of(numbered: Iterator[Numbered]) -> list[Numbered]:
    """Take the first lines or rows; fewer if they are very wide, to bound the memory."""
    sample, size = [], 0
    for item in islice(numbered, SAMPLE_ROWS):
        sample.append(item)
        size += len(item[1])
        if size > _SAMPLE_SIZE:
            break
    return sample


def _is_preamble(line: Line) -> bool:
    text = line[1].strip()
    return not holds_data([text]) and not (_NUMBERED.match(text) and re.search(r"[,;|\t]", text))


def holds_data(cells: list[str]) -> bool:
    first = cells[0] if cells else ""
    if first and first[0] not in "#/-=+:`":
        return True
    if first == "#" or _NUMBERED.match(first):
        return any(cells[1:])
    return any(cells) and not _COMMENT.match(first) and not _RULE.fullmatch("".join(cells))


def _sniff(head: list[Line], recognise: Recogniser | None) -> str:
    def score(delimiter: str) -> tuple[int, ...]:
        rows = [cells for _, cells in _split(iter(head), delimiter)]
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        regular = max(widths.values(), default=0)
        if recognise is None:
            return regular, delimiter == "," and not regular
        found = sum(any(map(recognise, cells)) for cells in rows)
        if delimiter == _WHOLE_LINE:
            return found, len(rows) // 2
        return found, regular

    if recognise is None:
        return max(_DELIMITERS, key=score)
    scores = {delimiter: score(delimiter) for delimiter in (*_DELIMITERS, _WHOLE_LINE)}
    best = max(scores, key=scores.__getitem__)
    # Any sentence splits at spaces, so they count only when little else is found.
    return _SPACES if score(_SPACES)[0] > 2 * scores[best][0] else best


def _split(lines: Iterator[Line], delimiter: str) -> Iterator[Row]:
    ahead: deque[Line] = deque()
    while numbered := (ahead.popleft() if ahead else next(lines, None)):
        number, line = numbered
        if "#" in line and (commented := _NAME_AND_COMMENT.match(line)):
            line = commented[1]
        if delimiter == _SPACES:
            cells = [] if line.lstrip().startswith("#") else line.split()
        elif '"' in line and delimiter != _WHOLE_LINE and not _is_comment(line, delimiter):
            cells = _quoted_cells(line, delimiter, ahead, lines)
        else:
            cells = line.removesuffix("\n").split(delimiter)
        cells = [cell.strip() for cell in cells]
        if holds_data(cells):
            yield number, cells


def _is_comment(line: str, delimiter: str) -> bool:
    return bool(_COMMENT.match(line.partition(delimiter)[0].strip()))


def _quoted_cells(
    line: str, delimiter: str, ahead: deque[Line], lines: Iterator[Line]
) -> list[str]:
    """Split a row whose quoted cells may span lines. A stray quote swallows no further row."""

    def continued() -> Iterator[str]:
        yield line
        for index in range(_MAX_LINES_IN_CELL):
            if index == len(ahead):
                ahead.extend(islice(lines, 1))
            if index < len(ahead):
                yield ahead[index][1]

    reader = csv.reader(continued(), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        cells = next(reader)
    except csv.Error:
        if line.count('"') % 2 == 0:  # such as a space after the closing quote
            with suppress(csv.Error):
                return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
        return line.split(delimiter)
    for _ in range(reader.line_num - 1):
        ahead.popleft()
    return cells
