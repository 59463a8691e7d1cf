"""Whether a sitemap or an index, as a whole, is a file that search engines will read."""

from collections.abc import Iterator
from dataclasses import replace

from audit_spider.checks import causes, examined, problems
from audit_spider.checks.registry import ERROR, INFO, SITEMAPS_ORG, WARNING, Area, Hit
from audit_spider.core import urls
from audit_spider.core.scope import Profile
from audit_spider.site.tree import children
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, f"{SITEMAPS_ORG}#xmlTagDefinitions", examined.sitemap_content)
indexes = Area(
    Profile.DISCOVERY,
    "https://support.google.com/webmasters/answer/7451001",
    examined.sitemap_content,
)


@area.check(
    "sitemap.malformed",
    ERROR,
    title="A sitemap is not well-formed XML",
    why="A search engine may stop at the first syntax error, or reject the whole file, and then "
    "misses the pages that it lists. The usual causes are a bare & in a URL and a blank line or a "
    "warning above the first line.",
    fix="Correct the XML at that line.",
    citation=f"{SITEMAPS_ORG}#escaping",
)
def malformed(site: Site) -> Iterator[Hit]:
    """The file is parsed strictly. After a fault, each entry is cut out and repaired alone, so that
    the other checks still see its URLs.
    """
    return problems.in_sitemaps(site, "malformed")


@area.check(
    "sitemap.compression",
    ERROR,
    title="A compressed sitemap is damaged",
    why="Search engines may fail to unpack the file, and then read none of it. Often a caching "
    "plug-in has added a comment to its end.",
    fix="Compress it again, and keep plug-ins from adding to it.",
    citation=f"{SITEMAPS_ORG}#index",
)
def compression(site: Site) -> Iterator[Hit]:
    """The compressed data is corrupt, ends early although the download was whole, or has text after
    it.
    """
    return problems.in_sitemaps(site, "compression")


@area.check(
    "sitemap.encoding",
    WARNING,
    title="A sitemap is not saved as UTF-8",
    why="Search engines require UTF-8. With another encoding they may reject the file, or misread "
    "addresses with accents or other scripts.",
    fix='Save it as UTF-8, and write encoding="UTF-8" in its first line.',
    citation=f"{SITEMAPS_ORG}#escaping",
)
def encoding(site: Site) -> Iterator[Hit]:
    """Its byte order mark or its XML declaration names another encoding. Feeds may use any."""
    return problems.in_sitemaps(site, "encoding")


@area.check(
    "sitemap.empty",
    WARNING,
    title="A sitemap lists nothing",
    why="It announces no pages. If it used to list some, the program that writes it has probably "
    "failed.",
    fix="Find out why it is empty, and fill it. Stop naming it only if it has no pages to list. "
    "MkDocs writes an empty one until site_url is set.",
    caused_by=[causes.SITEMAP_SHRANK],
)
def empty(site: Site) -> Iterator[Hit]:
    """The file was read whole and has no entry. It is info if its URL contains "news", since a news
    sitemap holds only the last two days. It is also info if its index has other files that list
    pages, since platforms write a file for each kind of content, used or not.
    """
    parent_of = {found.url: found.fetch.parent for found, _ in site.tree.lists()}
    filled = {found.fetch.parent for found, document in site.tree.lists() if document.entries}
    for hit in problems.in_sitemaps(site, "empty"):
        if "news" in urls.split(hit.subject).target:
            fix = "Nothing needs doing if it is a news sitemap and two days had no article."
            hit = replace(hit, severity=INFO, fix=fix)
        elif (index := parent_of.get(hit.subject)) in filled and index in site.index_urls:
            fix = "Nothing needs doing if the site has no content of this kind."
            hit = replace(hit, severity=INFO, fix=fix)
        yield hit


@area.check(
    "sitemap.too-large",
    ERROR,
    title="A sitemap is larger than 50 MB",
    why="Search engines do not accept a larger file, so pages in it go unannounced. Compressing "
    "it does not help, since the unpacked size counts.",
    fix="Split it into several files, and list those in a sitemap index.",
    citation=f"{SITEMAPS_ORG}#index",
)
def too_large(site: Site) -> Iterator[Hit]:
    """It unpacks to over 52,428,800 bytes, or has more tags than a real file of that size."""
    return problems.in_sitemaps(site, "too-large")


@area.check(
    "sitemap.too-many-entries",
    ERROR,
    title="A sitemap has more than 50,000 entries",
    why="Search engines do not accept a longer list, so pages in it go unannounced.",
    fix="Split it into several files, and list those in a sitemap index.",
    citation=f"{SITEMAPS_ORG}#index",
)
def too_many_entries(site: Site) -> Iterator[Hit]:
    """Entries are counted in each file. The same limit holds for an index."""
    return problems.in_sitemaps(site, "too-many-entries")


@area.check(
    "sitemap.namespace",
    WARNING,
    title="A sitemap has a wrong or missing XML namespace",
    why="The namespace (the xmlns value at the top) tells a reader what the tags mean. With a "
    "wrong one, a search engine may ignore the entries, or their images, videos, news or language "
    "links.",
    fix="Copy the right value exactly, with http:// and not https://. For the sitemap itself it "
    'is xmlns="http://www.sitemaps.org/schemas/sitemap/0.9".',
)
def namespace(site: Site) -> Iterator[Hit]:
    """The root element, and each image, video, news or xhtml:link element that is used, must be in
    its own standard namespace.
    """
    return problems.in_sitemaps(site, "namespace")


@indexes.check(
    "sitemap.nested-index",
    WARNING,
    title="A sitemap index lists another index",
    why="An index (a list of sitemaps) may list only ordinary sitemaps. Google reports an index "
    "inside an index as an error, and may not read the sitemaps below it.",
    fix="In the outer index, replace the inner one with the sitemaps that it lists. Or take it "
    "out, and name it in robots.txt instead.",
)
def nested_index(site: Site) -> Iterator[Hit]:
    """An entry of an index leads to another index. One that leads back up is a loop instead."""
    files = site.tree.files
    nested = {url for url in files if (inner := files[url].document) and inner.kind == "index"}
    nested -= {loop.url for host in site.hosts for loop in host.tree.loops}
    for host, found, _ in site.sitemap_documents:
        for url in children(found):
            if url in nested:
                message = f"this index is listed in the index {found.url}"
                yield Hit(url, message, document=found.url, host=host)


@indexes.check(
    "sitemap.index-loop",
    ERROR,
    title="A sitemap index leads back to itself",
    why="An entry of the index (the list of your sitemaps) brings crawlers back to that index. The "
    "sitemap that should be there is never served, so its pages are not announced.",
    fix="Make the redirect or rewrite rule that catches this address spare it. If there is no "
    "such sitemap, take the entry out.",
)
def index_loop(site: Site) -> Iterator[Hit]:
    """An entry redirects to an index above it, or serves the same bytes. The inventory then counts
    as incomplete. It is a warning when the index simply lists its own URL, since nothing is lost.
    """
    for host in site.hosts:
        for loop in host.tree.loops:
            message = f"a loop: {loop.listed_in} lists it, and it leads back to {loop.leads_to}"
            hit = Hit(loop.url, message, document=loop.listed_in, host=host.name)
            if not loop.hides_a_file:
                hit = replace(hit, severity=WARNING, fix="Take this entry out of the index.")
            yield hit
