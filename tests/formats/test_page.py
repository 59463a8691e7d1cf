import pytest
from support.responses import response

from audit_spider.formats import page


@pytest.mark.parametrize(
    ("headers", "head", "noindex"),
    [
        ("X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: googlebot: nofollow, none", "", True),
        ("X-Robots-Tag: bingbot: nofollow, noindex", "", False),
        ("X-Robots-Tag: bingbot: nofollow | X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: max-image-preview: none", "", False),
        ("X-Robots-Tag: unavailable_after: Mon, 25 Jun 2040 15:00:00 GMT, noindex", "", True),
        ("", '<meta NAME="ROBOTS" content="NoIndex,follow">', True),
        ("", '<body><meta name="googlebot" content="none">', True),
        ("", '<meta name="googlebot-news" content="noindex">', False),
        ("", '<meta name="robots" content="index, max-image-preview:none">', False),
        ("", '<!-- <meta name="robots" content="noindex"> -->', False),
        ("", "<script>'<meta name=robots content=noindex>'</script>", False),
    ],
)
def test_noindex(headers, head, noindex):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/")
    assert bool(found.noindex_for(("Googlebot", "*"))) == noindex


@pytest.mark.parametrize(
    ("headers", "head", "canonical"),
    [
        ('Link: </x,y>; rel=preload, </c>; rel="canonical"', "", "https://a.example/c"),
        ("", '<base href="/d/"><link rel="Canonical" href="c">', "https://a.example/d/c"),
        ("", '</head><body><link rel="canonical" href="/c">', None),
        ("Link: </c>; rel=canonical", '<link rel="canonical" href="/other">', None),
    ],
)
def test_canonical(headers, head, canonical):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/")
    assert found.canonical == canonical
