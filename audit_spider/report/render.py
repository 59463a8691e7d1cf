"""A report as one HTML or Markdown file, in which fetched text stays text."""

import base64
import hashlib
import re
from collections.abc import Callable
from importlib import resources

import jinja2
from markupsafe import Markup

from audit_spider.analysis.findings import LEVELS
from audit_spider.analysis.rates import Rate
from audit_spider.report import drawing, method
from audit_spider.report.content import Report
from audit_spider.report.text import counted, visible

MOST_SITES = 2000
MOST_BYTES = 6_000_000  # for the sites' entries; all else is bounded and far smaller
_LONGEST_TEXT = 800
_MEASURES = {
    "has_robots": "Has robots.txt",
    "declares_sitemap": "Declares a sitemap",
    "cross_host": "Points to another host",
}
# Names and URLs become code, where no renderer makes links of them. The rest is escaped.
_MARKDOWN = re.compile(
    r"(?P<code>https?://[\w./:?=&%#~+@,;-]*[\w/]|(?<![\w@.-])/?(?:[\w@-]+\.)+[a-z][\w-]+)"
    r"|[\\*_\[\]#<>&`|~$@{}]"
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def _text(value: object) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    text = str(value)
    return visible(text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}… (cut)")


def _escape_markdown(match: re.Match[str]) -> str:
    found = match[0]
    if match["code"]:
        return f"`{found}`"
    return f"\\{found}" if found in "\\*_[]#" else _ENTITIES.get(found, f"&#{ord(found)};")


def _for_html(value: object) -> str:
    return value if isinstance(value, Markup) else _text(value)


def _for_markdown(value: object) -> str:
    return value if isinstance(value, Markup) else _MARKDOWN.sub(_escape_markdown, _text(value))


def percent(share: float | None, of: int = 0) -> str:
    """A decimal where the denominator can bear one. Some is never 0%, and most is never 100%."""
    if share is None:
        return "–"
    text = f"{share:.{int(of >= 200)}%}"
    if 0 < share < 1 and float(text[:-1]) in (0, 100):
        step = 0.1 if of >= 200 else 1
        return f"<{step}%" if share < 0.5 else f">{100 - step}%"
    return text


def _interval(rate: Rate) -> str:
    """Rounding never closes it to a point at 0% or 100%."""
    places = int(rate.of >= 200)
    low, high = (100 * end for end in rate.interval)
    low, high = min(low, 100 - 10**-places), max(high, 10**-places)
    return f"{low:.{places}f}–{high:.{places}f}%" if rate.of else "–"


def _environment(finalize: Callable[[object], str], autoescape: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("audit_spider.report"),
        autoescape=autoescape,
        finalize=finalize,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals |= {"LEVELS": LEVELS, "MEASURES": _MEASURES, "drawing": drawing}
    environment.filters |= {
        "counted": counted,
        "percent": percent,
        "share": lambda rate: percent(rate.share, rate.of),
        "interval": _interval,
        "moment": method.moment,
        "words": lambda name: str(name).replace("http_", "HTTP ").replace("_", " "),
        "span": lambda share: f"{100 * share:.2f}%",
    }
    return environment


def _entries(template: jinja2.Template, report: Report) -> list[Markup]:
    texts: list[Markup] = []
    size = 0
    for entry in report.entries():
        text = template.render(entry=entry, report=report)
        size += len(text.encode())
        if texts and (size > MOST_BYTES or len(texts) == MOST_SITES):
            break
        texts.append(Markup(text))
    return texts


def _asset(name: str) -> tuple[Markup, str]:
    """Its text, and the hash by which the page's policy allows it and nothing else."""
    text = (resources.files("audit_spider.report") / "templates" / name).read_text("utf-8")
    return Markup(text), base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def html(report: Report) -> str:
    environment = _environment(_for_html, autoescape=True)
    (style, style_hash), (script, script_hash) = _asset("report.css"), _asset("report.js")
    policy = (
        f"default-src 'none'; style-src 'sha256-{style_hash}'; script-src 'sha256-{script_hash}'; "
        "img-src data:; base-uri 'none'; form-action 'none'"
    )
    entries = _entries(environment.get_template("site.html"), report)
    return environment.get_template("report.html").render(
        report=report, entries=entries, style=style, script=script, policy=Markup(policy)
    )


def markdown(report: Report) -> str:
    environment = _environment(_for_markdown, autoescape=False)
    entries = _entries(environment.get_template("site.md"), report)
    return environment.get_template("report.md").render(report=report, entries=entries)
