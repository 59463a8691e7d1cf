"""A site that places itself on another host, and the healthy sites that look like one."""

import pytest
from support.memory import findings
from support.sites import causes

from audit_spider.core.model import Reason
from audit_spider.core.scope import Ignore
from audit_spider.tools.demo.documents import atom, html, index, moved_to, robots, urlset

OWN = "https://site.example"
PATHS = ("/", "/about/", "/prices/")
WRONG = {"site.wrong-base-url"}
LOCKED = {"*": (401, {}, "")}


def built(line=OWN, locs=OWN, canonicals=None, feed=None, head=""):
    """A site whose Sitemap line, sitemap, canonicals and feed each have a base URL, or are none."""
    files = {"/robots.txt": robots(*([f"{line}/sitemap.xml"] if line else []))}
    if locs:
        files["/sitemap.xml"] = urlset(*(locs + path for path in PATHS))
    if feed:
        files["/feed.xml"] = atom(*(feed + path for path in PATHS[1:]))
        head += f'<link rel="alternate" type="application/atom+xml" href="{feed}/feed.xml">'
    for path in PATHS:
        canonical = f'<link rel="canonical" href="{canonicals}{path}">' if canonicals else ""
        files[path] = html(f"Page {path.strip('/')}", *PATHS, head=head + canonical)
    return files


def loud(site, others=None, **options):
    return causes(findings({"site.example": site} | (others or {}), **options), "warning")


@pytest.mark.parametrize("profile", ["discovery", "full"])
@pytest.mark.parametrize(
    ("host", "answers"),
    [
        ("staging.site.example", LOCKED),
        ("inner.site.example", LOCKED),
        ("old-name.example", moved_to("site.example")),
        ("old-name.example", {"*": Reason.TIMEOUT}),
        ("original.example", built(*["https://original.example"] * 3)),
        ("site-1234.herokuapp.com", {}),
        ("lapsed.example", None),
        ("www.example.com", None),
        ("localhost:1313", None),
    ],
)
@pytest.mark.parametrize("line_too", [False, True])
def test_every_listed_url_is_on_another_host(host, answers, line_too, profile):
    base, others = f"https://{host}", {} if answers is None else {host: answers}
    site = built(line=base if line_too else OWN, locs=base)
    assert loud(site, others, profile=profile) == WRONG


@pytest.mark.parametrize("copy", ["staging.site.example", "site-1234.herokuapp.com"])
def test_a_copy_that_serves_the_same_files_does_not_vouch(copy):
    site = built(locs=f"https://{copy}")
    assert loud(site, {copy: site}) == WRONG


@pytest.mark.parametrize(
    "site",
    [
        built(line="https://staging.site.example", canonicals="https://staging.site.example"),
        built(line="https://staging.site.example"),
        built(canonicals="https://other.example"),
        built(None, None, "http://localhost:4000", "http://localhost:4000"),
        built(None, None, feed="https://other.example"),
        built(feed="http://localhost:4000"),
    ],
)
def test_other_files_place_it_elsewhere(site):
    assert loud(site) == WRONG


@pytest.mark.parametrize("where", ["locs", "canonicals"])
@pytest.mark.parametrize(
    "base", [f"{OWN}/blog", f"{OWN}:8443", "https://www.site.example", "https://old.example/blog"]
)
def test_the_base_has_a_part_that_the_site_lacks(base, where):
    def on_443(reply):
        return lambda request: reply if request.ask.url.port == 443 else Reason.REFUSED

    site = {path: on_443(reply) for path, reply in built(**{where: base}).items()}
    assert loud(site) == WRONG


def test_the_base_lacks_the_path_below_which_the_site_is_served():
    site = {f"/project{path}": reply for path, reply in built().items()}
    assert loud(site, base_path="/project/") == WRONG


def test_a_sitemap_may_list_one_section_whose_pages_are_there():
    section = {f"/en{path}": reply for path, reply in built().items()}
    assert loud(built(locs=f"{OWN}/en") | section) == set()
    assert not loud(built(canonicals=f"{OWN}/en") | section) & WRONG


def test_production_redirects_to_staging():
    staging = "staging.site.example"
    assert loud(moved_to(staging), {staging: built(*[f"https://{staging}"] * 3)}) == WRONG


def test_all_pages_but_the_home_page_name_a_preview_host():
    site = built(canonicals="https://shop-git-main.vercel.app") | {"/": built(canonicals=OWN)["/"]}
    assert loud(site) == WRONG


