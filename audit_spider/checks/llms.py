"""The form of llms.txt. Having none is not a problem."""

from collections.abc import Iterator

from audit_spider.checks import examined, problems
from audit_spider.checks.registry import INFO, LLMS_TXT, WARNING, Area, Hit
from audit_spider.core.scope import Profile
from audit_spider.site.view import Site

area = Area(Profile.FULL, f"{LLMS_TXT}#format", examined.source_file("llms"))


@area.check(
    "llms.content-type",
    INFO,
    title="llms.txt is not served as text or Markdown",
    why="An AI assistant may download the file or read it as a web page, and miss its links.",
    fix="Serve it as text/plain or text/markdown, in UTF-8.",
)
def content_type(site: Site) -> Iterator[Hit]:
    """The Content-Type header decides. A built folder has no headers, so it is not checked."""
    for found in site.llms:
        kind = site.served_type(found)
        if kind not in ("", "text/plain", "text/markdown", "text/x-markdown"):
            yield Hit(found.url, f"its Content-Type is {kind[:80]}")


@area.check(
    "llms.missing-title",
    WARNING,
    title="llms.txt has no title",
    why="The title is the only part that the format requires. Tools that read llms.txt may reject "
    "a file without one.",
    fix="Begin the file with a line that has # and the name of the site.",
)
def missing_title(site: Site) -> Iterator[Hit]:
    """The file was read whole, and has no first-level Markdown heading."""
    return problems.in_link_lists(site, site.llms, "missing-title")


@area.check(
    "llms.invalid-url",
    WARNING,
    title="A link in llms.txt is not a usable address",
    why="An AI assistant cannot follow the link, so it answers without that page.",
    fix="Correct the link.",
)
def invalid_url(site: Site) -> Iterator[Hit]:
    """The link is empty, or is neither a valid http(s) URL nor a relative one."""
    return problems.in_link_lists(site, site.llms, "invalid-url")
