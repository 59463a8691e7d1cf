"""What only the links between all the pages show."""

from pathlib import Path

import pytest
from support import Results
from support.shops import GONE, A, product, roots, shop, whole

import audit_spider
from audit_spider.tools.demo.documents import NOINDEX, atom, html, index, redirect, robots, urlset


def test_a_healthy_shop_has_no_finding():
    results = whole(shop(45))
    assert results.findings == []
    assert results.domains[0]["pages_examined"] == results.domains[0]["pages_known"] == 49


def test_a_broken_link_is_one_finding_with_the_pages_that_have_it():
    site = shop(45) | {f"/products/{n}": product(n, "/terms#top", "/terms") for n in range(12)}
    results = whole(site)
    [row] = results.findings
    assert (row["check"], row["severity"], row["subject"]) == (
        "link.broken",
        "warning",
        f"{A}/terms",
    )
    assert "linked from 12 pages" in row["message"]
    sources = {link["source"] for link in results.links if link["target"] == f"{A}/terms"}
    assert row["document"] in sources == {f"{A}/products/{n}" for n in range(12)}


@pytest.mark.parametrize(
    ("link", "answer", "broken"),
    [
        ("/x", (410, {}, ""), True),
        ("/x", (500, {}, ""), True),
        ("/x", redirect("/y"), True),
        ("/x", redirect("/x"), True),
        ("/x", html("Page not found"), True),
        ("/x?id=7", GONE, True),
        ("/x.pdf", GONE, True),
        ("https://gone.a.example/x", None, True),
        ("/x", (401, {}, ""), False),
        ("/x", (403, {}, ""), False),
        ("/x", (302, {"Location": "/x", "Set-Cookie": "a=1"}, ""), False),
        ("/x", redirect("https://partner.example/gone"), False),
        ("https://partner.example/gone", None, False),
        ("/x?add-to-cart=7", GONE, False),
        ("/cdn-cgi/l/email-protection", None, False),
    ],
)
def test_what_counts_as_broken(link, answer, broken):
    site = shop(5) | {"/products/0": product(0, link), link.partition("?")[0]: answer or GONE}
    results = whole(site, {"partner.example": {}})
    subject = link if "://" in link else A + link
    assert roots(results) == ({("link.broken", subject)} if broken else set())
    assert results.domains[0]["conclusive"]
    assert not [ask for ask in results.asked if ask.url.host == "partner.example"]


def test_a_loop_that_robots_txt_closes_is_a_login_that_wants_cookies():
    site = shop(5) | {"/products/0": product(0, "/admin/"), "/admin/": redirect("/admin/", 302)}
    site["/robots.txt"] = f"User-agent: *\nDisallow: /admin/\nSitemap: {A}/sitemap.xml"
    assert roots(whole(site, owner=True)) == set()


def test_a_listed_page_that_is_broken_is_told_once():
    results = whole(shop(45) | {"/products/7": GONE})
    assert roots(results) == {("agreement.sitemap-broken", f"{A}/products/7")}
    assert results.subjects("link.broken") == {f"{A}/products/7"}


@pytest.mark.parametrize(("alive", "errors"), [(0, {"site.pages-lost"}), (5, set())])
def test_a_site_whose_links_are_all_dead_is_an_error(alive, errors):
    paths = [f"/{n}" for n in range(20)]
    results = whole({"/": html("Home", *paths)} | {path: html(path) for path in paths[:alive]})
    assert {check for check, _ in roots(results, "error")} == errors
    assert len(results.subjects("link.broken")) == 20 - alive


@pytest.mark.parametrize(
    ("answer", "fires"),
    [
        (redirect("/products/1"), True),
        (html("Moved", head='<meta http-equiv="refresh" content="0; url=/products/1">'), True),
        (redirect("/gate?next=old", 302), False),
    ],
)
def test_a_link_that_redirects(answer, fires):
    site = shop(5) | {"/products/0": product(0, "/old"), "/old": answer, "/gate": html("Age")}
    assert whole(site).subjects("link.redirect") == ({f"{A}/old"} if fires else set())


def with_listed(site, *paths):
    entries = "".join(f"<url><loc>{A}{path}</loc></url>" for path in paths)
    pages = {path: html(path, "/", path) for path in paths}
    return (
        site
        | pages
        | {"/sitemap.xml": site["/sitemap.xml"].replace("</urlset>", entries + "</urlset>")}
    )


