"""Fetching one document, to see whether a reader would get it."""

from lxml import etree

from audit_spider.collect.visit import Visit
from audit_spider.core import urls
from audit_spider.core.model import Purpose, Step
from audit_spider.formats import answers, body
from audit_spider.formats.answers import Kind
from audit_spider.formats.page import Page
from audit_spider.site.artifacts import Artifact
from audit_spider.site.hosts import Host
from audit_spider.tools.find.catalogue import Document
from audit_spider.tools.find.result import Liveness
from audit_spider.tools.published.paths import is_home

_HEADLINES = ("//meta[@property='og:title']/@content", "//h1")
_ARCHIVES = frozenset({"wayback", "commoncrawl"})


async def fetch(visit: Visit, document: Document) -> Artifact[Page]:
    url = document.url
    if document.sources <= _ARCHIVES and (url.scheme, url.port) == ("http", 80):
        # Archives keep addresses from before HTTPS, and port 80 may have been closed since.
        robots = await visit.robots(url._replace(scheme="https", port=443).origin, (Step.HTTP,))
        url = urls.split(Host(visit.artifacts, robots).origin + url.target)
    fetched = await visit.get(Purpose.PAGE, str(url))
    return await visit.compute(lambda: visit.artifacts.as_page(fetched))


def headlines(found: Artifact[Page]) -> list[str]:
    """What an HTML page calls itself beside its title: its og:title and its first heading."""
    response = found.fetch.response
    if not (response and found.document and found.document.html):
        return []
    text = body.html_text(response.header("content-type"), body.head_of(response))
    root = etree.HTML(text.encode(errors="replace"), etree.HTMLParser(encoding="utf-8"))
    if root is None:
        return []
    texts = (str(root.xpath(f"normalize-space({path})")) for path in _HEADLINES)
    return [text[:300] for text in texts if text]


def liveness(visit: Visit, found: Artifact[Page]) -> tuple[Liveness, str | None]:
    page, response = found.document, found.fetch.response
    if page is None or response is None:
        return Liveness.BROKEN if found.broken else Liveness.UNDETERMINED, found.why
    if is_home(urls.split(found.fetch.url)):
        return Liveness.LIVE, None
    end = urls.split(found.url)
    if is_home(end):
        return Liveness.BROKEN, f"it redirects to the home page {found.url}"
    if found.moved and page.asks_password:
        return Liveness.UNDETERMINED, f"it redirects to a login form at {found.url}"
    if answers.classify(response, body.head_of(response), wanted_page=True).kind is Kind.NOT_FOUND:
        return Liveness.BROKEN, "it answers 200 with a page that says not found"
    home = visit.artifacts.page(f"{end.origin}/", Purpose.HOME)
    if page.html and home and home.document and page.resembles(home.document):
        return Liveness.UNDETERMINED, "it answers with the same page as the home page"
    return Liveness.LIVE, None
