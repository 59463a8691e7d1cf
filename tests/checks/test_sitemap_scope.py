from support.memory import findings, fired
from support.sites import HOME, POST, altered, sitemap

from audit_spider.tools.demo.documents import index, robots, urlset

UNDECLARED = {"/robots.txt": robots()}
ADVICE = "sitemap.undeclared"


def discovered(changes, others=None, **settings):
    return fired(altered(changes) | (others or {}), profile="discovery", **settings)


def test_private_url():
    assert discovered(sitemap("", "http://localhost:1313/post")) == {"sitemap.private-url"}


def test_http_urls():
    insecure = {"/sitemap.xml": urlset("http://@/", "http://@/post")}
    (row,) = findings(altered(insecure), profile="discovery")
    assert (row.check, row.severity) == ("sitemap.http-urls", "warning")
    assert "only http:// URLs (2)" in row.message
    assert row.paste == "https://a.example/"


def test_an_http_site_may_list_http_urls():
    site = {"/robots.txt": robots("http://@/sitemap.xml"), "/sitemap.xml": urlset("http://@/")}
    assert fired(altered(site), "http://a.example", profile="discovery") == set()


def test_no_public_proof():
    listing = sitemap("", "https://b.example/")
    silent = {"b.example": {"/robots.txt": robots()}}
    consenting = {"b.example": {"/robots.txt": robots("https://a.example/sitemap.xml")}}
    assert discovered(listing, silent) == {"sitemap.no-public-proof"}
    assert discovered(listing, {"b.example": {"*": (503, {}, "")}}) == {"sitemap.no-public-proof?"}
    assert discovered(listing, consenting) == set()


def test_a_submitted_sitemap_has_the_targets_consent():
    cdn = {"cdn.example": {"/s.xml": urlset("https://a.example/other")}}
    assert discovered({}, cdn, sitemaps=("https://cdn.example/s.xml",)) == set()
    assert discovered({"/deep/s.xml": urlset(POST)}, sitemaps=("/deep/s.xml",)) == set()


def test_www_mismatch():
    listing = sitemap("", "https://www.@/")
    assert discovered(listing, {"www.a.example": {}}) == {"sitemap.www-mismatch"}


def test_out_of_scope():
    listing = sitemap("", "https://@:8443/post")
    assert discovered(UNDECLARED | listing) == {"sitemap.out-of-scope", ADVICE}
    assert discovered(listing) == set()


def test_an_index_at_the_root_lends_its_scope_to_each_language():
    hugo = {
        "/sitemap.xml": index("https://@/en/sitemap.xml", "https://@/de/sitemap.xml"),
        "/en/sitemap.xml": urlset(HOME, POST),
        "/de/sitemap.xml": urlset("https://@/de/"),
    }
    assert discovered(UNDECLARED | hugo) == {ADVICE}
