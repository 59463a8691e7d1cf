import pytest
from support.memory import NOW
from support.responses import response

from audit_spider.formats import page
from audit_spider.formats.markup import link_texts


@pytest.mark.parametrize(
    ("headers", "head", "noindex"),
    [
        ("X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: googlebot: nofollow, none", "", True),
        ("X-Robots-Tag: bingbot: nofollow, noindex", "", False),
        ("X-Robots-Tag: bingbot: nofollow | X-Robots-Tag: noindex", "", True),
        ("X-Robots-Tag: max-image-preview: none", "", False),
        ("X-Robots-Tag: unavailable_after: Mon, 25 Jun 2040 15:00:00 GMT, noindex", "", True),
        ("X-Robots-Tag: googlebot: unavailable_after: Wed, 25 Jun 2025 15:00:00 GMT", "", True),
        ("X-Robots-Tag: unavailable_after: 25 Jun 2040 15:00:00 PST", "", False),
        ("", '<meta name="robots" content="unavailable_after: 2020-09-21">', True),
        ("", '<meta name="robots" content="unavailable_after: 2040-09-21T10:00:00Z">', False),
        ("", '<meta name="robots" content="unavailable_after: soon">', False),
        ("", '<meta NAME="ROBOTS" content="NoIndex,follow">', True),
        ("", '<body><meta name="googlebot" content="none">', True),
        ("", '<meta name="googlebot-news" content="noindex">', False),
        ("", '<meta name="robots" content="index, max-image-preview:none">', False),
        ("", '<!-- <meta name="robots" content="noindex"> -->', False),
        ("", "<script>'<meta name=robots content=noindex>'</script>", False),
    ],
)
def test_noindex(headers, head, noindex):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/", NOW)
    assert bool(found.noindex_for(("Googlebot", "*"))) == noindex


@pytest.mark.parametrize(
    ("headers", "head", "canonical"),
    [
        ('Link: </x,y>; rel=preload, </c>; rel="canonical"', "", "https://a.example/c"),
        ("", '<base href="/d/"><link rel="Canonical" href="c">', "https://a.example/d/c"),
        ("", '</head><body><link rel="canonical" href="/c">', None),
        ("", '<link rel="canonical" hreflang="de" href="/de/c">', None),
        ("", '<link rel="canonical" media="print" href="/c">', None),
        (
            "",
            '<script charset="iso-8859-1"></script><meta charset="utf-8"><link rel=canonical href="/é">',
            "https://a.example/%C3%A9",
        ),
        ("Link: </c>; rel=canonical", '<link rel="canonical" href="/other">', None),
    ],
)
def test_canonical(headers, head, canonical):
    found = page.parse(response(headers, body=f"<html><head>{head}"), "https://a.example/")
    assert found.canonical == canonical


def parsed(markup, headers=""):
    return page.parse(response(headers, body=f"<html><head>{markup}"), "https://a.example/")


@pytest.mark.parametrize(
    ("content", "onward"),
    [
        ("0;URL='/en/'", "https://a.example/en/"),
        ("10; url=/en/", "https://a.example/en/"),
        ("0; /en/", "https://a.example/en/"),
        ("300", None),
        ("300; url=/", None),
    ],
)
def test_refresh(content, onward):
    assert parsed(f'<meta http-equiv="Refresh" content="{content}">').refreshes_to == onward


def test_hreflang_counts_only_in_the_head_and_the_headers():
    link = '<link rel="alternate" hreflang="{0}" href="/{0}">'
    markup = f"{link.format('de')}</head><body>{link.format('fr')}"
    found = parsed(markup, 'Link: </it>; rel="alternate"; hreflang="it"')
    assert [language for language, _ in found.alternates] == ["it", "de"]


def test_the_title_and_the_links():
    markup = '<title>The\n Report</title><body><a href="a"><b>Annual</b> report</a> <a href="b"><img alt="Map"></a>'
    found = parsed(markup, "Link: </font>; rel=preload, <https://b.example/>; rel=related")
    assert (found.written_title, found.header_links) == ("The Report", ["https://b.example/"])
    texts = link_texts(response(body=f"<html>{markup}"), "https://a.example/")
    assert texts == {"https://a.example/a": "Annual report", "https://a.example/b": "Map"}
    assert found.links == list(texts)


@pytest.mark.parametrize(("links", "complete"), [(2000, True), (2001, False)])
def test_a_page_with_more_links_than_are_kept_is_read_in_part(links, complete):
    assert parsed("".join(f'<a href="/{n}">x</a>' for n in range(links))).complete is complete
