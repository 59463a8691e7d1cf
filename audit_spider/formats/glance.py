"""What a person sees at a glance in the start of a response: its headlines and its words."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from lxml import etree

_CAMEL_CASE = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
_NOT_SHOWN = ("script", "style", "template", "svg", "title", "head")
_CAPTCHA = re.compile(r"g-recaptcha|h-captcha|cf-turnstile|smart-captcha|frc-captcha")
_JSON_ERROR = re.compile(r'"errors?"\s*:\s*(?:true|"\w|\{\s*"|\[\s*[{"])')
_FRAMES = "//iframe[not(ancestor::noscript)]/@src | //frame/@src"
_FIELDS = "//textarea | //input[@type='email' or @type='password' or @type='search']"


@dataclass
class Glance:
    """Its texts are in lower case, with plain apostrophes and single spaces."""

    title: str = ""
    heading: str = ""  # the first
    text: str = ""
    links: int = 0
    frames: list[str] = field(default_factory=list)  # where each frame leads
    script: str = ""  # all that is inline
    loads_scripts: bool = False
    only_asks_captcha: bool = False
    is_error_object: bool = False


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").replace("\0", " ").split())


def at_markup(markup: str) -> Glance:
    parser = etree.HTMLParser(encoding="utf-8", no_network=True, remove_comments=True)
    root: Any = etree.fromstring(markup.encode(errors="replace"), parser)
    if root is None:
        return Glance()
    scripts = list(root.iter("script"))
    seen = Glance(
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


def at_text(text: str) -> Glance:
    """The first line stands for a title."""
    return Glance(title=_plain(text.strip().partition("\n")[0]), text=_plain(text), script=text)


def at_json(text: str) -> Glance:
    """The values of an error object stand for the parts of a title."""
    values: list[str] = []

    def note(members: dict[str, object]) -> None:
        for name, value in members.items():
            if re.search("err|status|code|message|msg|title|detail|reason", name, re.IGNORECASE):
                values.extend([str(value)] if isinstance(value, str | int) else [])

    try:
        json.loads(text, object_hook=note)
    except (ValueError, RecursionError):
        return at_text(text)
    words = _plain(_CAMEL_CASE.sub(" ", " | ".join(values)))
    return Glance(title=words, text=words, is_error_object=bool(_JSON_ERROR.search(text)))
