"""Classifies a response as a file, a page, a refusal or an outage, whatever its status claims."""

import json
import re
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from lxml import etree

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.formats import body, directives, outline, page, phrases, walls
from audit_spider.formats.phrases import Phrases


class Kind(StrEnum):
    FILE = "file"  # no page and no notice: its own reader decides whether it is the right file
    NOT_FOUND = "not_found"
    PAGE = "page"
    REFUSAL = "refusal"
    OUTAGE = "outage"
    OTHER = "other"  # such as "400 Bad Request", which says nothing of the file or the site


class Answer(NamedTuple):
    kind: Kind
    reason: str | None = None
    words: str = ""  # what the body says, when that decides


SUCCESS = (200, 203, 204)
ERROR_PAGE, MAINTENANCE, CATCH_ALL = "error_page", "maintenance", "catch_all"
UNNAMED_WALL = "wall_unnamed"

_NOTICES = (
    (phrases.SERVER_ERROR, Answer(Kind.OUTAGE, ERROR_PAGE)),
    (phrases.REFUSAL, Answer(Kind.REFUSAL, UNNAMED_WALL)),
    (phrases.MAINTENANCE, Answer(Kind.OUTAGE, MAINTENANCE)),
    (phrases.NOT_FOUND, Answer(Kind.NOT_FOUND, CATCH_ALL)),
    (phrases.OTHER_ERROR, Answer(Kind.OTHER, ERROR_PAGE)),
)

# A notice is short. These count characters of visible text.
_ONE_LINE = 100
_FEW_WORDS = 300
_SHORT = 700
_BRIEF = 1500
_WITH_MENUS = 6000
_FEW_LINKS = 4
_WITH_FONTS = 1 << 20  # bytes: a block page may carry its fonts and images before its words

_XML_FILE = re.compile(rb"<(?:\w+:)?(?:urlset|sitemapindex|rss|feed|RDF)[\s>]")
_TEXT_FILE = re.compile(
    rb"^[ \t]*(?:#|https?://|[-*] \[|(?:user-agent|sitemap)[ \t]*:)|jsonfeed\.org/",
    re.IGNORECASE | re.MULTILINE,
)
_TITLE_PARTS = re.compile(r" [-–—·•»›/]+ |\s*[|｜]\s*| :: |^[^:]{1,40}: ")
_STATUS = re.compile(
    r"(?:^(?:(?:http|error|status|code|fehler|erreur)[ :#-]*)+)?\(?\b([45]\d\d)\b\)?"
)
_APOLOGY = re.compile(
    r"^(?:(?:w?h?oops|sorry|uh.oh|http/[\d.]+)\W+|error\W+(?=access|forbidden|not))+"
)
_PUNCTUATION = " .,:!?…-–—()[]。！？"
_INCIDENT_ID = re.compile(r" \d[\d-]{7,}$")
_SETS_COOKIE = re.compile(r"document\.cookie\s*=(?!=)")
_RELOADS = re.compile(
    r"""location\.reload\(
    | location(?:\.href\s*= | \s*= | \.replace\( | \.assign\()
      \s*(?:(?:\w+\.)?location\b | ['"]{2})""",
    re.VERBOSE,
)
_BLOCK_ADDRESS = re.compile(r"block|denied|forbid|restrict|filter|policy|warning", re.IGNORECASE)

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_NOT_SHOWN = ("script", "style", "template", "svg", "title", "head")
_CAPTCHA = re.compile(r"g-recaptcha|h-captcha|cf-turnstile|smart-captcha|frc-captcha")
_JSON_ERROR = re.compile(r'"errors?"\s*:\s*(?:true|"\w|\{\s*"|\[\s*[{"])')
_FRAMES = "//iframe[not(ancestor::noscript)]/@src | //frame/@src"
_FIELDS = "//textarea | //input[@type='email' or @type='password' or @type='search']"


@dataclass
class _Summary:
    """The visible start of a response, in lower case with plain apostrophes and single spaces."""

    title: str = ""
    heading: str = ""  # the first
    text: str = ""
    links: int = 0
    frames: list[str] = field(default_factory=list)  # where each frame leads
    script: str = ""  # all that is inline
    loads_scripts: bool = False
    only_asks_captcha: bool = False
    is_error_object: bool = False

    @cached_property
    def headlines(self) -> list[str]:
        return [self.title, *_TITLE_PARTS.split(self.title), self.heading]


def classify(response: Response, head: bytes, wanted_page: bool = False) -> Answer:
    """Classify a response by its `head`. A page may be *about* an error, so needs more proof."""
    status = response.status
    is_wanted_page = wanted_page and status in SUCCESS and page.is_html(head)
    # Parsing the page needs its outline too, so here it costs nothing more.
    shown = outline.of(response) if is_wanted_page else None
    start = shown.start if shown else ""
    least_text = len(start) - start.count(" ")
    if vendor := walls.detect(response, head, least_text):
        return Answer(Kind.REFUSAL, f"wall_{vendor}")
    by_status = f"http_{status}"
    if status in (401, 403, 429):
        return Answer(Kind.REFUSAL, by_status)
    if shown and _is_too_full_for_a_notice(start, shown):
        return Answer(Kind.PAGE, CATCH_ALL)

    said = _read_body(response, head, wanted_page and status in SUCCESS)
    if status in SUCCESS or said.kind is Kind.REFUSAL:
        return said
    if status in (404, 410):
        return Answer(Kind.NOT_FOUND, by_status)
    if status < 500:
        return Answer(Kind.OTHER, by_status)
    if said.reason == MAINTENANCE and status in (500, 502):
        return said
    return Answer(Kind.OUTAGE, by_status)


