"""Small, correct documents for made-up sites."""

from collections.abc import Callable
from html import escape

from audit_spider.formats.sitemap import NAMESPACE
from audit_spider.tools.demo.web import Answer, Handler, Reply


def robots(*sitemaps: str, rules: str = "Allow: /") -> str:
    return f"User-agent: *\n{rules}\n" + "".join(f"Sitemap: {url}\n" for url in sitemaps)


def urlset(*urls: str) -> str:
    entries = "".join(f"<url><loc>{escape(url)}</loc></url>\n" for url in urls)
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<urlset xmlns="{NAMESPACE}">\n{entries}</urlset>'
    )


def index(*urls: str) -> str:
    entries = "".join(f"<sitemap><loc>{escape(url)}</loc></sitemap>\n" for url in urls)
    return f'<sitemapindex xmlns="{NAMESPACE}">\n{entries}</sitemapindex>'


def atom(*urls: str) -> str:
    rest = "<title>News</title><updated>2026-03-04T09:30:00Z</updated>"
    entries = "".join(
        f'<entry><id>{url}</id><link href="{url}"/>{rest}</entry>\n' for url in map(escape, urls)
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><id>urn:x:news</id>{rest}\n{entries}</feed>'


def html(title: str, *links: str, head: str = "") -> str:
    anchors = " ".join(f'<a href="{escape(link)}">more</a>' for link in links)
    return (
        f"<!doctype html><html><head><title>{title}</title>{head}</head>"
        f"<body><h1>{title}</h1><p>All about {title}.</p>{anchors}</body></html>"
    )


NOINDEX = '<meta name="robots" content="noindex">'


def redirect(to: str, status: int = 301) -> Answer:
    return status, {"Location": to}, ""


def moved_to(host: str) -> dict[str, Reply]:
    return {"*": lambda request: redirect(f"https://{host}{request.path}")}


def tidy_site(host: str, *paths: str) -> dict[str, Reply]:
    """A site on which every check passes."""
    listed = [f"https://{host}{path}" for path in ("/", *paths)]
    return {
        "/robots.txt": robots(f"https://{host}/sitemap.xml"),
        "/sitemap.xml": urlset(*listed),
        "/": html(f"Home of {host}", *paths),
        **{path: html(path.strip("/").title()) for path in paths},
    }


def behind_cloudflare(stored: str, upstream: str) -> Callable[[Handler], Answer]:
    hit = {"Server": "cloudflare", "CF-Cache-Status": "HIT", "Age": "361"}
    miss = {"Server": "cloudflare", "CF-Cache-Status": "MISS"}
    return lambda request: (200, miss, upstream) if "?" in request.path else (200, hit, stored)
