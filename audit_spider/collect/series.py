"""URLs that differ only in their numbers or dates, and a made-up one far beyond them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from audit_spider.core import urls

_MONTHS = (
    "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    "|sep(?:tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"
)
_NUMBER = re.compile(r"(?<![%\d])(?<!%[0-9A-F])\d{1,30}")
_VARIES = re.compile(
    rf"(?:(?<=[=/])-)?{_NUMBER.pattern}|(?<![a-z])(?:{_MONTHS})(?![a-z])", re.IGNORECASE
)
_YEAR = re.compile(r"(?<!\d)(?:1[89]|2[01])\d\d")
_DATE = re.compile(
    rf"{_YEAR.pattern}(?:[-/_.]?(?:0[1-9]|1[0-2])(?:[0-3]\d)?(?!\d)|[-/_.](?:[1-9](?!\d)|w\d|{_MONTHS}))"
    rf"|(?:year=|[?&]y=|(?:calendar|kalender|agenda)\D*){_YEAR.pattern}(?!\d)"
    rf"|(?:{_MONTHS}|(?<!\d)\d\d?)[-/_.]{_YEAR.pattern}(?!\d)",
    re.IGNORECASE,
)
_YEARS_AHEAD = 10
_FAR_YEAR = "2900"


class Control(NamedTuple):
    url: str
    number: int  # the one that was made up


def shape(url: str) -> str:
    """The URL with `*` for each number and month."""
    parsed = urls.split(url)
    return parsed.origin + _VARIES.sub("*", parsed.target)


def is_dated(url: str) -> bool:
    return bool(_DATE.search(urls.split(url).target))


def is_far_ahead(url: str, now: float) -> bool:
    """Whether a dated URL is for a year in which nothing is planned yet."""
    year = _YEAR.search(urls.split(url).target)
    return bool(year and int(year[0]) > datetime.fromtimestamp(now, UTC).year + _YEARS_AHEAD)


def far_beyond(first: str, latest: str, is_dated: bool) -> Control:
    """A URL of the same shape as these two, which only a series without end would have."""
    url = urls.split(latest)
    numbers, before = list(_NUMBER.finditer(url.target)), _numbers(first)
    if not numbers:
        return Control(latest, 0)
    varying = [now for now, was in zip(numbers, before, strict=False) if int(now[0]) != was]
    chosen = (varying or numbers)[0]
    far = str(20 * int(chosen[0]) + 1_000_000)
    if is_dated and (year := next((one for one in numbers if _YEAR.match(one[0])), None)):
        chosen, far = year, _FAR_YEAR + year[0][4:]
    target = url.target[: chosen.start()] + far + url.target[chosen.end() :]
    return Control(url.origin + target, int(far))


def onward_from(control: Control, links: Iterable[str], is_dated: bool) -> list[str]:
    """Those links of the control's page that go on from its made-up number, and do not echo it.

    A list that has ended may still link back. A calendar is endless in that direction too.
    """
    own, start = sorted(_numbers(control.url)), _first_part(control.url)
    near = control.number // 100
    onward = range(control.number + (-near if is_dated else 1), control.number + near)
    return [
        link
        for link in links
        if _first_part(link) == start
        and sorted(numbers := _numbers(link)) != own
        and any(number in onward for number in numbers)
    ]


def _numbers(url: str) -> list[int]:
    return list(map(int, _NUMBER.findall(urls.split(url).target)))


def _first_part(url: str) -> str:
    parsed = urls.split(shape(url))
    return parsed.origin + "/" + parsed.path[1:].partition("/")[0]
