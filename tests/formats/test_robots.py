import base64
import json

import pytest
from support import shared

from audit_spider.core import urls
from audit_spider.formats import robots

URL = "https://a.example/robots.txt"
MAP = "https://a.example/s.xml"
BODY = f"User-agent: *\nDisallow: /private\nSitemap: {MAP}\n"


def parse(content):
    return robots.parse(content.encode() if isinstance(content, str) else content, URL)


def codes(document):
    return [(problem.code, problem.line) for problem in document.problems]


@pytest.mark.parametrize(
    ("data", "line", "problems"),
    [
        (b"\xef\xbb\xbf" + BODY.encode(), 3, []),
        (BODY.encode("utf-16"), 3, [("encoding", None)]),
        (BODY.encode("utf-16-be"), 3, [("encoding", None)]),
        (BODY.replace("\n", "\r").encode(), 3, []),
        (b"# caf\xe9\n" + BODY.encode(), 4, []),
        ("# a\u2028Disallow: /\x0cb\n" + BODY, 4, []),
        (
            "<br />\n<b>Warning</b>: oops in x.php\n" + BODY,
            5,
            [("unknown-directive", 1), ("unknown-directive", 2)],
        ),
    ],
)
def test_encodings_and_line_ends(data, line, problems):
    document = parse(data)
    assert document.declarations == [(line, MAP, MAP, None)]
    assert not document.rules_for("x").allows("https://a.example/private")
    assert document.rules_for("x").allows("https://a.example/")
    assert codes(document) == problems


@pytest.mark.parametrize(
    "form", ["SITEMAP: {}", "Sitemap : {}", "Sitemap:{}", "\t Sitemap: {}", "Sitemap:\xa0{} # x"]
)
def test_spellings_of_a_declaration(form):
    document = parse(form.format(MAP))
    assert ([line.url for line in document.declarations], document.problems) == ([MAP], [])


@pytest.mark.parametrize(
    ("value", "url", "code"),
    [
        ("/sitemap.xml", "https://a.example/sitemap.xml", "relative-sitemap"),
        ("//cdn.example/s.xml", "https://cdn.example/s.xml", "relative-sitemap"),
        ("https://https://a.example/s.xml", None, "invalid-sitemap"),
        ("http:///s.xml", None, "invalid-sitemap"),
        ("file:///etc/passwd", None, "invalid-sitemap"),
        ("https://[broken/s.xml", None, "invalid-sitemap"),
        ("", None, "invalid-sitemap"),
        ("coming soon", None, "invalid-sitemap"),
        (f"{MAP} https://a.example/t.xml", MAP, "invalid-sitemap"),
        (f"{MAP},https://a.example/t.xml", MAP, "invalid-sitemap"),
    ],
)
def test_faulty_declarations(value, url, code):
    document = parse(f"Sitemap: {value}")
    assert (document.declarations, codes(document)) == ([(1, value, url, None)], [(code, 1)])


def test_url_on_the_next_line_and_missing_colon():
    assert codes(parse(f"Sitemap:\n{MAP}")) == [("invalid-sitemap", 1), ("invalid-sitemap", 2)]
    document = parse(f"Sitemap {MAP}")
    assert (document.declarations[0].url, codes(document)) == (MAP, [("misspelt-directive", 1)])


def test_past_the_size_limit_rules_are_ignored_and_declarations_counted():
    document = parse("User-agent: *\n" + "# padding\n" * 52_000 + f"Disallow: /\nSitemap: {MAP}\n")
    assert len(document.declarations) == 1
    assert document.rules_for("*").access == "all"
    assert "1 rules and 1 Sitemap lines" in document.problems[-1].message


@pytest.mark.parametrize(
    ("rules", "access"),
    [
        ("Disallow: //debug/*", "part"),
        ("Disallow: https://a.example/", "part"),
        ("Disallow:", "all"),
        ("Disallow: /\nAllow: /", "all"),
        ("Disallow: /\nAllow: /public", "part"),
        ("Disallow: /$", "part"),
        ("Disallow: /", "none"),
        ("Disallow: /*\nAllow: /robots.txt", "none"),
    ],
)
def test_only_a_real_block_of_everything_is_one(rules, access):
    assert parse(f"User-agent: *\n{rules}").rules_for("*").access == access


def test_groups_are_formed_as_the_standard_says():
    document = parse(
        "User-agent: Applebot\nDisallow: /a\nUser-agent: Googlebot/2.1\nCrawl-delay: 3\n"
        "User-agent: other\nContent-Signal: search=yes\nDisallow: /b\n"
    )
    assert document.rules_for("Applebot-Extended").allows("https://a.example/a")
    assert document.rules_for("googlebot").deciding("https://a.example/b").line == 7
    assert [document.rules_for(a).crawl_delay for a in ("Googlebot", "other")] == [3, None]


def test_the_longest_match_is_the_line_named():
    rules = parse("User-agent: *\nDisallow: /\nAllow: /a\nDisallow: /a/*.pdf$\n").rules_for("*")
    lines = [rules.deciding(f"https://a.example{path}").line for path in ("/x", "/a", "/a/b.pdf")]
    assert lines == [2, 3, 4]
    assert parse("User-agent: *\nDisallow: /a").rules_for("*").deciding(MAP) is None


def test_googles_cases():
    differences = []
    for line in shared("corpus/robots-rules.jsonl").read_text().splitlines():
        case = json.loads(line)
        rules = parse(base64.b64decode(case["robots_b64"])).rules_for(case["agent"])
        allowed, rule = rules.allows(case["url"]), rules.deciding(case["url"])
        assert rule.allow == allowed if rule else allowed
        if allowed != case["expected"]:
            differences.append(case["url"])
    # RFC 9309 normalises percent-encoding on both sides. Google leaves that to its caller.
    assert [url.rpartition("/")[2] for url in differences] == ["ツ", "ツ", "baz"]


@pytest.mark.parametrize(
    ("host", "to", "relation"),
    [
        ("www.a.co.uk", "a.co.uk", "www_variant"),
        ("docs.a.co.uk", "www.a.co.uk", "sibling"),
        ("b.co.uk", "a.co.uk", "third_party"),
        ("b.github.io", "a.github.io", "third_party"),
        ("b.example", "a.example", "third_party"),
        ("127.0.0.1", "127.1.0.1", "third_party"),
    ],
)
def test_relations(host, to, relation):
    assert urls.relation(host, to) == relation


def test_comparable_urls():
    assert urls.comparable("HTTPS://A.example:443/%7ecaf%c3%a9?utm_source=x&b=1#top") == (
        urls.comparable("https://a.example/~café?b=1")
    )
    assert urls.comparable("https://a.example/a%2Fb") != urls.comparable("https://a.example/a/b")
