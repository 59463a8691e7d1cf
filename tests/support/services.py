"""Stand-ins for Wayback, crt.sh and Common Crawl, as `sites` of a made-up web."""

import json
from urllib.parse import parse_qs, urlsplit

CRAWLS = json.dumps([{"id": "CC-1", "cdx-api": "https://index.commoncrawl.org/CC-1-index"}])
PAST_THE_END = (400, {}, '{"message": "Page 1 invalid: First Page is 0, Last Page is 0"}')
NO_CAPTURES = (404, {}, '{"message": "No Captures found for: a.example"}')


def parameter(request, name):
    return parse_qs(urlsplit(request.path).query).get(name, [None])[-1]


def captures(*urls, key=None):
    rows = "".join(f"key 20240102030405 {url} text/html 200 DIGEST 1234\n" for url in urls)
    return f"{rows}\n{key}\n" if key else rows


def certificates(*names, count=1):
    return json.dumps([{"name_value": name, "result_count": count} for name in names])


def crawled(*urls):
    return "".join(json.dumps({"url": url, "status": "200"}) + "\n" for url in urls)


def wayback(reply):
    return {"web.archive.org": {"/cdx/search/cdx": reply}}


def crtsh(reply):
    return {"crt.sh": {"/": reply}}


def commoncrawl(*pages, crawls=CRAWLS):
    def reply(request):
        page = int(parameter(request, "page"))
        return pages[page] if page < len(pages) else PAST_THE_END

    return {"index.commoncrawl.org": {"/collinfo.json": crawls, "/CC-1-index": reply}}
