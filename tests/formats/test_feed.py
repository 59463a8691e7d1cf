"""Every form of feed gives the same links, and its own faults."""

import json

import pytest

from audit_spider.core.model import Response
from audit_spider.core.spool import Body
from audit_spider.formats import feed
from audit_spider.tools.demo.documents import atom

POST = "https://a.example/post"
NOW = 1_800_000_000
ITEM = f"<title>A post</title><link>{POST}</link>"
CHANNEL = "<title>News</title><link>https://a.example/</link><description>All</description>"
RSS_1 = f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
 xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns="http://purl.org/rss/1.0/">
<channel rdf:about="https://a.example/feed">{CHANNEL}
<items><rdf:Seq><rdf:li rdf:resource="{POST}"/></rdf:Seq></items></channel>
<image rdf:about="https://a.example/i.png"><link>https://a.example/logo</link></image>
<item rdf:about="{POST}">{ITEM}<dc:date>2026-03-04T09:30+09:00</dc:date></item>
</rdf:RDF>"""
FORMS = {
    "rdf": RSS_1,
    "rss": f'<rss version="2.0"><channel>{CHANNEL}<item>{ITEM}</item></channel></rss>',
    "atom": atom(POST),
    "json": json.dumps(
        {
            "version": "https://jsonfeed.org/version/1.1",
            "title": "News",
            "items": [{"id": "1", "url": POST}],
        }
    ),
}


def read(text):
    return feed.parse(Response(200, (), Body.of(text.encode())), "https://a.example/feed", NOW)


@pytest.mark.parametrize("kind", FORMS)
def test_each_form_is_read_whole(kind):
    found = read(FORMS[kind])
    assert (found.kind, list(found.links), found.problems) == (kind, [POST], [])
    assert found.complete


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ("A post", "A & B", "malformed"),
        ("<title>A post</title>", "", "missing-part"),
        ("<description>All</description>", "", "missing-part"),
        ("2026-03-04", "2999-03-04", "future-date"),
    ],
)
def test_a_faulty_rss_1_feed_keeps_its_links(old, new, problem):
    found = read(RSS_1.replace(old, new))
    assert ([p.code for p in found.problems], list(found.links)) == ([problem], [POST])
