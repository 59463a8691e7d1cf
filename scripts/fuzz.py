"""Feed damaged files to every parser. Anything but a result is a bug, and so is a slow one.

python scripts/fuzz.py [SECONDS] [SEED]
"""

import gzip
import random
import sys
import time
from pathlib import Path

from audit_spider.core import urls
from audit_spider.core.model import Response
from audit_spider.core.spool import Body, Spool
from audit_spider.formats import (
    answers,
    body,
    cache,
    feed,
    llms,
    managed,
    page,
    robots,
    sitemap,
)
from audit_spider.formats.cache.vendors import VENDORS
from audit_spider.tools.demo import documents as d

URL = "https://a.example/x"
SEEDS = [
    d.robots(URL, rules="Disallow: /a*b$\nCrawl-delay: 2\n# BEGIN Cloudflare Managed content"),
    d.urlset(URL, f"{URL}?a=1&b=2").replace(
        "</loc>", "</loc><lastmod>2026-03-04T09:30:00Z</lastmod>"
    ),
    d.index(URL),
    d.atom(URL),
    f"<rss><channel><item><link>{URL}</link>"
    "<pubDate>4 Mar 2026 09:30 GMT</pubDate></item></channel></rss>",
    f'{{"version": "https://jsonfeed.org/version/1.1", "items": [{{"id": 1, "url": "{URL}"}}]}}',
    d.html("T", URL, head=f'<meta charset="utf-8"><link rel="canonical" href="/">{d.NOINDEX}'),
    f"# T\nBase URL: {URL}\n## S\n- [a](b.md)\n",
    f"{URL}\n{URL}2\n",
]
PIECES = [
    *(bytes([byte]) for byte in b"<>&\"'\0\r\n\xff%*$[]:#, "),
    *b"<![CDATA[ ]]> <!-- --> <? <url> </url> <loc> <x:y>".split(),
    *b"&#0; &#xD800; \\ud800 http://[ //".split(),
    *b"9999 0000 +99:99 \xef\xbb\xbf \xe2\x80\xa8".split(),
    *b"<script <title> <meta <!ENTITY charset=idna".split(),
]
HEADERS = [
    *sorted({name for vendor in VENDORS for name in vendor.signs}),
    *(
        "age",
        "cache-control",
        "expires",
        "link",
        "x-robots-tag",
        "content-encoding",
        "content-type",
    ),
]
VALUES = [
    b"gzip",
    b"br",
    b"zstd",
    b"deflate",
    b"a; hit; ttl=1",
    b"<a>; rel=canonical",
    b"HIT, MISS",
]


def damaged(data: bytes, rng: random.Random) -> bytes:
    for _ in range(rng.randrange(5)):
        at = rng.randrange(len(data) + 1)
        piece = rng.choice(
            [rng.choice(PIECES), rng.choice(PIECES), rng.randbytes(2), data[at : at + 9]]
        )
        data = data[:at] + piece * rng.choice([0, *[1] * 30, 5000]) + data[at + rng.randrange(4) :]
    return data


def sample(rng: random.Random) -> Response:
    data = damaged(rng.choice(SEEDS).encode(rng.choice(["utf-8"] * 9 + ["utf-16"])), rng)
    if rng.random() < 0.1:
        data = damaged(gzip.compress(data, mtime=0), rng)
    names = rng.sample(HEADERS, rng.randrange(3))
    headers = tuple((name, damaged(rng.choice(VALUES), rng).decode("latin-1")) for name in names)
    return Response(rng.choice([200, 403]), headers, Body.of(data))


def parse_every_way(response: Response) -> None:
    data = body.Content(response, 1 << 20).read()
    file = robots.parse(data, URL)
    rules = file.rules_for("*")
    assert rules.allows(URL) or rules.deciding(URL)
    managed.split(file.text)
    answers.classify(response, body.head_of(response))
    _ = cache.read(response).seconds_left
    links = [line.url for line in file.declarations if line.url]
    links += page.parse(response, URL).links
    links += llms.parse(body.to_text(data), URL).links
    links += found.links if (found := feed.parse(response, URL, 0)) else ()
    for link in links:
        assert urls.split(str(urls.split(link))) == urls.split(link), link
    if document := sitemap.parse(response, 2e9, Spool()):
        for item in (*document.entries, *document.problems):
            "".join(map(str, item)).encode()  # the run file holds only well-formed text


def main(seconds: float, seed: int) -> None:
    end, first = time.monotonic() + seconds, seed
    while (began := time.monotonic()) < end:
        response = sample(random.Random(seed))
        try:
            parse_every_way(response)
            assert time.monotonic() - began < 3, "too slow"
        except Exception:
            Path(f"fuzz-{seed}.bin").write_bytes(b"".join(response.body.chunks()))
            print(f"seed {seed} failed; its body is in fuzz-{seed}.bin")
            raise
        seed += 1
    print(f"{seed - first:,} inputs, no failure")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60, int(sys.argv[2]) if sys.argv[2:] else 0)
