"""A site on which no check fires, and the parts with which tests alter it."""

from audit_spider.core.model import Severity
from audit_spider.formats.xmlstream import USUAL_PREFIXES
from audit_spider.tools.demo.documents import atom, html, robots, urlset

# In a fixture, "@" stands for its own host.
HOME, POST, MAP = "https://@/", "https://@/post", "https://@/sitemap.xml"
PREFIXES = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in USUAL_PREFIXES.items())
FEED_LINK = '<link rel="alternate" type="application/atom+xml" href="/feed.xml">'
MANAGED = "# BEGIN Cloudflare Managed content\nUser-agent: *\nAllow: /\n# END Cloudflare Managed Content\n"
EXTENSIONS = """<lastmod>2026-03-04</lastmod><priority>0.5</priority><changefreq>daily</changefreq>
<image:image><image:loc>https://cdn.example/i.png</image:loc></image:image>
<video:video><video:thumbnail_loc>https://@/t.png</video:thumbnail_loc><video:title>t</video:title>
<video:description>d</video:description><video:player_loc>https://@/p</video:player_loc></video:video>
<news:news><news:publication><news:name>n</news:name><news:language>en</news:language>
</news:publication><news:publication_date>2026-03-04</news:publication_date><news:title>t</news:title>
</news:news>"""


def sitemap(inner="", *more):
    text = urlset(HOME, POST, *more).replace("</loc>", f"</loc>{inner}", 1)
    return {"/sitemap.xml": text.replace("<urlset", f"<urlset {PREFIXES}")}


def rules(text):
    return {"/robots.txt": robots(MAP, rules=text)}


def post(head):
    return {"/post": html("A post", head=head)}


def feed(old, new):
    return {"/feed.xml": atom(POST).replace(old, new, 1)}


GOOD = {
    **rules("Disallow: /private\nCrawl-delay: 0\nContent-Signal: search=yes"),
    **sitemap(EXTENSIONS),
    "/": html(
        "Home", "/post#top", "/index.html", "/private", "/search?q=1", "/print", head=FEED_LINK
    ),
    "/index.html": html("Home"),
    "/search": html("Search"),
    "/private": (401, {}, ""),
    "/print": html("A post", head='<link rel="canonical" href="/post">'),
    **post(
        '<link rel="canonical" href="/%70ost"><link rel="alternate" hreflang="en" href="/post">'
    ),
    "/post.md": (200, {"Link": "</post>; rel=canonical", "X-Robots-Tag": "noindex"}, "# A post"),
    "/feed.xml": atom(f"{POST}?utm_source=feed", "https://elsewhere.example/gone"),
    "/llms.txt": "# Site\n\n## Pages\n\n- [Post](post)\n- [Twin](post.md)\n- [Other](https://elsewhere.example/x)\n",
}


def altered(changes, host="a.example"):
    """The good site with some paths replaced, as the `sites` of a web."""

    def filled(reply):
        if isinstance(reply, tuple):
            return *reply[:2], filled(reply[2])
        return reply.replace("@", host) if type(reply) is str else reply

    return {host: {path: filled(reply) for path, reply in (GOOD | changes).items()}}


def causes(rows, severity="info"):
    """The ids of the failing findings that no other explains, at that severity or worse."""
    worst = Severity(severity).rank
    roots = (row for row in rows if row.outcome == "fail" and not row.cause)
    return {row.check for row in roots if Severity(row.severity).rank <= worst}
