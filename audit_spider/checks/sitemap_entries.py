"""What is written in the entries of a sitemap."""

from collections.abc import Iterator

from audit_spider.checks import examined, problems
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE,
    GOOGLE_SITEMAPS,
    INFO,
    SITEMAPS_ORG,
    WARNING,
    Area,
    Hit,
)
from audit_spider.core.scope import Profile
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, f"{SITEMAPS_ORG}#xmlTagDefinitions", examined.sitemap_content)
_ENOUGH_DATES = 10


@area.check(
    "sitemap.missing-tag",
    ERROR,
    title="A sitemap entry has no <loc>",
    why="The <loc> tag holds the address of the page. Without it the entry announces nothing, and "
    "the file fails validation.",
    fix="Put the address of each entry inside <loc>.",
)
def missing_tag(site: Site) -> Iterator[Hit]:
    """An entry has text or other tags, but no <loc> with a value."""
    return problems.in_sitemaps(site, "missing-tag")


@area.check(
    "sitemap.empty-entry",
    WARNING,
    title="A sitemap has an entry with nothing in it",
    why="No page is lost, but the file fails validation against the protocol's schema.",
    fix="Keep the template from writing the empty element.",
)
def empty_entry(site: Site) -> Iterator[Hit]:
    """A <url> or <sitemap> element has neither text nor tags."""
    return problems.in_sitemaps(site, "empty-entry")


@area.check(
    "sitemap.repeated-tag",
    ERROR,
    title="A sitemap entry repeats a tag",
    why="Search engines keep only one of the values, or skip the entry. If the tag is <loc>, a "
    "page goes unannounced.",
    fix="Give each page an entry of its own, with each tag once.",
)
def repeated_tag(site: Site) -> Iterator[Hit]:
    """<loc>, <lastmod>, <changefreq> or <priority> appears twice in one entry."""
    return problems.in_sitemaps(site, "repeated-tag")


@area.check(
    "sitemap.invalid-tag",
    WARNING,
    title="A sitemap has a tag that does not belong there",
    why="Search engines ignore the tag with all that it holds, and the file fails validation. It "
    "is often a misspelling, such as <lastMod>.",
    fix="Correct the name of the tag, or declare its namespace.",
    citation=f"{SITEMAPS_ORG}#extending",
)
def invalid_tag(site: Site) -> Iterator[Hit]:
    """A tag is in the sitemap's namespace but not in the protocol. Other namespaces are free."""
    return problems.in_sitemaps(site, "invalid-tag")


@area.check(
    "sitemap.invalid-url",
    ERROR,
    title="A sitemap lists an address that is not a valid URL",
    why="Search engines skip the entry, so the page is not announced. A path such as /about is "
    "not enough: the address must be whole.",
    fix="Write a full http(s) URL of under 2,048 characters, with %20 for a space.",
    citation=f"{SITEMAPS_ORG}#locdef",
)
def invalid_url(site: Site) -> Iterator[Hit]:
    """The URL is relative, has no scheme, is not http(s), runs into a second URL, lacks the slash
    after its host, has a space or a line break, or is too long. It is kept in the `urls` table
    exactly as written. Entries of one file that share a flaw are one finding, whose subject is the
    file.
    """
    return problems.in_sitemap_urls(site, "invalid-url")


@area.check(
    "sitemap.misbuilt-url",
    WARNING,
    title="A sitemap lists an address that was put together wrongly",
    why="Search engines take it as written. Even if the server answers, it is another address than "
    "the page's own, so the page is announced as a duplicate or not at all.",
    fix="Correct how the generator joins the base URL and the path.",
    citation=f"{GOOGLE_SITEMAPS}#general-guidelines",
)
def misbuilt_url(site: Site) -> Iterator[Hit]:
    """The path holds the base URL again, another URL, a template's variable, two slashes in a row,
    a backslash, ./ or ../, or a bare %, or the URL is escaped twice. Entries of one file that share
    a flaw are one finding.
    """
    return problems.in_sitemap_urls(site, "misbuilt-url")


@area.check(
    "sitemap.invalid-date",
    WARNING,
    title="A sitemap has a date in the wrong format",
    why="Search engines ignore the date, so they do not learn that the page has changed.",
    fix="Write dates as 2026-03-04, or with a time and a zone as 2026-03-04T09:30:00Z.",
    citation=f"{SITEMAPS_ORG}#lastmoddef",
)
def invalid_date(site: Site) -> Iterator[Hit]:
    """A lastmod, or the date of a video or an article, is not a W3C date. Its meaning is never
    guessed.
    """
    return problems.in_sitemaps(site, "invalid-date")


