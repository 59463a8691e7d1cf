"""The form of RSS, Atom and JSON feeds. Having none is not a problem."""

from collections.abc import Iterator
from dataclasses import replace

from audit_spider.checks import causes, examined, problems
from audit_spider.checks.registry import ERROR, INFO, WARNING, Area, Hit
from audit_spider.core.scope import Profile
from audit_spider.core.words import counted
from audit_spider.site.stopped_feeds import stopped_feeds
from audit_spider.site.view import Site

_ATOM = "https://www.rfc-editor.org/rfc/rfc4287"
_RSS = "https://www.rssboard.org/rss-profile"
area = Area(Profile.FULL, _ATOM, examined.source_file("feed"))


@area.check(
    "feed.unreachable",
    WARNING,
    title="A page announces a feed that is not there",
    why="Feed readers and crawlers follow that link and get nothing, so nobody can subscribe.",
    fix="Restore the feed, or correct the link to it. Remove the link only if the feed is meant "
    "to be gone.",
    citation="https://www.rssboard.org/rss-autodiscovery",
    caused_by=causes.OUT_OF_REACH,
)
def unreachable(site: Site) -> Iterator[Hit]:
    """A feed on the site's own host is gone, gave a server error twice, or is not a feed. A refusal
    or a time-out is unknown.
    """
    for found in site.feeds:
        url, page = found.fetch.url, found.fetch.parent
        if page and not found.document and site.inventory.is_own(url):
            message = f"{found.why}; it is announced on {page}"
            yield Hit(url, message, document=page, unknown=not found.broken)


@area.check(
    "feed.content-type",
    INFO,
    title="A feed is served as neither XML nor JSON",
    why="Most feed readers cope, but strict ones refuse it.",
    fix="Serve it as application/atom+xml, application/rss+xml or application/feed+json.",
    citation=f"{_ATOM}#section-7",
)
def content_type(site: Site) -> Iterator[Hit]:
    """The Content-Type header decides. A built folder has no headers, so it is not checked."""
    for found in site.feeds:
        kind = site.served_type(found)
        if kind and "xml" not in kind and "json" not in kind:
            yield Hit(found.url, f"its Content-Type is {kind[:80]}")


@area.check(
    "feed.malformed",
    ERROR,
    title="A feed has a syntax error",
    why="Many feed readers drop the whole feed, so subscribers get no new entries.",
    fix="Correct the syntax at that place.",
    citation=f"{_ATOM}#section-2",
)
def malformed(site: Site) -> Iterator[Hit]:
    """The XML or JSON is parsed strictly. The links of a broken XML feed are salvaged."""
    return problems.in_link_lists(site, site.feeds, "malformed")


@area.check(
    "feed.relative-url",
    WARNING,
    title="The links in a feed are not full addresses",
    why="A feed is read away from your site, and many readers cannot follow a link such as /post.",
    fix="Set the site's full public address as the base URL in its configuration, and build it "
    "again.",
    citation=f"{_ATOM}#section-2",
)
def relative_url(site: Site) -> Iterator[Hit]:
    """An entry's link is relative. In Atom, that is allowed under an xml:base."""
    return problems.in_link_lists(site, site.feeds, "relative-url")


@area.check(
    "feed.invalid-url",
    WARNING,
    title="A link in a feed is malformed",
    why="Subscribers who open the entry get an error or a second address of the page, and some "
    "feed readers drop it.",
    fix="Correct how the generator joins the base URL and the path.",
    citation=_RSS,
)
def invalid_url(site: Site) -> Iterator[Hit]:
    """An entry's link has a flaw that sitemap.invalid-url or sitemap.misbuilt-url would name. A
    link with a scheme such as magnet:, and an odd path on another site, are not judged."""
    return problems.in_link_lists(site, site.feeds, "invalid-url")


@area.check(
    "feed.invalid-tag",
    WARNING,
    title="A feed has a tag where readers do not look for it",
    why="Feed readers skip the tag with all that it holds, so subscribers miss those entries or "
    "get them without their link, id or date.",
    fix="Correct the template. In RSS each <item> is directly inside the one <channel>, and in "
    "Atom each <entry> is directly inside <feed>.",
    citation=_RSS,
)
def invalid_tag(site: Site) -> Iterator[Hit]:
    """An entry is outside the first channel, inside another tag, in the wrong namespace or under
    the other format's name; Atom lacks its namespace; a needed tag is in the wrong case, such as
    <pubdate>; or an entry has two different ids."""
    return problems.in_link_lists(site, site.feeds, "invalid-tag")


@area.check(
    "feed.invalid-enclosure",
    WARNING,
    title="A file that is attached to a feed's entry is not described as it must be",
    why="Podcast directories leave such an episode out, and some feed readers reject the feed.",
    fix="Give each <enclosure> a full url, a type such as audio/mpeg, and its length in bytes, or "
    "0 if that is unknown. Leave the tag out where there is no file.",
    citation=_RSS,
)
def invalid_enclosure(site: Site) -> Iterator[Hit]:
    """The url, type or length of an RSS enclosure is missing or malformed. A picture needs no
    length. The file itself is not fetched."""
    return problems.in_link_lists(site, site.feeds, "invalid-enclosure")