def _is_too_full_for_a_notice(text: str, shown: outline.Outline) -> bool:
    """Whether a page has more text, or text and links, than any notice or wall in its place."""
    return len(text) > _BRIEF or (len(text) > _SHORT and sum(map(bool, shown.hrefs)) > _FEW_LINKS)


def _read_body(response: Response, head: bytes, wanted_page: bool) -> Answer:
    start = body.to_text(head[:2048]).lstrip()
    is_markup, is_page = start.startswith("<"), page.is_html(head)
    if not is_page and _XML_FILE.search(head, 0, 4096):
        return Answer(Kind.FILE)
    if not is_markup and (len(head) > _BRIEF or _TEXT_FILE.search(head)):
        return Answer(Kind.FILE)

    if is_page and not wanted_page and len(head) >= body.CHUNK:
        head = body.Content(response, _WITH_FONTS).read()
    text = body.html_text(response.header("content-type"), head)
    if not wanted_page and directives.has_rules(text):
        return Answer(Kind.FILE)
    if is_markup:
        seen = _summarise_markup(text)
    else:
        seen = _summarise_json(text) if start.startswith(("{", "[")) else _summarise_text(text)

    ordinary = Answer(Kind.PAGE, CATCH_ALL) if is_page else Answer(Kind.FILE)
    if response.status in (404, 410) and phrases.NOT_FOUND.sentence.search(seen.text):
        return ordinary  # "not found, or you have no permission"
    whole = len(head) not in (body.CHUNK, _WITH_FONTS) and not response.truncated
    if wanted_page and not whole:
        return ordinary  # what we have seen of it says nothing of its length
    notice = _notice_on_page(seen) if wanted_page and is_page else _notice_for_file(seen)
    if notice is None and not is_markup and not wanted_page:
        notice = _short_error(seen)
    return notice or (_wall_by_behaviour(seen, wanted_page) if whole else None) or ordinary


def _notice_for_file(seen: _Summary) -> Answer | None:
    """Find an error notice served in place of a file. It may have the site's full layout."""
    if len(seen.text) > _WITH_MENUS:
        return None
    clear = seen.headlines if len(seen.text) <= _BRIEF else [seen.title, seen.heading]
    if notice := _by_headline(clear):
        return notice
    is_bare = len(seen.text) <= _BRIEF and seen.links <= _FEW_LINKS
    return (
        _by_sentence(seen.text, seen.headlines, is_bare)
        or _by_sentence(f"{seen.title} | {seen.heading}", seen.headlines, is_bare=True)
        or _by_hint_alone(seen)
        or (_by_hint(seen.title) if is_bare and len(seen.text) <= _FEW_WORDS else None)
    )


def _short_error(seen: _Summary) -> Answer | None:
    """Find a refusal or an error in one line of text or a JSON object, by single words."""
    line = seen.text if len(seen.text) <= _ONE_LINE else ""
    if phrases.WORD_OF_REFUSAL.search(line):
        return Answer(Kind.REFUSAL, UNNAMED_WALL, line)
    if seen.is_error_object or phrases.WORD_OF_FAILURE.search(line):
        return Answer(Kind.OTHER, ERROR_PAGE, line)
    return None


def _notice_on_page(seen: _Summary) -> Answer | None:
    if len(seen.text) > _BRIEF:
        return None
    is_bare = len(seen.text) <= _FEW_WORDS and not seen.links
    # "Access denied | API errors" is a manual's page, and repeats those words as its heading.
    is_titled_article = bool(seen.heading) and seen.heading in seen.title
    if len(seen.text) <= _SHORT:
        clear = [seen.title] if is_titled_article else [seen.title, seen.heading]
        if notice := _by_headline(clear):
            return notice
        notice = _by_headline(seen.headlines)
        if notice and notice.reason == MAINTENANCE and is_bare:
            return notice
    if seen.links > _FEW_LINKS:
        return None
    notice = _by_sentence(seen.text, seen.headlines, is_bare and not is_titled_article)
    return notice or _by_hint_alone(seen)


def _by_headline(headlines: list[str]) -> Answer | None:
    for headline in filter(None, headlines):
        code, words = _code_and_words(headline)
        # A status may come with vague words, such as "An error occurred".
        says_no_more = not words or phrases.SERVER_ERROR.hint.fullmatch(words)
        for known, answer in _NOTICES:
            quotes_status = code in known.codes and (says_no_more or known.hint.fullmatch(words))
            if quotes_status or known.headline.fullmatch(words):
                return answer._replace(words=headline[:100])
    return None