def test_an_orphan_is_a_listed_page_to_which_nothing_leads():
    site = with_listed(shop(45), "/alone", "/moved-here", "/folder/")
    site |= {
        "/products/0": product(0, "/old", "/folder/index.html"),
        "/old": redirect("/moved-here"),
    }
    site["/folder/index.html"] = site["/folder/"]
    assert whole(site).subjects("page.orphan") == {f"{A}/alone"}


@pytest.mark.parametrize(
    ("changes", "settings"),
    [
        ({}, {"whole": False, "max_pages": 30}),
        ({}, {"excludes": ("/aisles/1",)}),
        ({"/aisles/1": (503, {}, "")}, {}),
        ({"/": html("An application")}, {}),
    ],
)
def test_no_orphan_is_claimed_unless_every_page_was_read(changes, settings):
    site = with_listed(shop(45), "/alone") | changes
    assert whole(site, **settings).subjects("page.orphan") == set()


def test_a_link_that_was_left_out_still_leads_to_its_page():
    site = with_listed(shop(5), "/kettle") | {"/products/0": product(0, "/kettle?add-to-cart=1")}
    assert whole(site).findings == []


def test_a_linked_page_that_gave_no_answer_is_named():
    site = shop(100) | {"/products/0": product(0, "/outlet/"), "/outlet/": (503, {}, "")}
    found = [(row["check"], row["subject"], row["outcome"]) for row in whole(site).findings]
    assert found == [("link.broken", f"{A}/outlet/", "unknown")]


def test_menus_that_a_script_makes_are_one_finding():
    site = shop(45) | {
        "/": html("Home", "/products/0"),
        **{f"/aisles/{n}": html(f"A{n}") for n in range(3)},
    }
    assert whole(site).subjects("page.orphan") == {"a.example"}


def build(files, host="a.example"):
    for name, text in files.items():
        Path("site", name).parent.mkdir(parents=True, exist_ok=True)
        Path("site", name).write_text(text)
    audit_spider.audit(host, site_dir="site", output="run.sqlite")
    return Results("run.sqlite")


BUILT = {
    "index.html": html("Home", "/about", "docs"),
    "about.html": html("About"),
    "docs/index.html": html("Docs", "intro.html"),
    "docs/intro.html": html("Intro"),
    "robots.txt": robots(f"{A}/sitemap.xml"),
    "sitemap.xml": urlset(f"{A}/", f"{A}/about", f"{A}/docs/", f"{A}/docs/intro.html"),
}


def test_built_pages_that_nothing_names():
    results = build(
        BUILT
        | {
            "drafts/prices/index.html": html("New prices"),
            "about-old.html": html("About us"),
            "thanks.html": html("Thank you"),
            "hidden.html": html("Hidden", head=NOINDEX),
            "404.html": html("Oh dear", "/de/404.html"),
            "500.html": html("Sorry"),
            "google0123456789abcdef.html": "google-site-verification: google0123456789abcdef.html",
            "yandex_0123456789abcdef.html": html("Verification"),
            "parts/footer.html": "<div>A part of other pages</div>",
        }
    )
    assert {(row["check"], row["subject"], row["severity"]) for row in results.findings} == {
        ("page.stray", f"{A}/drafts/prices/", "warning"),
        ("page.stray", f"{A}/about-old.html", "warning"),
        ("page.stray", f"{A}/thanks.html", "info"),
    }


def test_while_a_page_is_unread_only_drafts_are_called_stray():
    built = {"/thanks.html": html("Thank you"), "/prices-draft.html": html("New prices")}
    Path("site").mkdir()
    for path, text in built.items():
        Path(f"site{path}").write_text(text)
    results = whole(shop(5) | built, site_dir="site", excludes=("/products/1",))
    assert results.subjects("page.stray") == {f"{A}/prices-draft.html"}


def test_a_linked_draft_is_never_to_be_added_to_the_sitemap():
    site = shop(5) | {"/products/0": product(0, "/drafts/prices/", "/draft-beer/")}
    site |= {"/drafts/prices/": html("New prices"), "/draft-beer/": html("Draft beer")}
    fixes = {row["subject"]: row["fix"] for row in whole(site).findings}
    assert "noindex" in fixes.pop(f"{A}/drafts/prices/")
    assert fixes == {f"{A}/draft-beer/": None}