@area.check(
    "feed.podcast",
    WARNING,
    title="A podcast's feed does not meet Apple's requirements",
    why="Apple Podcasts then refuses the show, leaves an episode out or shows it twice, and other "
    "directories take their shows from Apple's.",
    fix="Correct what the message names. Give each episode a title, a recording of its own, and a "
    "guid. Never change a guid. If an episode is already out without one, use its enclosure's "
    "URL.",
    citation="https://podcasters.apple.com/support/823-podcast-requirements",
)
def podcast(site: Site) -> Iterator[Hit]:
    """An RSS feed is a podcast if it has an itunes:category, or other itunes tags and mostly
    recordings, unless it says itunes:block. The show needs a language, itunes:image,
    itunes:category and itunes:explicit. It is info when some entries have no recording. The names
    of categories, the artwork's size and the server's byte ranges are not checked."""
    yield from problems.in_link_lists(site, site.feeds, "podcast")
    fix = "If these entries are episodes, attach the recording of each as its <enclosure>."
    for hit in problems.in_link_lists(site, site.feeds, "no-recording"):
        yield replace(hit, severity=INFO, fix=fix)


@area.check(
    "feed.duplicate-id",
    WARNING,
    title="Two entries of a feed share an id",
    why="Feed readers take them for one entry, so subscribers never see the other.",
    fix="Give the later entry an id of its own that never changes. Keep all other ids, or "
    "subscribers get those entries again.",
    citation=f"{_ATOM}#section-4.1.1",
)
def duplicate_id(site: Site) -> Iterator[Hit]:
    """Atom entries may share an id as revisions, if their dates differ and they have at most two
    links between them. In an entry without an id or an enclosure, the link stands for the id.
    """
    return problems.in_link_lists(site, site.feeds, "duplicate-id")


@area.check(
    "feed.duplicate-entry",
    WARNING,
    title="A feed has the same entry twice",
    why="Feed readers know an entry by its id, so subscribers get this one twice.",
    fix="List each entry once, under the id that it had first.",
    citation=f"{_ATOM}#section-4.2.6",
)
def duplicate_entry(site: Site) -> Iterator[Hit]:
    """Two entries have different ids, and the same link, title, date and enclosures."""
    return problems.in_link_lists(site, site.feeds, "duplicate-entry")


@area.check(
    "feed.missing-part",
    WARNING,
    title="A feed or one of its entries lacks a required part",
    why="Strict feed readers reject the feed, and others show the entry without a title or a date.",
    fix="Add the parts that the message names. If an entry is already out without an id, use its "
    "link, so that subscribers do not get it again.",
    citation=f"{_ATOM}#section-4.1",
)
def missing_part(site: Site) -> Iterator[Hit]:
    """Atom needs an id, a title and updated, for the feed and each entry, and an entry a link or
    content. An RSS channel needs a title, a link and a description, and an item a title or a
    description, and a value in any guid. JSON Feed needs a title and items, and each item an id.
    """
    return problems.in_link_lists(site, site.feeds, "missing-part")


@area.check(
    "feed.invalid-date",
    WARNING,
    title="A feed has a date that readers may not understand",
    why="Feed readers then put the entry in the wrong place, or show it as new each time.",
    fix="Write 2026-03-04T09:30:00Z in Atom and JSON Feed, and Wed, 04 Mar 2026 09:30:00 GMT in "
    "RSS.",
    citation=f"{_ATOM}#section-3.3",
)
def invalid_date(site: Site) -> Iterator[Hit]:
    """Atom and JSON Feed need RFC 3339, RSS 2.0 needs RFC 822, and RSS 1.0 a W3C date. It is info
    when the only fault is a date in the year 1 or at the start of 1970, which generators write for
    a page that has no date.
    """
    yield from problems.in_link_lists(site, site.feeds, "invalid-date")
    fix = "Give these pages a date, or leave them out of the feed."
    for hit in problems.in_link_lists(site, site.feeds, "no-date"):
        yield replace(hit, severity=INFO, fix=fix)


@area.check(
    "feed.future-date",
    WARNING,
    title="A feed has a date in the future",
    why="Feed readers hide such an entry until that day, or pin it to the top.",
    fix="Correct the date if it is wrong. If the entry is not due yet, keep it out of the feed "
    "until then.",
    citation=f"{_ATOM}#section-4.2.15",
)
def future_date(site: Site) -> Iterator[Hit]:
    """The date is more than a day after the moment of the request."""
    return problems.in_link_lists(site, site.feeds, "future-date")


@area.check(
    "feed.stale-updated",
    WARNING,
    title="A feed says that it is older than one of its entries",
    why="Feed readers may take the feed as unchanged, and so miss the new entry.",
    fix="Set the <updated> of the feed to that of its latest entry.",
    citation=f"{_ATOM}#section-4.2.15",
)
def stale_updated(site: Site) -> Iterator[Hit]:
    """An Atom feed's own updated is compared with those of its entries, as moments in time."""
    return problems.in_link_lists(site, site.feeds, "stale-updated")


@area.check(
    "feed.stopped",
    INFO,
    title="A feed seems to have stopped, although the site goes on",
    why="Subscribers hear nothing of the newer posts. The feed is often a file that an earlier "
    "generator left behind.",
    fix="If those pages are new posts, make the site write its feed again, at the same address.",
    citation=f"{_ATOM}#section-4.2.15",
    covers=examined.feed_and_sitemap,
)
def stopped(site: Site) -> Iterator[Hit]:
    """The sitemap dates three or more posts over half a year after the newest entry of the home
    page's feed. They are in the folder of its entries, and in no feed. It is not raised if the
    sitemap dates the feed's own entries as late, or for posts directly below the root."""
    for feed in stopped_feeds(site):
        posts = f"{counted(feed.posts, 'later post')} beside its entries"
        message = f"its newest entry is of {feed.newest}, but the sitemap has {posts}"
        yield Hit(feed.url, f"{message}, such as {feed.example} of {feed.example_day}")
