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
