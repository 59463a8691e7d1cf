"""What each feed format requires of a feed and its entries."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator

from audit_spider.core import urls
from audit_spider.formats import dates
from audit_spider.formats.feed.items import Item
from audit_spider.formats.problems import Problem, quoted

REQUIRED = {
    "rdf": ("title", "link", "description"),
    "rss": ("title", "link", "description"),
    "atom": ("id", "title", "updated"),
    "json": ("title", "items"),
}
_RFC_3339 = dates.rfc3339, "an RFC 3339 date such as 2026-03-04T09:30:00Z"
_DATE_FORMATS: dict[str, tuple[Callable[[str], dates.Moment | None], str]] = {
    "rdf": (dates.w3c, "a W3C date such as 2026-03-04T09:30:00Z"),
    "rss": (dates.rfc822, "an RFC 822 date such as Wed, 04 Mar 2026 09:30:00 GMT"),
    "atom": _RFC_3339,
    "json": _RFC_3339,
}
_NO_DATE = re.compile(r"^-?000[01]-|[a-z] -?000[01] ")  # the zero of Go, .NET and PHP
_MOST_LINKS_OF_AN_ENTRY = 2  # a revision may move its page, but more links mean a constant id

_Flaw = tuple[str, str]  # problem code, and what follows the name of the entry


def of_header(kind: str, header: dict[str, str], items: list[Item], at: float) -> Iterator[Problem]:
    if missing := [name for name in REQUIRED[kind] if name not in header]:
        yield Problem("missing-part", None, f"the feed lacks {', '.join(missing)}")
    written = header.get("updated")
    if not written:
        return
    if flaw := _date_flaw(kind, written, at):
        code, text = flaw
        yield Problem(code, None, f"the feed itself {text}")
        return
    updated, future = dates.either(written), dates.future_from(at)
    moments = filter(None, (dates.either(item.date) for item in items))
    latest = max((moment.start for moment in moments if moment.start <= future), default=None)
    if updated and latest and updated.start < latest:
        message = f"updated is {written}, but an entry changed at {latest.isoformat()}"
        yield Problem("stale-updated", None, message)


def of_entries(kind: str, items: list[Item], at: float) -> Iterator[Problem]:
    on_line = Counter(item.line for item in items)
    uses: defaultdict[str, _Uses] = defaultdict(_Uses)
    for number, item in enumerate(items, 1):
        flaws = list(_flaws(kind, item, at))
        if item.id and uses[item.id].is_repeat(kind, item):
            flaws.append(("duplicate-id", f"uses the id {quoted(item.id)} again"))
        line = item.line if on_line[item.line] == 1 else None  # a shared line points to nothing
        for code, text in flaws:
            yield Problem(code, line, f"{_name(number, item)} {text}")


class _Uses:
    """The entries so far that have one id."""

    def __init__(self) -> None:
        self._dates: set[str | None] = set()
        self._links: set[str | None] = set()

    def is_repeat(self, kind: str, item: Item) -> bool:
        """Adds an entry. Atom lets revisions of one entry share its id, if their dates differ."""
        first, new_date = not self._dates, item.date not in self._dates
        self._dates.add(item.date)
        self._links.add(item.link)
        revision = kind == "atom" and new_date and len(self._links) <= _MOST_LINKS_OF_AN_ENTRY
        return not first and not revision


def _name(number: int, item: Item) -> str:
    names = [quoted(text, 80) for text in (item.title, item.link or item.id) if text]
    return f"entry {number} ({', '.join(names)})" if names else f"entry {number}"


def _flaws(kind: str, item: Item, at: float) -> Iterator[_Flaw]:
    if item.link and urls.is_relative(item.link) and not item.bases:
        yield "relative-url", "has a relative link"
    if item.missing:
        yield "missing-part", f"lacks {', '.join(item.missing)}"
    if item.date and (flaw := _date_flaw(kind, item.date, at)):
        yield flaw


def _date_flaw(kind: str, text: str, at: float) -> _Flaw | None:
    read, expected = _DATE_FORMATS[kind]
    moment = read(text)
    if _NO_DATE.search(text) or (moment and moment.start.timestamp() == 0):
        return "no-date", f"is dated {quoted(text)}, which a generator writes when it has no date"
    if moment is None:
        return "invalid-date", f"is dated {quoted(text)}, which is not {expected}"
    if moment.start > dates.future_from(at):
        return "future-date", f"is dated {text}, in the future"
    return None
