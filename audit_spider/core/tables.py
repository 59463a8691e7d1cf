"""Every exported table and column. The run file, the DataFrames and the docs all follow this."""

from typing import Any, NamedTuple

Row = tuple[Any, ...]


class Column(NamedTuple):
    name: str
    kind: str  # text, int, bool, time or word (text from a small vocabulary)
    doc: str


class Table(NamedTuple):
    name: str
    row: str
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def _table(name: str, row: str, columns: str) -> Table:
    parts = (line.split(maxsplit=2) for line in columns.strip().splitlines())
    domain = Column("domain", "text", "The target's host, in lower case and punycode")
    return Table(name, row, (domain, *(Column(*part) for part in parts)))


TARGETS = _table(
    "targets",
    "entry of the input",
    """
    input       text  The entry as written
    rank        int   Its rank, if the list has one
    state       word  done, pending, invalid or duplicate
    line        int   Its line in the list
    reason      text  Why it is invalid or a duplicate
    attributes  text  The list's other columns, as a JSON object
    """,
)
REQUESTS = _table(
    "requests",
    "request, sent or not",
    """
    purpose  word  robots, sitemap, home, page, feed, llms, control, probe, repeat, origin and so on
    wanted   text  The URL that was wanted
    url      text  The URL of this hop
    step     word  first, redirect, retry, or the fallback: www or http
    at       time  When it was asked
    sent     bool  False if it was skipped, or an earlier answer was used
    status   int   The HTTP status
    reason   word  Why there is no response, or only part of one
    detail   text  More on the reason
    headers  text  The response headers as JSON pairs, without cookie values
    size     int   The bytes of the body as sent
    peer     text  The address that answered
    """,
)
DERIVED = (
    _table(
        "domains",
        "audited domain",
        """
        checked_at        time  When its audit began
        robots            word  The state of its robots.txt
        robots_reason     word  Why it is not present
        declarations      int   Sitemap lines in that file; null if it could not be read
        cross_host        bool  A line points to a sibling or third party of the host that served it
        cross_host_loose  bool  A line points to anything but the very host that was asked
        redirect_gap      bool  Loose but not strict, and every such line names the serving host
        sitemap           word  declared, undeclared, absent or unknown; a survey tries no paths
        sitemap_urls      int   Entries read from its own sitemaps
        inventory_complete  bool  All its sitemaps were there and read to the end
        pages_examined    int   Pages in the sample
        pages_known       int   Distinct pages listed or linked
        conclusive        bool  Enough was read for a gate to pass on
        requests          int   Requests sent
        """,
    ),
    _table(
        "hosts",
        "domain and host",
        """
        host            text  The host
        role            word  target, sibling, or referenced (asked only for its robots.txt)
        source          word  Who named it: input, user, bundled, redirect, declaration, label...
        robots          word  present, absent, blocked, unknown or no_site
        robots_reason   word  Why it is not present, such as http_404, catch_all or wall_cloudflare
        robots_status   int   The last HTTP status
        robots_host     text  Who served it, after redirects
        sitemap         word  declared, undeclared, absent or unknown
        robots_detail   text  More on the reason
        fallback        word  www, http or www+http, if the bare domain needed it
        fallback_cause  word  The failure that led to the first fallback
        """,
    ),
    _table(
        "declarations",
        "Sitemap line, duplicates kept",
        """
        host                   text  The host whose robots.txt was asked for
        line                   int   The line number
        raw                    text  The value as written
        url                    text  The URL, resolved against the serving URL
        relation               word  To the host that served the file
        relation_to_requested  word  To the host that was asked
        same_origin            bool  Same scheme, host and port as the served file
        sitemap_host           text  The host of the URL
        """,
    ),
    _table(
        "sitemaps",
        "sitemap URL tried",
        """
        url       text  The URL asked for
        parent    text  The index that lists it; null if declared or tried at a usual path
        state     word  A robots state, or not_sitemap
        kind      word  urlset, index, text, rss or atom
        entries   int   Entries read
        complete  bool  It was read to its end, and no file below it was left unread
        reason    word  Why it is not present
        found_by  word  declaration, index or usual_path
        served    text  The URL after redirects
        size      int   Uncompressed bytes
        """,
    ),
    _table(
        "urls",
        "listed URL",
        """
        url       text  As written in a sitemap; made absolute from a feed or llms.txt
        source    word  sitemap, feed or llms
        document  text  The file that lists it
        lastmod   text  Its date, as written
        """,
    ),
    _table(
        "claims",
        "sitemap and host whose URLs it lists",
        """
        sitemap  text  The sitemap's URL
        host     text  The host whose URLs it lists
        entries  int   How many
        proof    word  own_host, cross_submitted, no_public_proof or unknown
        """,
    ),
    _table(
        "siblings",
        "candidate host, also those left out of `hosts`",
        """
        host       text  The host
        source     word  The first source that named it
        standing   word  live, not_public, redirects, mirror, wildcard, no_site, blocked or unknown
        detail     text  Why, or the host that it redirects to
        sitemap    word  As in hosts
        reach      word  redirect, declaration, sitemap, hreflang, feed, llms, link, none or unknown
        via        text  The host that leads to it
        invisible  bool  Live, with no sitemap, and named by no file; null if that cannot be told
        """,
    ),
    _table(
        "paths",
        "way in which one host names another",
        """
        source    text  The host that names
        host      text  The host that is named
        how       word  redirect, declaration, sitemap, hreflang, feed, llms or link
        document  text  The first file that does so
        """,
    ),
    _table(
        "edge",
        "URL compared",
        """
        url           text  The file's URL, after redirects
        verdict       word  in_sync, stale, edge_rewritten, varies, uncached or inconclusive
        cdn           word  The product that holds or passes the copy
        age           int   The Age header, in seconds
        seconds_left  int   The remaining lifetime that the headers imply: an estimate
        reason        text  The evidence for the verdict
        changes       text  What differs
        headers       text  The cache headers of the plain request
        """,
    ),
    _table(
        "pages",
        "sampled page",
        """
        url         text  The URL asked for
        listed_in   text  sitemap, feed and llms, as they apply; null if only linked
        liveness    word  live, broken or unknown
        status      int   The last HTTP status
        reason      word  Why it was not read
        served      text  The URL after redirects
        noindex     bool  For any judged agent
        canonical   text  From the header or the HTML
        disallowed  text  The judged agents that robots.txt keeps out
        """,
    ),
    _table(
        "policy",
        "host whose robots.txt could be read",
        """
        host                 text  The host
        default_access       word  What agents that are not named may fetch: all, part or none
        search_blocked       text  Search crawlers shut out of the whole site
        ai_training_blocked  text  AI-training crawlers shut out
        ai_fetch_blocked     text  AI agents that fetch for a user, shut out
        content_signal       text  The Content-Signal for all agents
        """,
    ),
    _table(
        "cuts",
        "kind of thing that was left out",
        """
        what   text  What was left out, and by which budget
        count  int   How many
        """,
    ),
    _table(
        "findings",
        "check and subject",
        """
        check     word  The check's id
        subject   text  A URL or a host
        outcome   word  fail or unknown
        severity  word  error, warning or info
        message   text  The evidence
        fix       text  What to do; null where the check's general advice applies
        document  text  The file in which it shows, if that is not the subject
        line      int   The line in that file
        ignored   text  The reason from the settings file, if it is ignored
        """,
    ),
)
TABLES = {table.name: table for table in (TARGETS, *DERIVED, REQUESTS)}
