"""The demo's made-up organisations. Later weeks fix some faults and bring new ones."""

from audit_spider.tools.demo.documents import (
    NOINDEX,
    atom,
    behind_cloudflare,
    html,
    index,
    moved_to,
    redirect,
    robots,
    tidy_site,
    urlset,
)
from audit_spider.tools.demo.web import NOT_FOUND, Reply, Sites

LIST = """rank,domain,sector
1,lab.example,Research
2,news.example,Media
3,shop.example,Retail
4,wiki.example,Research
5,blog.example,Media
6,studio.example,Retail
7,tidy.example,Retail
8,walled.example,Media
9,down.example,Research
10,gone.example,Retail
"""
SIBLINGS = "alignment.lab.example\n"

_MANAGED = """# BEGIN Cloudflare Managed content
User-agent: *
Content-Signal: search=yes,ai-train=no
Allow: /

User-agent: GPTBot
Disallow: /

User-agent: ClaudeBot
Disallow: /
# END Cloudflare Managed Content
"""


def sites(week: int) -> Sites:
    challenge = (
        403,
        {"cf-mitigated": "challenge", "Content-Type": "text/html"},
        html("Just a moment..."),
    )
    return {
        **_lab(week),
        **_news(week),
        **_shop(week),
        **_blog(week),
        "wiki.example": moved_to("en.wiki.example"),
        "en.wiki.example": tidy_site("en.wiki.example", "/about"),
        "studio.example": tidy_site("studio.example")
        | ({"/robots.txt": NOT_FOUND} if week < 3 else {}),
        "tidy.example": _tidy(week),
        "walled.example": {"*": challenge},
        "down.example": {"*": (503, {}, "Maintenance")} if week < 3 else tidy_site("down.example"),
    }


def _lab(week: int) -> Sites:
    """Sibling hosts, each reached in another way, or not at all."""
    declared = ["https://lab.example/sitemap.xml", "https://docs.lab.example/sitemap.xml"]
    if week == 3:
        declared.append("https://alignment.lab.example/sitemap.xml")
    return {
        "lab.example": tidy_site("lab.example", "/research")
        | {
            "/robots.txt": robots(*declared),
            "/sitemap.xml": urlset(
                "https://lab.example/",
                "https://lab.example/research",
                "https://careers.lab.example/",
            ),
            "/": html(
                "The lab", "/research", "https://status.lab.example/", "https://api.lab.example/"
            ),
        },
        "docs.lab.example": tidy_site("docs.lab.example", "/guide"),
        "careers.lab.example": tidy_site("careers.lab.example"),
        "status.lab.example": tidy_site("status.lab.example"),
        "api.lab.example": {"/": (200, {"Content-Type": "application/json"}, '{"version": 2}')},
        "alignment.lab.example": {"/": html("Alignment")}
        if week < 3
        else tidy_site("alignment.lab.example"),
    }


def _tidy(week: int) -> dict[str, Reply]:
    """A site that gains a catalogue. Then a deploy unlists that, and blocks a page."""
    catalogue = [f"/catalogue/{number}" for number in range(1, 9)] if week == 2 else []
    site = tidy_site("tidy.example", "/contact", *catalogue)
    if week == 3:
        site["/robots.txt"] = robots("https://tidy.example/sitemap.xml", rules="Disallow: /contact")
    return site


def _news(week: int) -> Sites:
    """A site behind a stale edge, and later behind one that writes rules of its own."""
    corrected = robots("https://news.example/sitemap.xml")
    stored = "Sitemap: https://news.example/old-sitemap.xml\n" if week == 1 else corrected
    site = tidy_site("news.example", "/today")
    listed = urlset("https://news.example/", "https://news.example/today")
    served = (
        behind_cloudflare(stored, corrected)
        if week < 3
        else behind_cloudflare(*[_MANAGED + corrected] * 2)
    )
    return {"news.example": site | {"/robots.txt": served, "/old-sitemap.xml": listed}}


def _shop(week: int) -> Sites:
    """Sitemaps on other hosts: one vouched for, one on a domain that has lapsed."""
    lapsed = ["https://old-agency.example/shop.xml"] if week == 1 else []
    return {
        "shop.example": moved_to("www.shop.example"),
        "www.shop.example": tidy_site("www.shop.example", "/hats")
        | {
            "/robots.txt": robots("https://cdn.example/shop/index.xml", *lapsed)
            + "\nUser-agent: GPTBot\nDisallow: /\n"
        },
        "cdn.example": {
            "/shop/index.xml": index("https://cdn.example/shop/products.xml"),
            "/shop/products.xml": urlset(
                "https://www.shop.example/",
                "https://www.shop.example/hats",
                "https://www.shop.example/hats?size=1&colour=red",
            ).replace("&amp;", "&" if week < 3 else "&amp;"),
        },
    }


def _blog(week: int) -> Sites:
    """Files that are each well-formed, and contradict one another."""
    base = "https://blog.example"
    paths = ["/", "/hello", "/tags", "/moved", "/drafts/plan", *(["/deleted"] if week > 1 else [])]
    feed_link = '<link rel="alternate" type="application/atom+xml" href="/feed.xml">'
    return {
        "blog.example": {
            "/robots.txt": robots("/sitemap.xml", rules="Disallow: /drafts/"),
            "/sitemap.xml": urlset(*(base + path for path in paths)),
            "/feed.xml": atom(f"{base}/hello", f"{base}/latest"),
            "/llms.txt": "# Blog\n\n## Posts\n\n- [Hello](/hello)\n- [Guide](/guide.md)\n",
            "/": html("Blog", "/hello", head=feed_link),
            "/hello": html("Hello"),
            "/latest": html("Latest"),
            "/tags": html("Tags", head=NOINDEX if week < 3 else ""),
            "/moved": redirect("/hello"),
        }
    }