@area.check(
    "sitemap.future-date",
    WARNING,
    title="A sitemap says that a page changed in the future",
    why="Search engines use lastmod only while it proves true. A date that cannot be true teaches "
    "them to ignore all of yours.",
    fix="Set lastmod to the time at which the page last changed.",
    citation=f"{SITEMAPS_ORG}#lastmoddef",
)
def future_date(site: Site) -> Iterator[Hit]:
    """The lastmod is more than a day after the moment of the request."""
    return problems.in_sitemaps(site, "future-date")


@area.check(
    "sitemap.lastmod-regenerated",
    INFO,
    title="Most pages in a sitemap have the same date",
    why="It is probably the day on which the site was built, and not the day on which each page "
    "changed. Search engines stop trusting such dates, and then notice real changes later.",
    fix="Take lastmod from the last change of each page, or leave it out.",
    citation=f"{GOOGLE_SITEMAPS}#additional-notes-about-xml-sitemaps",
)
def lastmod_regenerated(site: Site) -> Iterator[Hit]:
    """More than half of ten or more entries share one day. A news sitemap is exempt, since it holds
    only two days.
    """
    for host, found, document in site.sitemap_documents:
        total = len(document.entries)
        of_pages = document.kind == "urlset" and document.articles != total
        if of_pages and document.complete and total >= _ENOUGH_DATES and document.days:
            day, count = document.days.most_common(1)[0]
            if count * 2 > total:
                yield Hit(found.url, f"{count:,} of {total:,} entries are dated {day}", host=host)


@area.check(
    "sitemap.invalid-value",
    WARNING,
    title="A sitemap has an invalid hreflang, changefreq or priority",
    why="Search engines ignore the value. For an hreflang link, which names the same page in "
    "another language, visitors may then be shown the wrong language.",
    fix="Use a value that is allowed, or leave the tag out.",
)
def invalid_value(site: Site) -> Iterator[Hit]:
    """An hreflang needs an ISO 639-1 language, optionally a script and an ISO 3166-1 country, and a
    full URL with rel="alternate"; one code, x-default included, may name only one page. A
    changefreq is one of seven words, and a priority lies between 0.0 and 1.0.
    """
    return problems.in_sitemaps(site, "invalid-value")


@area.check(
    "sitemap.duplicate",
    INFO,
    title="A sitemap lists a page twice",
    why="It does no harm, but it counts toward the limit of 50,000 entries and may point to a "
    "fault in the template.",
    fix="List each page once.",
)
def duplicate(site: Site) -> Iterator[Hit]:
    """Two entries of one file have exactly the same URL."""
    return problems.in_sitemaps(site, "duplicate")


@area.check(
    "sitemap.image-fields",
    WARNING,
    title="An image in a sitemap has no usable address",
    why="Google cannot find the image through the sitemap. The entry of the page itself still "
    "counts.",
    fix="Give each image an image:loc with a full URL, and list at most 1,000 for a page.",
    citation=f"{GOOGLE}/sitemaps/image-sitemaps",
)
def image_fields(site: Site) -> Iterator[Hit]:
    """An image:image has no image:loc or one that is not a full URL, or a page has more than 1,000
    images."""
    return problems.in_sitemaps(site, "image-fields")


@area.check(
    "sitemap.video-fields",
    ERROR,
    title="A video in a sitemap has a missing or invalid field",
    why="Google ignores such a video, so it does not appear in video results through the sitemap.",
    fix="Correct the field that the message names. Each video needs a thumbnail_loc, a title, a "
    "description, and a content_loc or player_loc that is not the page itself.",
    citation=f"{GOOGLE}/sitemaps/video-sitemaps",
)
def video_fields(site: Site) -> Iterator[Hit]:
    """Each URL is whole, and is not the page's own. A duration is 1 to 28,800 seconds, a rating 0
    to 5 and a view_count a whole number; family_friendly, requires_subscription and live are yes or
    no; restriction and platform have a relationship and known values. A description has at most
    2,048 characters, an uploader 255, and a video 32 tags and each other field once.
    """
    return problems.in_sitemaps(site, "video-fields")


@area.check(
    "sitemap.news-fields",
    ERROR,
    title="A news sitemap has a missing or invalid field, or too many articles",
    why="Google News ignores such an article, and does not accept a file of more than 1,000.",
    fix="Give each article the name of its publication, a language code such as en, a "
    "publication_date and a title. Take the news tags off the articles that are over two days "
    "old.",
    citation=f"{GOOGLE}/sitemaps/news-sitemap",
)
def news_fields(site: Site) -> Iterator[Hit]:
    """The name and the language are inside news:publication, the language is an ISO 639 code with
    or without a country, the date names a day, and a page has one article. Articles count in each
    file."""
    return problems.in_sitemaps(site, "news-fields")
