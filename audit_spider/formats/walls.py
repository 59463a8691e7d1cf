"""Detects the bot walls of known vendors: refusals and challenges, under any status."""

import html
import re
from typing import NamedTuple

from audit_spider.core.model import Response

_REFUSALS = frozenset({401, 403, 405, 429, 503})
_LITTLE_TEXT = 1500
_INVISIBLE = re.compile(r"<(script|style|svg)\b.*?(?:</\1>|\Z)|<[^<>]*>", re.DOTALL)
_PUNCTUATION = re.compile(r"&#(?:3[2-9]|4\d|58|x27);")

_HEADERS = (
    ("cloudflare", "cf-mitigated", "challenge"),
    ("aws_waf", "x-amzn-waf-action", "challenge|captcha"),
    ("vercel", "x-vercel-mitigated", "challenge|deny"),
    ("vercel", "x-vercel-challenge-token", ".+"),
    ("siteground", "sg-captcha", "challenge"),
    ("sucuri", "x-sucuri-block", ".+"),
    ("datadome", "x-dd-b", ".+"),
)
HEADER_NAMES = frozenset(name for _, name, _ in _HEADERS) | {"content-type", "content-encoding"}
"""Every response header that tells what kind of answer it is."""


class _Page(NamedTuple):
    vendor: str
    markers: tuple[str, ...]  # patterns, all needed, in the lower-cased page
    statuses: frozenset[int] | None = _REFUSALS  # None: any
    most_text: int = _LITTLE_TEXT  # under another status: an article about a wall is longer


_PAGES = (
    _Page("cloudflare", (r"<script[^<]*_cf_chl_opt", r"<title>just a moment"), None),
    _Page("cloudflare", (r"_cf_chl_opt|<title>just a moment\.\.\.",)),
    _Page("cloudflare", (r"attention required! \| cloudflare|\Aerror code: 10\d\d",)),
    _Page("aws_waf", (r"awswaf\.com|awswafintegration",), _REFUSALS | {202}),
    _Page("aws_waf", (r"request blocked", r"cloudfront")),
    _Page("akamai", (r"<title>access denied", r"reference.#|errors\.edgesuite\.net")),
    _Page(
        "akamai", (r"id=.sec-if-cpt-container|src=.[^\s<>]{0,99}/_sec/cp_challenge/",), None, 300
    ),
    _Page("datadome", (r"captcha-delivery\.com|please enable js and disable any ad blocker",)),
    _Page("imperva", (r"incapsula incident id",), None, 300),
    _Page("imperva", (r"src=./_incapsula_resource", r"\A(?!.*<(?:title|div|a)\b)"), None, 0),
    _Page("vercel", (r"<title>vercel security checkpoint",), None),
    _Page("anubis", (r"<script[^<>]*id=.anubis_challenge",), None, 4000),
    _Page(
        "anubis",
        (r"/\.within\.website/x/", r"<title>(?:making sure you.re not a bot|oh noes)!"),
        None,
        4000,
    ),
    _Page("siteground", (r"<meta[^<>]*/\.well-known/sgcaptcha/",), None, 300),
    _Page("sucuri", (r"<title>[^<]*sucuri website firewall", r"access denied")),
    _Page("sucuri", (r"<script[^<]*sucuri_cloudproxy_js", r"you are being redirected"), None, 300),
    _Page("perimeterx", (r"px-captcha", r"access to this page has been denied"), None, 600),
    _Page("perimeterx", (r"px-captcha|access to this page has been denied",)),
    _Page("imunify360", (r"<title>one moment, please", r"wsidchk|is being verified"), None, 300),
    _Page("f5", (r"the requested url was rejected\. please consult with your",), None, 300),
    _Page("f5", (r"<script[^<]*window\[.bobcmn.\]", r"/tspd/|support id"), None, 300),
    _Page("akamai", (r"bm-verify", r"triggerinterstitialchallenge|http-equiv=.refresh"), None, 300),
    _Page("testcookie", (r"slowaes\.decrypt\(", r"<script"), None, 300),
    _Page("alibaba", (r"alicdn\.com/sd/punish/",), None, 300),
    _Page("queue_it", (r"<meta[^<>]*id=.queue-it_log",), None),
    _Page("cloudflare", (r"<title>waiting room powered by cloudflare",), None),
)


def detect(response: Response, head: bytes, least_text: int = 0) -> str | None:
    """Name the vendor of a bot wall. A vendor's cookie or script on an ordinary page is none.

    A caller that knows the page to show `least_text` characters, spaces aside, saves most work.
    """
    names = {name for name, _ in response.headers}
    for vendor, name, pattern in _HEADERS:
        if name in names and re.fullmatch(pattern, response.header(name).lower()):
            return vendor
    refused = response.status in _REFUSALS
    start = head[:512].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not refused and (not start.startswith(b"<") or re.search(rb"<(urlset|rss|feed)\b", start)):
        return None
    possible = [
        wall
        for wall in _PAGES
        if (wall.statuses is None or response.status in wall.statuses)
        and (refused or least_text <= wall.most_text)
    ]
    if not possible:
        return None
    # Only punctuation is unescaped: markup that a page quotes must stay quoted.
    page = _PUNCTUATION.sub(lambda m: html.unescape(m[0]), head.decode("latin-1")).lower()
    for wall in possible:
        marked = all(re.search(marker, page, re.DOTALL) for marker in wall.markers)
        if marked and (refused or _visible_length(page) <= wall.most_text):
            return wall.vendor
    return None


def _visible_length(page: str) -> int:
    return len("".join(_INVISIBLE.sub("", page).split()))