def test_a_file_with_two_addresses_counts_once():
    docs = html("Docs", "/docs/intro.html", "/gone", head='<link rel="canonical" href="/lost">')
    results = build(BUILT | {"docs/index.html": docs})
    assert {f"{A}/docs", f"{A}/docs/"} <= {row["url"] for row in results.pages}
    assert results.subjects("agreement.canonical-broken") == {f"{A}/docs/"}
    [link] = [row for row in results.findings if row["check"] == "link.broken"]
    assert link["message"] == f"HTTP 404; it is linked from {A}/docs/"


def test_a_link_that_only_some_static_hosts_answer_is_unknown():
    results = build(BUILT | {"about.html": html("About", "/about/", "http://www.a.example/docs/")})
    assert [(r["check"], r["outcome"]) for r in results.findings] == [("link.broken", "unknown")]
    assert {row["host"] for row in results.pages} == {"a.example"}


@pytest.mark.parametrize(("host", "outcome"), [("ann.github.io", "unknown"), ("a.example", "fail")])
def test_a_link_into_a_folder_that_another_repository_may_publish(host, outcome):
    home = html("Home", "/handbook/", "/docs/", "/docs/gone.html", "/gone.html")
    results = build({"index.html": home, "docs/index.html": html("Docs")}, host)
    rows = (row for row in results.findings if row["check"] == "link.broken")
    assert {row["subject"].partition(host)[2]: row["outcome"] for row in rows} == {
        "/handbook/": outcome,
        "/docs/gone.html": "fail",
        "/gone.html": "fail",
    }


def test_the_home_page_at_a_missing_address_adds_no_links_of_its_own():
    home = html("Home", "?page=2", "/gone")
    site = {"/": home, "/gone": home}
    asked = {ask.url.target for ask in whole(site).asked}
    assert {"/?page=2", "/gone"} <= asked
    assert "/gone?page=2" not in asked


def test_a_trap_is_named_and_leaves_the_audit_conclusive():
    links = [f"/products/{n}?PHPSESSID=0123456789abcdef" for n in (1, 2)]
    results = whole(shop(5) | {"/products/0": product(0, *links)})
    assert roots(results, "info") == {("site.crawler-trap", f"{A}/*?PHPSESSID=*")}
    assert results.domains[0]["conclusive"]


@pytest.mark.parametrize("is_there", [True, False])
def test_a_sitemap_of_a_language_that_nothing_names(is_there):
    german = [f"/de/thema-{n}" for n in range(106)]
    site = shop(5) | {path: html(path) for path in german} | {"/products/0": product(0, *german)}
    site |= {"/de/sitemap.xml": urlset(*(A + path for path in german))} if is_there else {}
    found = [(row["check"], row["paste"]) for row in whole(site).findings]
    if is_there:
        assert found == [("sitemap.undeclared", f"Sitemap: {A}/de/sitemap.xml")]
    else:
        assert found == [("agreement.unlisted-indexable", None)] * 106


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_whole_site_has_all_its_sitemaps_and_feeds_read(is_whole):
    site = shop(136)
    files = {f"/map-{n}.xml": urlset(f"{A}/products/{n}") for n in range(136)}
    site |= files | {"/index.xml": index(f"{A}/sitemap.xml", *(A + path for path in files))}
    feed = '<link rel="alternate" type="application/atom+xml" href="/aisles/2.xml">'
    site["/aisles/2"] = site["/aisles/2"].replace("</head>", f"{feed}</head>")
    site |= {
        "/robots.txt": robots(f"{A}/index.xml"),
        "/aisles/2.xml": atom(f"{A}/products/40") + "&",
    }
    sample = {"whole": False, "max_sitemaps": 50}
    results = whole(site, **{} if is_whole else sample)
    assert results.failed() == ({"feed.malformed"} if is_whole else set())
    assert results.domains[0]["inventory_complete"] is is_whole


def test_each_page_has_its_depth_and_its_inlinks():
    site = shop(25) | {"/products/0": product(0, "/products/1", "/products/0")}
    site["/products/2"] = product(2).replace('href="/"', 'rel="nofollow" href="/"')
    results = whole(site)
    pages = results.by("pages", "url")
    facts = {
        url: (pages[A + url]["depth"], pages[A + url]["inlinks"])
        for url in site
        if A + url in pages
    }
    assert (facts["/"], facts["/aisles/1"]) == ((0, 27), (1, 1))
    assert (facts["/products/0"], facts["/products/1"]) == ((2, 1), (2, 2))
    assert (pages[f"{A}/products/1"]["title"], pages[f"{A}/"]["host"]) == ("Product 1", "a.example")
    assert [link["source"] for link in results.links if link["nofollow"]] == [f"{A}/products/2"]
