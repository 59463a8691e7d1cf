"""Edits of a robots.txt, and the file that results. Every other byte stays as the owner had it."""

import re
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from audit_spider.formats import body, managed

_LINE = re.compile(r"([^\r\n]*)(\r\n|\r|\n|\Z)")
_AROUND_A_DIRECTIVE = re.compile(r"(\s*)[^#]*?(\s*(?:#.*)?)")
_BOM = "\ufeff"
_NO_RULES = "User-agent: *\nDisallow:\n"


class Action(StrEnum):
    ADD = auto()
    REPLACE = auto()
    REMOVE = auto()
    SAVE_AS_UTF8 = auto()


class Edit(NamedTuple):
    file: str  # its URL
    action: str
    line: int | None = None  # of the served file. New lines go above it, or at the end
    text: str | None = None
    doubt: str | None = None  # why it is not safe to make it without asking the owner


class Revision(NamedTuple):
    """The owner's file before and after some edits."""

    before: list[str]
    after: list[str]
    content: bytes


def revise(served: bytes | None, edits: Iterable[Edit]) -> Revision:
    """Apply edits to a file, or make a new one. Of several for one line, the last counts.

    The lines that a CDN adds are left out, since it would add them again.
    """
    is_utf8 = body.encoding_of(served or b"").startswith("utf-8")
    # A comment in another encoding must come out with the bytes that it had.
    text = served.decode(errors="surrogateescape") if served and is_utf8 else ""
    text = body.to_text(served) if served and not is_utf8 else text
    start, text = _BOM * text.startswith(_BOM), text.removeprefix(_BOM)
    by_cdn = managed.added_lines(text)
    numbered = enumerate(_LINE.findall(text)[:-1], 1)
    lines = {number: line for number, line in numbered if number not in by_cdn}
    before = [words for words, _ in lines.values()]
    newline = next((end for _, end in lines.values() if end), "\n")

    edits = list(edits)
    added = [edit for edit in edits if edit.action == Action.ADD and edit.text]
    lines = _with_changes(lines, edits)
    present = {_directive(words) for words, _ in lines.values()}
    new: dict[int | None, list[str]] = {}
    for edit in added:
        if (directive := _directive(str(edit.text))) not in present:
            present.add(directive)
            new.setdefault(edit.line if edit.line in lines else None, []).append(str(edit.text))

    parts = [] if served is not None else [_NO_RULES + "\n"]
    for number, (words, end) in lines.items():
        parts += (_block(one, newline) for one in new.get(number, ()))
        parts.append(words + (end or newline * (None in new)))
    parts += (_block(one, newline) for one in new.get(None, ()))
    result = "".join(parts)
    after = [words for words, _ in _LINE.findall(result)[:-1]]
    return Revision(before, after, (start + result).encode(errors="surrogateescape"))


def _with_changes(
    lines: dict[int, tuple[str, str]], edits: list[Edit]
) -> dict[int, tuple[str, str]]:
    """Replace and remove directives. Each line keeps its comment and its line end."""
    changing = (Action.REPLACE, Action.REMOVE)
    changes = {edit.line: edit.text or "" for edit in edits if edit.action in changing}
    present = {_directive(words) for number, (words, _) in lines.items() if number not in changes}
    changed = {}
    for number, (words, end) in lines.items():
        if number in changes and (match := _AROUND_A_DIRECTIVE.fullmatch(words)):
            text = changes[number]
            is_repeat = text.startswith("Sitemap:") and _directive(text) in present
            present.add(_directive(text))
            words = match[2].strip() if is_repeat or not text else match[1] + text + match[2]
            if not words:
                continue
        changed[number] = words, end
    return changed


def _directive(line: str) -> tuple[str, str]:
    name, _, value = line.partition("#")[0].partition(":")
    return name.strip().lower(), value.strip()


def _block(text: str, newline: str) -> str:
    """New lines with their ends. An empty line sets a group apart from what follows."""
    return (text + ("\n\n" if "\n" in text else "\n")).replace("\n", newline)