def _by_sentence(text: str, headlines: list[str], is_bare: bool) -> Answer | None:
    """Find a notice by a known sentence, under a fitting headline or with little other text."""
    for known, answer in _NOTICES:
        fitting = is_bare or any(_fits(known, headline) for headline in headlines)
        if fitting and (sentence := known.sentence.search(text)):
            return answer._replace(words=sentence[0][:100])
    return None


def _by_hint_alone(seen: _Summary) -> Answer | None:
    """Find a notice in a body that says "Forbidden", or the like, and nothing else."""
    if seen.loads_scripts:
        return None
    return _by_hint(_INCIDENT_ID.sub("", seen.text or seen.title))


def _by_hint(headline: str) -> Answer | None:
    words = headline.strip(_PUNCTUATION)
    for known, answer in _NOTICES:
        if known.hint.fullmatch(words):
            return answer._replace(words=words)
    return _by_headline([words])


def _fits(known: Phrases, headline: str) -> bool:
    _, words = _code_and_words(headline)
    return bool(known.hint.fullmatch(words) or known.headline.fullmatch(words))


def _code_and_words(headline: str) -> tuple[str | None, str]:
    """Split a headline such as "Error 403: Forbidden!" into its status and its words."""
    headline = _APOLOGY.sub("", headline[:200])
    code = _STATUS.search(headline)
    rest = headline.replace(code[0], " ", 1) if code else headline
    return code[1] if code else None, " ".join(rest.strip(_PUNCTUATION).split())


def _wall_by_behaviour(seen: _Summary, wanted_page: bool) -> Answer | None:
    """Detect a challenge or a block page by its CAPTCHA, script or frame."""
    if len(seen.text) > _SHORT or seen.links > _FEW_LINKS:
        return None
    if seen.only_asks_captcha:
        return Answer(Kind.REFUSAL, UNNAMED_WALL, "a CAPTCHA")
    is_blank = len(seen.text) <= _FEW_WORDS or seen.text == " ".join(seen.script.lower().split())
    if is_blank and _SETS_COOKIE.search(seen.script) and _RELOADS.search(seen.script):
        return Answer(Kind.REFUSAL, UNNAMED_WALL, "a script that sets a cookie and reloads")
    if len(seen.frames) == 1 and not seen.text and not seen.loads_scripts:
        host = urls.host_of(seen.frames[0])
        suspect = (host and urls.is_address(host)) or _BLOCK_ADDRESS.search(seen.frames[0])
        # A domain that is forwarded in a frame has a title, and so has an embedded player.
        if suspect or not (seen.title or wanted_page):
            return Answer(Kind.REFUSAL, UNNAMED_WALL, "nothing but a frame")
    return None


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("\0", " ").split())


def _summarise_markup(markup: str) -> _Summary:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    root: Any = etree.fromstring(markup.encode(errors="replace"), parser)
    if root is None:
        return _Summary()
    scripts = list(root.iter("script"))
    seen = _Summary(
        title=_plain(root.xpath("string(//title[not(ancestor::svg)])")),
        frames=[str(src) for src in root.xpath(_FRAMES)],
        script=" ".join(script.text or "" for script in scripts),
        loads_scripts=any(script.get("src") for script in scripts),
        only_asks_captcha=bool(_CAPTCHA.search(markup)) and _has_captcha_alone(root),
    )
    etree.strip_elements(root, *_NOT_SHOWN, with_tail=False)
    # An object store answers <Error><Code>AccessDenied</Code></Error>.
    code = _CAMEL_CASE.sub(" ", root.xpath("string(//error/code)"))
    heading = next(root.iter("h1", "h2", "h3"), None)
    seen.heading = _plain(code if heading is None else " ".join(heading.itertext()))
    seen.text = _plain(" ".join(root.itertext()))
    seen.links = sum(1 for link in root.iter("a") if link.get("href"))
    return seen


def _has_captcha_alone(root: Any) -> bool:
    widget = _CAPTCHA.search(" ".join(root.xpath("//div/@class")))
    return bool(widget) and not root.xpath(_FIELDS)


def _summarise_text(text: str) -> _Summary:
    """Summarise plain text. Its first line stands for a title."""
    return _Summary(title=_plain(text.strip().partition("\n")[0]), text=_plain(text), script=text)


def _summarise_json(text: str) -> _Summary:
    """Summarise JSON. The values of an error object stand for the parts of a title."""
    values: list[str] = []

    def note(members: dict[str, object]) -> None:
        for name, value in members.items():
            if re.search("err|status|code|message|msg|title|detail|reason", name, re.IGNORECASE):
                values.extend([str(value)] if isinstance(value, str | int) else [])

    try:
        json.loads(text, object_hook=note)
    except (ValueError, RecursionError):
        return _summarise_text(text)
    words = _plain(_CAMEL_CASE.sub(" ", " | ".join(values)))
    return _Summary(title=words, text=words, is_error_object=bool(_JSON_ERROR.search(text)))
