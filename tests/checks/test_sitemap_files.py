import gzip

import pytest
from support.memory import findings, fired
from support.sites import EXTENSIONS, HOME, POST, altered, sitemap

from audit_spider.tools.demo.documents import index, robots, urlset

GOOD = urlset(HOME, POST).replace("@", "a.example")


def serving(data):
    return fired(altered({"/sitemap.xml": data}), profile="discovery")


def test_malformed():
    assert serving(GOOD.replace("/post", "/post?a&b")) == {"sitemap.malformed"}
    assert serving(GOOD.replace("/post", "/post?a&amp;b")) == set()


@pytest.mark.parametrize(
    "gap", [" " * 3_000_000, f"<!--{' ' * 3_000_000}-->"], ids=["space", "comment"]
)
def test_a_long_gap_between_entries_is_no_flaw(gap):
    assert serving(GOOD.replace("</url>", f"</url>{gap}", 1)) == set()
    assert "sitemap.malformed" in serving(GOOD.replace("</url>", f"</url><!--{gap[4:-3]}", 1))


def test_compression():
    assert serving(gzip.compress(GOOD.encode()) + b"<!-- cached -->") == {"sitemap.compression"}
    assert serving(gzip.compress(GOOD.encode())) == set()


@pytest.mark.parametrize(
    "data",
    [
        GOOD.encode("utf-16"),
        GOOD.replace("UTF-8", "ISO-8859-1"),
        GOOD.replace("UTF-8", "utf-16"),
        "https://a.example/\n".encode("utf-16"),
    ],
    ids=["UTF-16", "declared Latin-1", "labelled UTF-16", "text"],
)
def test_encoding(data):
    assert serving(data) == {"sitemap.encoding"}


@pytest.mark.parametrize("label", ["utf8", "US-ASCII"])
def test_other_labels_for_utf_8(label):
    assert serving(GOOD.replace("UTF-8", label)) == set()


@pytest.mark.parametrize(("path", "severity"), [("/sitemap.xml", "warning"), ("/news.xml", "info")])
def test_empty(path, severity):
    site = altered({"/robots.txt": robots(f"https://@{path}"), path: urlset()})
    rows = findings(site, profile="discovery")
    assert [(row.check, row.severity) for row in rows] == [("sitemap.empty", severity)]


@pytest.mark.parametrize(("other", "severities"), [(GOOD, ["info"]), (urlset(), ["warning"] * 2)])
def test_an_empty_file_of_an_index(other, severities):
    files = {
        "/sitemap.xml": index("https://@/a.xml", "https://@/b.xml"),
        "/a.xml": other,
        "/b.xml": urlset(),
    }
    rows = findings(altered(files), profile="discovery")
    assert [(row.check, row.severity) for row in rows] == [("sitemap.empty", s) for s in severities]


def test_too_large():
    padding = b"<!--" + b" " * 1_000_000 + b"-->"
    entries = b"".join(b"<url><loc>https://a.example/%d</loc></url>%b" % (n, padding) for n in range(53))  # fmt: skip
    data = GOOD.encode().replace(b"</urlset>", entries + b"</urlset>")
    assert serving(gzip.compress(data, 1)) == {"sitemap.too-large"}


def test_too_many_entries():
    lines = "".join(f"https://a.example/{n}\n" for n in range(50_001))
    assert serving(lines) == {"sitemap.too-many-entries"}


@pytest.mark.parametrize(
    ("right", "wrong"),
    [
        ("http://www.sitemaps.org", "https://www.sitemaps.org"),
        ("http://www.w3.org/1999/xhtml", "https://www.w3.org/1999/xhtml"),
        ("http://www.w3.org/1999/xhtml", "http://www.w3.org/TR/xhtml11/xhtml11_schema.html"),
        ("<xhtml:link", "<link"),
        ("sitemap-image/1.1", "sitemap-image/1.0"),
        ("http://www.google.com/schemas/sitemap-news", "https://www.google.com/schemas/sitemap-news"),
    ],
)  # fmt: skip
def test_namespace(right, wrong):
    link = f'<xhtml:link rel="alternate" hreflang="en" href="{HOME}"/>'
    text = sitemap(EXTENSIONS + link)["/sitemap.xml"]
    assert serving(text) == set()
    assert serving(text.replace(right, wrong)) == {"sitemap.namespace"}


def test_a_wrong_namespace_that_nothing_uses_does_no_harm():
    assert serving(sitemap()["/sitemap.xml"].replace("http://www.w3", "https://www.w3")) == set()
