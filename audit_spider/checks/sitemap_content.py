"""What is written inside a sitemap."""

import dataclasses
from collections.abc import Iterator
from functools import partial

from audit_spider.checks import coverage
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE,
    GOOGLE_SITEMAPS,
    INFO,
    SITEMAPS_ORG,
    WARNING,
    Area,
    Hit,
    one_hit,
)
from audit_spider.core import urls
from audit_spider.core.model import Profile
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, SITEMAPS_ORG, coverage.sitemap_content)


@area.check(
    "sitemap.lastmod-regenerated",
    INFO,
    fix="Take lastmod from each page's own last change, or leave it out.",
    citation=GOOGLE_SITEMAPS,
)
def lastmod_regenerated(site: Site) -> Iterator[Hit]:
    """Most entries share one lastmod day.

    More than half of ten or more entries do, so it is probably the day of the build. Search engines
    stop trusting such dates.
    """
    for host, found, document in site.sitemap_documents:
        total = len(document.entries)
        recent_only = document.articles == total  # a news sitemap holds two days
        if document.kind == "urlset" and document.complete and total >= 10 and document.days:
            day, count = document.days.most_common(1)[0]
            if count * 2 > total and not recent_only:
                yield Hit(found.url, f"{count:,} of {total:,} entries are dated {day}", host=host)


@area.check("sitemap.private-url", ERROR, fix="Build the site with its public base URL.")
def private_url(site: Site) -> Iterator[Hit]:
    """A sitemap lists pages on localhost or a private address.

    A development setting went live. No crawler can fetch those pages.
    """
    for host, found, document in site.sitemap_documents:
        local = [f"{name} ({n:,})" for name, n in document.hosts.items() if urls.is_local(name)]
        if local and not urls.is_local(found.host):
            yield Hit(found.url, f"it lists URLs of {', '.join(local[:5])}", host=host)


def _problems(code: str, site: Site) -> Iterator[Hit]:
    """A problem of one entry is a finding on its URL; the others are one finding on the file."""
    for host, found, document in site.sitemap_documents:
        of_the_file = []
        for problem in document.problems if code in document.codes else ():
            if problem.code == code and problem.url:
                subject = problem.url[:4096]
                yield Hit(subject, str(problem), document=found.url, line=problem.line, host=host)
            elif problem.code == code:
                of_the_file.append(problem)
        for hit in one_hit(found.url, of_the_file, host):
            quiet_days = code == "empty" and "news" in urls.split(found.url).target
            yield dataclasses.replace(hit, severity=INFO, fix=_NO_NEWS) if quiet_days else hit


_NO_NEWS = "None, if it is a news sitemap and nothing was published for two days."
_SPLIT = "Split it into several files under a sitemap index."
_CITATIONS = {
    "image-fields": f"{GOOGLE}/sitemaps/image-sitemaps",
    "video-fields": f"{GOOGLE}/sitemaps/video-sitemaps",
    "news-fields": f"{GOOGLE}/sitemaps/news-sitemap",
}
for _code, _severity, _fix, _doc in (
    (
        "malformed",
        ERROR,
        "Correct the XML at that line: write & as &amp;, and put nothing before <?xml.",
        "A sitemap is not well-formed XML.\nWe salvage its entries; a search engine may drop them.",
    ),
    (
        "compression",
        ERROR,
        "Compress it again, and keep plug-ins from appending to it.",
        "A sitemap's compressed data is damaged.\nIt is cut off, corrupt, or followed by text.",
    ),
    (
        "encoding",
        WARNING,
        "Save it as UTF-8.",
        "A sitemap is not UTF-8.\nThe protocol requires it.",
    ),
    (
        "empty",
        WARNING,
        "Fill it, or stop naming it.",
        "A sitemap lists nothing.\nSearch Console reports that as an error.",
    ),
    ("too-large", ERROR, _SPLIT, "A sitemap is over 50 MB.\nThe limit counts uncompressed bytes."),
    (
        "too-many-entries",
        ERROR,
        _SPLIT,
        "A sitemap has over 50,000 entries.\nThe same limit holds for an index.",
    ),
    (
        "namespace",
        WARNING,
        'On the root element: xmlns="http://www.sitemaps.org/schemas/sitemap/0.9"',
        "A sitemap's namespace is wrong or missing.\nStrict readers then see no entries.",
    ),
    (
        "missing-tag",
        ERROR,
        "Put each entry's URL inside <loc>.",
        "An entry has no <loc>.\nIt is the one tag that every entry must have.",
    ),
    (
        "empty-entry",
        WARNING,
        "Keep the template from writing the empty element.",
        "A sitemap has an entry with nothing in it.\nNo URL is lost, but it fails the schema.",
    ),
    (
        "repeated-tag",
        ERROR,
        "Give each URL an entry of its own, with each tag once.",
        "An entry repeats a tag.\nReaders differ on which of the values they keep.",
    ),
    (
        "invalid-tag",
        WARNING,
        "Correct the tag's name, or declare its namespace.",
        "A sitemap has a tag that does not belong there.\nOthers need their own namespace.",
    ),
    (
        "invalid-url",
        ERROR,
        "Write a full, percent-encoded http(s) URL of under 2,048 characters.",
        "An entry's URL is not valid.\nIt is kept in the `urls` table exactly as written.",
    ),
    (
        "invalid-date",
        WARNING,
        "Write dates as 2026-03-04, or with time and zone as 2026-03-04T09:30:00Z.",
        "A date is not in W3C format.\nCrawlers ignore it, and we do not guess what it means.",
    ),
    (
        "future-date",
        WARNING,
        "Set lastmod to the page's last change.",
        "A lastmod lies in the future.\nIt is more than a day after the moment of our request.",
    ),
    (
        "invalid-value",
        WARNING,
        "Use a value that the protocol allows, or leave the tag out.",
        "A changefreq, priority or hreflang is not valid.\nCrawlers ignore the value.",
    ),
    (
        "duplicate",
        INFO,
        "List each URL once.",
        "A URL is listed twice in one file.\nIt does no harm, but counts toward the limit.",
    ),
    (
        "image-fields",
        WARNING,
        "Give each image an image:loc with a full URL.",
        "An image entry has no usable location.\nThe page's own entry is not affected.",
    ),
    (
        "video-fields",
        ERROR,
        "Give each video a thumbnail_loc, title, description, and content_loc or player_loc.",
        "A video entry lacks a required field.\nGoogle ignores such a video.",
    ),
    (
        "news-fields",
        ERROR,
        "Give each article its publication's name and language, a publication_date and a title.",
        "A news entry lacks a required field.\nGoogle News ignores such an article.",
    ),
):
    area.check(f"sitemap.{_code}", _severity, fix=_fix, doc=_doc, citation=_CITATIONS.get(_code))(
        partial(_problems, _code)
    )
