"""Families of URLs without end are cut and named. Large families of real pages are read."""

import hashlib
import itertools
import re
from datetime import date, timedelta
from urllib.parse import parse_qsl, urlencode

import pytest
from support.shops import GONE, A, canonical, product, roots, shop, whole

from audit_spider.tools.demo.documents import html, urlset


def query_of(request):
    return dict(parse_qsl(request.path.partition("?")[2]))


def numbers_of(request):
    return [int(number) for number in re.findall(r"-?(?<!\d-)\d+|\d+", request.path)]


def noise(text):
    """Words that no other page has."""
    return "".join(chr(97 + byte % 26) for byte in hashlib.sha256(text.encode()).digest()[:9])


def months(spelt, with_days=False):
    def reply(request):
        year, month, *day = map(abs, numbers_of(request))
        first = date(year, month, 1)
        if day:
            return html(noise(request.path), spelt(first))
        links = [spelt(first + timedelta(days)) for days in (-1, 32)]
        links += [f"{spelt(first)}/{day}" for day in range(1, 29) if with_days]
        return html(noise(request.path), *links)

    return reply


FACETS = {
    name: [f"{name}{letter}" for letter in "abcdefgh"] for name in ("color", "size", "brand", "cut")
}


def filters(request):
    chosen = query_of(request)
    links = (chosen | {name: one} for name, values in FACETS.items() for one in values)
    queries = (f"/start?{urlencode(sorted(link.items()))}" for link in links)
    return html(noise(request.path), "/products/1", *queries)


def path_filters(request):
    chosen = {part[:-1]: part for part in request.path.split("/")[2:] if part}
    links = (chosen | {name: one} for name, values in FACETS.items() for one in values)
    return html(noise(request.path), *("/f/" + "/".join(sorted(link.values())) for link in links))


def counting(request):
    return html(noise(request.path), f"/start?n={int(query_of(request).get('n', 0)) + 1}")


def sorting(request):
    tokens = (noise(request.path + letter) for letter in "abc")
    return html("The list", *(f"/start?order={token}" for token in tokens))


TRAPS = {
    "a calendar in the query": ("calendar", "/cal?y=2026&m=9", months(lambda d: f"/cal?y={d.year}&m={d.month}")),
    "a calendar in the path": ("calendar", "/events/2026/09", months(lambda d: f"/events/{d.year}/{d.month:02}")),
    "a calendar with days": ("calendar", "/events/2026-09", months(lambda d: f"/events/{d.year}-{d.month:02}", True)),
    "a counter": ("sequence", "/start", counting),
    "filters": ("filters", "/start", filters),
    "filters in the path": ("filters", "/f/", path_filters),
    "orders of one list": ("copies", "/start", sorting),
    "relative links": ("loop", "/app/", lambda request: html(request.path, *(f"{word}/" for word in "abcdefghij"))),
}  # fmt: skip


@pytest.mark.parametrize("name", TRAPS)
def test_a_trap_is_cut_and_named(name):
    kind, start, reply = TRAPS[name]

    def in_the_trap(request):
        return (
            reply(request)
            if request.path.startswith(start[:3]) and "." not in request.path
            else GONE
        )

    site = shop(45) | {"/products/0": product(0, start), "/products/44": GONE, "*": in_the_trap}
    results = whole(site, max_pages=2000)
    assert len(results.asked) < 49 + 400
    assert roots(results) == {("agreement.sitemap-broken", f"{A}/products/44")}
    words = {"calendar": "calendar", "sequence": "series", "filters": "filters", "copies": "same few", "loop": "relative"}  # fmt: skip
    traps = [row["message"] for row in results.findings if row["check"] == "site.crawler-trap"]
    assert any(words[kind] in message for message in traps)
    assert not any("session" in (row["fix"] or "") for row in results.findings)
    assert results.domains[0]["conclusive"]
    assert "urls_in_traps" in {row["kind"] for row in results.cuts}


@pytest.mark.parametrize("form", ["?PHPSESSID=", ";jsessionid=", "?s="])
def test_session_ids_are_dropped_and_every_page_is_still_read(form):
    plain, visits = shop(200, listed=False), itertools.count()

    def with_session(request):
        page = plain.get(re.split("[?;]", request.path)[0])
        token = f"{form}{noise(str(next(visits)))}"
        return re.sub(r'href="[^"]*', lambda link: link[0] + token, page) if page else GONE

    results = whole({"*": with_session}, max_pages=2000)
    assert {re.split("[?;]", row["url"])[0] for row in results.pages} == {
        A + path for path in plain
    }
    assert len(results.pages) < len(plain) + 100
    [fix] = [row["fix"] for row in results.findings if row["check"] == "site.crawler-trap"]
    assert "Do not disallow" in fix


def by_id(request):
    n = int(query_of(request)["id"])
    return html(f"Item {n}", f"/item?id={(n + 1) % 500}") if n < 500 else GONE


def paged(request):
    """It has no last page, but all after the first 150 are empty."""
    n = int(query_of(request)["page"])
    items = [f"/post/{n}-{m}" for m in range(2) if n < 150]
    return html(f"Page {n}", *items, f"/list?page={n + 1}", head=canonical("/list?page=0"))


