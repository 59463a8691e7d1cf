import pytest
from support.memory import findings, fired, run_in_memory
from support.sites import MAP, altered

from audit_spider.tools.demo.documents import index, redirect, urlset

A = "https://a.example"
PAGES = urlset(f"{A}/", f"{A}/post")


def test_nested_index():
    changes = {"/sitemap.xml": index("https://@/i"), "/i": index("https://@/s"), "/s": PAGES}
    assert fired(altered(changes)) == {"sitemap.nested-index"}


LOOPING = index("https://@/s", "https://@/posts.xml")


@pytest.mark.parametrize(
    ("changes", "severity", "complete"),
    [
        ({"/sitemap.xml": LOOPING, "/posts.xml": redirect("/sitemap.xml")}, "error", False),
        ({"/sitemap.xml": LOOPING, "/posts.xml": LOOPING}, "error", False),
        ({"/sitemap.xml": index("https://@/s", MAP)}, "warning", True),
    ],
    ids=["a redirect", "a rewrite", "its own URL"],
)
def test_index_loop(changes, severity, complete):
    changes = changes | {"/s": PAGES}
    (row,) = findings(altered(changes))
    assert (row.check, row.severity) == ("sitemap.index-loop", severity)
    results = run_in_memory(altered(changes), "a.example")
    assert results.domains[0]["inventory_complete"] is complete
    assert results.by("sitemaps", "url")[f"{A}/sitemap.xml"]["complete"] is complete


def test_an_entry_that_redirects_to_another_sitemap_is_no_loop():
    changes = {"/sitemap.xml": LOOPING, "/posts.xml": redirect("/s"), "/s": PAGES}
    assert fired(altered(changes)) == set()
