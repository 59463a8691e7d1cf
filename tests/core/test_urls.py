import random

import pytest

from audit_spider.core import urls


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/docs/", "/docs/index.html", True),
        ("/docs", "/docs/#top", True),
        ("/caf\u00e9", "/cafe%CC%81", True),
        ("/a/?p=1", "/a?p=1&utm_source=x", True),
        ("/a%2Fb", "/a/b", False),
        ("/a?p=1", "/a?p=2", False),
        ("/myindex.html", "/my", False),
    ],
)
def test_the_same_page(one, other, same):
    keys = {urls.page_key(f"https://a.example{path}") for path in (one, other)}
    assert (len(keys) == 1) == same


@pytest.mark.parametrize("start", ["https://a.example", "HTTP://u@A.example:80", "https://", ""])
def test_resolving_many_references_gives_what_resolving_each_does(start):
    rng = random.Random(start)
    pieces = [*"///..ab?#;:% é", "../", "./", "c.html", "https://b.example/"]
    for _ in range(500):
        path, *references = ("".join(rng.choices(pieces, k=rng.randrange(6))) for _ in range(20))
        base = f"{start}/{path}"
        each = [url for reference in references if (url := urls.resolve(base, reference))]
        assert list(urls.resolve_all(base, references)) == each, base


@pytest.mark.parametrize(
    "url", ["https://A.example/a", "https://a.example:443/a", "https://u@a.example./a"]
)
def test_a_plain_path_does_not_make_its_origin_comparable(url):
    assert urls.comparable(url) == "https://a.example/a"


@pytest.mark.parametrize("domain", ["a.xn--55qx5d.cn", "xn--80a.xn--p1ai", "a.co.uk"])
def test_a_suffix_in_punycode_is_known_like_any_other(domain):
    assert urls.registrable(f"www.{domain}") == domain and urls.has_known_suffix(domain)