def reviews(request):
    """Past its end it answers too, but only links back."""
    n = int(query_of(request)["page"])
    return html(
        noise(request.path), *(f"/reviews?page={m}" for m in (n - 1, n + 1) if 0 <= m < max(n, 200))
    )


def variants(request):
    if request.path.startswith("/all"):
        return html("All", *(f"/p/{n}?colour={one}" for n in range(150) for one in ("red", "blue")))
    path = request.path.partition("?")[0]
    return html(path, head=canonical(path)) if path.startswith("/p/") else GONE


def archive(request):
    year, month = numbers_of(request)
    onward = date(year, month, 1) - timedelta(1)
    links = [f"/archive/{onward.year}/{onward.month:02}"] if onward.year >= 2000 else []
    return html(f"Month {month} of {year}", *links) if year <= 2026 else GONE


def languages(request):
    n, language = int(query_of(request)["id"]), query_of(request)["lang"]
    links = [f"/read?id={n}&lang={other}" for other in ("de", "en", "fr")]
    return (
        html(
            f"{language} {n}",
            *links,
            *(f"/read?id={m}&lang={language}" for m in {0, 1, min(n + 1, 149)}),
        )
        if n < 150
        else GONE
    )


def tree(request):
    depth = request.path.count("/")
    is_there = re.fullmatch(r"/t/(?:[0-3]/){0,4}", request.path)
    return html("Folder", *(f"{n}/" for n in range(4) if depth < 6)) if is_there else GONE


@pytest.mark.parametrize(
    ("start", "reply", "prefix", "pages"),
    [
        ("/item?id=0", by_id, "/item", 500),
        ("/list?page=0", lambda r: paged(r) if "/list?" in r.path else html(r.path) if "/post" in r.path else GONE, "/post", 300),
        ("/archive/2026/09", lambda r: archive(r) if "/archive" in r.path else GONE, "/archive", 321),
        ("/read?id=0&lang=en", languages, "/read", 450),
        ("/reviews?page=0", reviews, "/reviews", 200),
        ("/all", variants, "/p/", 450),
        ("/t/", tree, "/t/", 341),
    ],
)  # fmt: skip
@pytest.mark.slow
def test_real_pages_that_look_alike_are_all_read(start, reply, prefix, pages):
    place = start.partition("?")[0] if reply in (by_id, languages, reviews) else "*"
    results = whole({"/": html("Home", start), place: reply}, max_pages=2000)
    assert sum(row["url"].startswith(A + prefix) for row in results.pages) == pages
    assert results.domains[0]["conclusive"]
    assert bool(results.subjects("site.crawler-trap")) is (prefix == "/post")


def test_a_home_page_with_relative_links_that_answers_for_all_is_not_followed_for_ever():
    home = html("Manual", "api/", "guide/", "/legal/")
    sections = {"/api/": html("API"), "/guide/": html("Guide")}
    site = {"/robots.txt": "", "/sitemap.xml": urlset(f"{A}/"), "/": home} | sections
    results = whole(site | {"*": home})
    assert len(results.pages) == 6 and results.domains[0]["conclusive"]
    mirrored = {"/legal/": home, "/legal/api/": html("Old API", "/deep"), "/deep": html("Deep")}
    results = whole(site | mirrored, output="mirrored.sqlite")
    assert f"{A}/deep" in {row["url"] for row in results.pages}


def test_only_the_links_of_real_pages_are_broken_where_the_home_page_answers_for_all():
    sections = {f"/s{n}/": html(f"Section {n}") for n in range(6)}
    missing = [f"/gone{n}/" for n in range(12)]
    home = html("Manual", *(path[1:] for path in sections), *missing)
    site = {"/robots.txt": "", "/sitemap.xml": urlset(f"{A}/"), "/": home} | sections
    results = whole(site | {"*": home})
    assert results.subjects("link.broken") == {A + path for path in missing}
    assert not results.subjects("site.pages-lost")


def test_a_real_page_is_read_though_a_copy_of_the_home_page_named_it_first():
    home = html("Manual", "api/", "/old/")
    steps = {"/api/": "/a", "/a": "/b", "/b": "/old/api/api/", "/old/api/api/": "/deep"}
    site = {path: html(noise(path), link) for path, link in steps.items()}
    results = whole(site | {"/robots.txt": "", "/sitemap.xml": urlset(f"{A}/"), "*": home})
    assert f"{A}/deep" in results.subjects("link.broken")


@pytest.mark.parametrize(
    "root", [(302, {"Location": "/en/"}, ""), '<meta http-equiv="refresh" content="0; url=/en/">']
)
def test_a_home_page_behind_a_redirect_is_real_though_it_answers_for_all(root):
    home = html("Manual", "/en/", "/en/guide", "/gone")
    site = {"/robots.txt": "", "/": root, "/en/guide": html("Guide")}
    assert whole(site | {"*": home}).subjects("link.broken") == {f"{A}/gone"}
