"""Serves a made-up site of any size over plain HTTP, making each page when it is asked for.

python made_up.py SOCKET ORIGIN PAGES
"""

import asyncio
import random
import re
import sys
from itertools import product

from audit_spider.tools.demo import documents

LINKS = 100
_CHILDREN = 10
_SITEMAP_SIZE = 50_000
_WORDS = ["".join(letters) for letters in product("bdlmnprst", "aeiou", "klmnrst", "aeiou")]


def _path(number: int) -> str:
    return f"/articles/page-{number}" if number else "/"


def _page(origin: str, number: int, pages: int) -> str:
    """Writes a page. Its first links form a tree of all the pages, and the others go anywhere."""
    chance = random.Random(number)
    children = range(_CHILDREN * number + 1, min(_CHILDREN * (number + 1) + 1, pages))
    others = (n for n in chance.sample(range(pages), LINKS + 1) if n != number)
    linked = list(dict.fromkeys([*children, *others]))[:LINKS]
    links = "".join(f'<li><a href="{_path(n)}">Page {n}</a></li>' for n in linked)
    return (
        f'<!doctype html><html lang="en"><head><title>Page {number}</title>'
        f'<link rel="canonical" href="{origin}{_path(number)}"></head><body><h1>Page {number}</h1>'
        f"<p>{' '.join(chance.choices(_WORDS, k=300))}</p><ul>{links}</ul></body></html>"
    )


def _answer(origin: str, path: str, pages: int) -> tuple[str, str, str]:
    """Gives the status, the content type and the body for a path."""
    digits = re.search(r"\d+", path)
    number = int(digits[0]) if digits else 0
    starts = range(0, pages, _SITEMAP_SIZE)
    if path == _path(number) and number < pages:
        return "200 OK", "text/html", _page(origin, number, pages)
    if path == "/robots.txt":
        return "200 OK", "text/plain", documents.robots(f"{origin}/sitemap.xml")
    if path == "/sitemap.xml":
        return "200 OK", "text/xml", documents.index(*(f"{origin}/from-{n}.xml" for n in starts))
    if path == f"/from-{number}.xml" and number in starts:
        listed = range(pages)[number : number + _SITEMAP_SIZE]
        return "200 OK", "text/xml", documents.urlset(*(origin + _path(n) for n in listed))
    return "404 Not Found", "text/plain", "Not found"


async def _serve(socket: str, origin: str, pages: int) -> None:
    async def converse(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            while True:
                method, target, _ = (await reader.readuntil(b"\r\n\r\n")).decode().split(" ", 2)
                status, kind, body = _answer(origin, target.partition("?")[0], pages)
                head = f"HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
                writer.write(f"{head}\r\n\r\n{'' if method == 'HEAD' else body}".encode("ascii"))
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    await (await asyncio.start_unix_server(converse, socket)).serve_forever()


if __name__ == "__main__":
    asyncio.run(_serve(sys.argv[1], sys.argv[2], int(sys.argv[3])))
