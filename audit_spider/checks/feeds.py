"""The form of feeds and of llms.txt. Having neither is not a problem."""

from collections.abc import Iterator
from functools import partial

from audit_spider.checks import coverage
from audit_spider.checks.registry import (
    ERROR,
    FEED_SPECS,
    INFO,
    LLMS_TXT,
    WARNING,
    Area,
    Hit,
    one_hit,
)
from audit_spider.core.model import Profile
from audit_spider.site.view import Site

feeds = Area(Profile.FULL, FEED_SPECS, coverage.source_file("feed"))
llms = Area(Profile.FULL, LLMS_TXT, coverage.source_file("llms"))


@feeds.check("feed.unreachable", WARNING, fix="Restore the feed, or remove the link to it.")
def unreachable(site: Site) -> Iterator[Hit]:
    """The home page announces a feed that is not there.

    Feed readers and crawlers follow that link.
    """
    for found in site.feeds:
        if found.fetch.parent and not found.document and site.inventory.is_own(found.fetch.url):
            message = f"{found.why}; it is announced on {found.fetch.parent}"
            yield Hit(
                found.fetch.url, message, document=found.fetch.parent, unknown=not found.broken
            )


@feeds.check(
    "feed.content-type",
    INFO,
    fix="Serve it as application/atom+xml, application/rss+xml or application/feed+json.",
)
def feed_content_type(site: Site) -> Iterator[Hit]:
    """A feed is served as neither XML nor JSON.

    Most readers cope, but strict ones refuse it.
    """
    for found in site.feeds:
        kind = site.served_type(found)
        if kind and "xml" not in kind and "json" not in kind:
            yield Hit(found.url, f"its Content-Type is {kind[:80]}")


@llms.check("llms.content-type", INFO, fix="Serve it as text/plain or text/markdown, in UTF-8.")
def llms_content_type(site: Site) -> Iterator[Hit]:
    """llms.txt is not served as text or Markdown.

    A client may download it or parse it as HTML instead of reading it.
    """
    for found in site.llms:
        kind = found.fetch.response.media_type if found.document and found.fetch.response else ""
        if kind not in ("", "text/plain", "text/markdown", "text/x-markdown"):
            yield Hit(found.url, f"its Content-Type is {kind[:80]}")


def _problems(source: str, code: str, site: Site) -> Iterator[Hit]:
    for kind, url, document in site.link_lists():
        if kind == source and site.inventory.is_own(url):
            yield from one_hit(url, [p for p in document.problems if p.code == code])


for _id, _severity, _fix, _doc in (
    (
        "feed.malformed",
        ERROR,
        "Correct the syntax at that place.",
        "A feed is not well-formed.\nMany readers drop the whole feed.",
    ),
    (
        "feed.relative-url",
        WARNING,
        "Build the site with its full base URL.",
        "A feed's links are relative.\nA feed is read away from the site, where they lead nowhere.",
    ),
    (
        "feed.duplicate-id",
        WARNING,
        "Give each entry an id of its own that never changes.",
        "Two entries of a feed share an id.\nReaders show only one of them.",
    ),
    (
        "feed.missing-part",
        WARNING,
        "Add the parts that the message names.",
        "A feed or an entry lacks a required part.\nEach of the three formats requires a few.",
    ),
    (
        "feed.invalid-date",
        WARNING,
        "Write RFC 3339 dates in Atom and JSON Feed, and RFC 822 dates in RSS, with a zone.",
        "A feed has a date that cannot be read.\nReaders then cannot order its entries.",
    ),
    (
        "feed.future-date",
        WARNING,
        "Date each entry when it is published.",
        "A feed has a date in the future.\nReaders hide such an entry, or pin it to the top.",
    ),
    (
        "feed.stale-updated",
        WARNING,
        "Set the feed's updated to that of its latest entry.",
        "A feed's updated is older than one of its entries.\nReaders may skip it as unchanged.",
    ),
    (
        "llms.missing-title",
        WARNING,
        "Start the file with: # The site's name",
        "llms.txt has no title.\nA first-level heading is its only required part.",
    ),
    (
        "llms.invalid-url",
        WARNING,
        "Correct the link.",
        "A link in llms.txt is not a usable URL.\nRelative links are allowed; this one is neither.",
    ),
):
    _source, _, _code = _id.partition(".")
    (feeds if _source == "feed" else llms).check(_id, _severity, fix=_fix, doc=_doc)(
        partial(_problems, _source, _code)
    )
