"""The image, video, news and hreflang extensions of a sitemap entry."""

import re
from collections.abc import Iterator

from audit_spider.core import urls
from audit_spider.formats import dates
from audit_spider.formats.problems import quoted
from audit_spider.formats.xmlstream import Element

Flaw = tuple[str, str]  # problem code, message

_LANGUAGE = re.compile(r"x-default|[a-z]{2,3}(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?", re.IGNORECASE)


def _fields(element: Element) -> dict[str, str]:
    return {str(child.tag).rpartition("}")[2]: (child.text or "").strip() for child in element}


def image(element: Element) -> Iterator[Flaw]:
    for child in element:
        if str(child.tag).endswith("}loc") and (text := (child.text or "").strip()):
            if not text.startswith(("https://", "http://")) and not urls.parse(text):
                yield "image-fields", f"image:loc {quoted(text)} is not a full URL"
            return
    yield "image-fields", "an image has no image:loc"


def video(element: Element) -> Iterator[Flaw]:
    fields = _fields(element)
    missing = [name for name in ("thumbnail_loc", "title", "description") if not fields.get(name)]
    if not fields.get("content_loc") and not fields.get("player_loc"):
        missing.append("content_loc or player_loc")
    if missing:
        yield "video-fields", f"a video lacks {', '.join(missing)}"
    duration = fields.get("duration")
    if duration and not (re.fullmatch(r"[0-9]{1,9}", duration) and int(duration) <= 28_800):
        yield "video-fields", f"duration {quoted(duration)} is not in seconds, up to 28,800"
    yield from _dates(fields, "publication_date", "expiration_date")


def news(element: Element) -> Iterator[Flaw]:
    fields = _fields(element)
    if (publication := element.find("{*}publication")) is not None:
        fields |= _fields(publication)
    required = ("name", "language", "publication_date", "title")
    if missing := [name for name in required if not fields.get(name)]:
        yield "news-fields", f"a news entry lacks {', '.join(missing)}"
    yield from _dates(fields, "publication_date")


def alternate(language: str, href: str) -> Iterator[Flaw]:
    if not _LANGUAGE.fullmatch(language):
        yield "invalid-value", f"hreflang {quoted(language)} is not a language code such as en-GB"
    if not urls.parse(href):
        yield "invalid-value", f"the hreflang link {quoted(href)} is not a full URL"


def _dates(fields: dict[str, str], *names: str) -> Iterator[Flaw]:
    for name in names:
        if (text := fields.get(name)) and not dates.w3c(text):
            yield "invalid-date", f"{name} {quoted(text)} {dates.why_not_w3c(text)}"


BY_NAME = {"image": image, "video": video, "news": news}
