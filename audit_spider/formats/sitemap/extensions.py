"""Checks the image, video, news and hreflang extensions of an entry, by Google's rules."""

import re
from functools import lru_cache
from operator import itemgetter

from audit_spider.core import urls
from audit_spider.formats import dates, languages
from audit_spider.formats.problems import quoted
from audit_spider.formats.xmlstream import USUAL_PREFIXES, Element, local_name

Flaw = tuple[str, str]  # problem code, message

_IMAGE_LOC = f"{{{USUAL_PREFIXES['image']}}}loc"
_LONGEST_VIDEO = 28_800
_LONGEST_DESCRIPTION = 2048


def _fields(element: Element) -> dict[str, str]:
    return {local_name(child): (child.text or "").strip() for child in element}


def _is_full_url(text: str) -> bool:
    return text.startswith(("https://", "http://")) or urls.parse(text) is not None


def image(element: Element) -> list[Flaw]:
    # A file can hold 200,000 images, so the usual one, whose URL comes first, is passed quickly.
    if len(element):
        first = element[0]
        if first.tag == _IMAGE_LOC and (first.text or "").startswith("https://"):
            return []
    location = _fields(element).get("loc")
    if not location:
        return [("image-fields", "an image has no image:loc")]
    if not _is_full_url(location):
        return [("image-fields", f"image:loc {quoted(location)} is not a full URL")]
    return []


def video(element: Element) -> list[Flaw]:
    fields = _fields(element)
    faults = []
    missing = [name for name in ("thumbnail_loc", "title", "description") if not fields.get(name)]
    if not fields.get("content_loc") and not fields.get("player_loc"):
        missing.append("content_loc or player_loc")
    if missing:
        faults.append(f"a video lacks {', '.join(missing)}")
    duration = fields.get("duration")
    if duration and not _is_duration(duration):
        faults.append(f"duration {quoted(duration)} is not in seconds, from 1 to 28,800")
    if (length := len(fields.get("description", ""))) > _LONGEST_DESCRIPTION:
        faults.append(f"a video's description has {length:,} characters; the limit is 2,048")
    page = _page_of(element)
    for name in ("content_loc", "player_loc"):
        if page and fields.get(name) == page:
            faults.append(f"a video's {name} is the page's own URL, and not the video's")
    flaws = [("video-fields", fault) for fault in faults]
    return flaws + _date_flaws(fields, "publication_date", "expiration_date")


def _is_duration(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,9}", text)) and 1 <= int(text) <= _LONGEST_VIDEO


def _page_of(extension: Element) -> str:
    entry = extension.getparent()
    return "" if entry is None else entry.findtext("{*}loc", "").strip()


def news(element: Element) -> list[Flaw]:
    fields = _fields(element)
    if (publication := element.find("{*}publication")) is not None:
        fields |= _fields(publication)
    faults = []
    required = ("name", "language", "publication_date", "title")
    if missing := [name for name in required if not fields.get(name)]:
        faults.append(f"a news entry lacks {', '.join(missing)}")
    language = fields.get("language")
    if language and not languages.is_news_language(language):
        faults.append(f"the news language {quoted(language)} is not an ISO 639 code such as en")
    return [("news-fields", fault) for fault in faults] + _date_flaws(fields, "publication_date")


def alternates(links: list[tuple[str, str]]) -> list[Flaw]:
    """Check the languages of one entry's hreflang links, each a language and a URL."""
    if _are_valid_and_distinct(tuple(map(itemgetter(0), links))):
        return []
    faults = []
    by_language: dict[str, str] = {}
    for language, url in links:
        if fault := languages.hreflang_fault(language):
            faults.append(fault)
        first = by_language.setdefault(language.lower(), url)
        if first != url:
            faults.append(
                f"hreflang {quoted(language)} names two pages, {quoted(first)} and {quoted(url)}"
            )
    return [("invalid-value", fault) for fault in faults]


@lru_cache(maxsize=16)
def _are_valid_and_distinct(codes: tuple[str, ...]) -> bool:
    """Whether all codes are valid and differ. Cached, as most entries have the same ones."""
    distinct = len({code.lower() for code in codes}) == len(codes)
    return distinct and not any(map(languages.hreflang_fault, codes))


def _date_flaws(fields: dict[str, str], *names: str) -> list[Flaw]:
    return [
        ("invalid-date", f"{name} {quoted(fields[name])} {dates.why_not_w3c(fields[name])}")
        for name in names
        if fields.get(name) and not dates.w3c(fields[name])
    ]


BY_NAME = {"image": image, "video": video, "news": news}