def test_an_index_names_only_another_host():
    other = "https://other.example"
    site = built(locs=None) | {
        "/sitemap.xml": index(f"{other}/en.xml"),
        "/en.xml": urlset(*(other + path for path in PATHS)),
        "/": html("Home", head=f'<meta http-equiv="refresh" content="0; url={other}/about/">'),
    }
    assert loud(site, {"other.example": {"*": Reason.TIMEOUT}}) == WRONG


def test_it_names_both_origins_and_the_setting_and_no_other_fix_is_given():
    hugo = '<meta name="generator" content="Hugo 0.111.3">'
    staging = "https://staging.site.example"
    site = built(locs=staging, canonicals=staging, head=hugo)
    rows = findings({"site.example": site, "staging.site.example": LOCKED})
    [cause] = [row for row in rows if not row.cause]
    assert (cause.subject, cause.severity, cause.paste) == ("site.example", "error", f"{OWN}/")
    assert f"at {OWN}/, but" in cause.message
    assert f"at {staging} by 3 of the 3 URLs in its sitemap and the canonical" in cause.message
    assert "baseURL" in cause.fix
    assert len(rows) > 1
    assert {row.fix for row in rows} == {cause.fix}


def test_ignoring_it_ignores_its_consequences():
    ignore = Ignore("site.wrong-base-url", "*", "a mirror")
    rows = findings({"site.example": built(canonicals="https://b.example")}, ignores=(ignore,))
    assert [row.ignored for row in rows] == ["a mirror"] * 4


def test_a_fault_of_its_own_is_not_folded():
    site = built(canonicals="https://other.example") | {"/prices/": (404, {}, "")}
    assert loud(site) == WRONG | {"agreement.sitemap-broken"}


def sibling(name, *declared):
    return {name: {"/robots.txt": robots(*declared), "/": html(name), "/guide/": html("Guide")}}


def lists(*hosts):
    listed = (f"https://{host}{path}" for host in hosts for path in ("/", "/guide/"))
    return built() | {"/sitemap.xml": urlset(*listed)}


GROUP = "https://group.example"
CDN = "https://files.s3.amazonaws.com"
HEALTHY = {
    "a sitemap on a CDN": (built(line=CDN), {"files.s3.amazonaws.com": built()}),
    "an index of files on a CDN": (
        built() | {"/sitemap.xml": index(f"{CDN}/sitemap.xml")},
        {"files.s3.amazonaws.com": built()},
    ),
    "a portal": (
        lists("docs.site.example", "shop.site.example"),
        sibling("docs.site.example", f"{OWN}/sitemap.xml")
        | sibling("shop.site.example", f"{OWN}/sitemap.xml"),
    ),
    "a portal of one developer site": (
        lists("dev.site.example"),
        sibling("dev.site.example", f"{OWN}/sitemap.xml"),
    ),
    "the sitemap of a developer site": (
        built(line="https://dev.site.example", locs=None),
        {
            "dev.site.example": sibling("dev")["dev"]
            | {"/sitemap.xml": urlset("https://dev.site.example/guide/")}
        },
    ),
    "a country site": (built(line=GROUP, locs=None), {"group.example": built(GROUP, GROUP)}),
    "a country site on the group's server": (
        built(GROUP, GROUP, canonicals=OWN),
        {"group.example": built(GROUP, GROUP)},
    ),
    "a redirect to en.": (
        moved_to("en.site.example"),
        {"en.site.example": built(*["https://en.site.example"] * 3)},
    ),
    "a home page that redirects to en.": (
        built(locs="https://en.site.example") | {"/": moved_to("en.site.example")["*"]},
        {"en.site.example": built()},
    ),
    "a link blog": (built() | {"/feed.xml": atom("https://news.example/story")}, {}),
}


@pytest.mark.parametrize("name", HEALTHY)
def test_healthy_look_alikes_pass(name):
    assert loud(*HEALTHY[name]) == set()


def test_a_sibling_that_does_not_vouch_is_no_wrong_base():
    docs = sibling("docs.site.example")
    assert loud(lists("docs.site.example"), docs) == {"sitemap.no-public-proof"}


def test_posts_that_first_appeared_elsewhere_are_no_wrong_base():
    site = built(canonicals="https://magazine.example") | {"/": built(canonicals=OWN)["/"]}
    assert loud(site) == {"agreement.sitemap-not-canonical"}


def test_a_staging_site_may_name_production():
    rows = findings({"staging.site.example": built(canonicals=OWN), "site.example": built()})
    assert not causes(rows) & WRONG
