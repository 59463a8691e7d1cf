"""Servers at their worst. Each bad domain gets a typed outcome, and the good one finishes."""

import itertools
import os
import socket
import struct
import subprocess
import time
import zlib
from datetime import UTC, datetime

import brotli
import pytest
import trustme
from support import COMMAND, Results, flags
from support.crawling import crawl

from audit_spider.formats.body import zstd
from audit_spider.tools.demo.documents import html, index, redirect, robots, tidy_site, urlset
from audit_spider.tools.demo.web import Web

OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/plain\r\n\r\n"
OPENING = urlset().removesuffix("</urlset>").encode()


def raw(*pieces, then=(), pause=0.0):
    def reply(request):
        for piece in itertools.chain(pieces, itertools.cycle(then)):
            request.wfile.write(piece)
            time.sleep(pause)

    return reply


def reset(request):
    request.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    request.rfile.close()
    request.connection.close()


def bomb(coding):
    pieces = [OPENING, *[b" " * (1 << 20)] * 300]
    if coding == "br":
        packer = brotli.Compressor(quality=1)
        data = b"".join(map(packer.process, pieces)) + packer.finish()
    else:
        packer = zlib.compressobj(1, wbits=31) if coding == "gzip" else zstd.ZstdCompressor()
        data = b"".join(map(packer.compress, pieces)) + packer.flush()
    return 200, {"Content-Encoding": coding}, data


def maze(request):
    return index(
        *(
            f"https://{request.headers['Host']}{request.path.partition('?')[0]}/{n}"
            for n in range(200)
        )
    )


def as_robots():
    agents = "".join(f"User-agent: bot{n}\n" for n in range(5000)) + "User-agent: *\n"
    return {
        "endless": (raw(OK, then=[b"# more\n" * 9000]), "present", None),
        "dripping": (raw(OK, then=[b"#"], pause=0.2), "unknown", "timeout"),
        "mute": (lambda _: time.sleep(30), "unknown", "timeout"),
        "product": (agents + "".join(f"Disallow: /{n}*x\n" for n in range(5000)), "present", None),
        "huge-header": (raw(b"HTTP/1.1 200 OK\r\n", then=[b"X: " + b"a" * 9999 + b"\r\n"]), "unknown", "connection_reset"),
        "long-header": ((200, {"Link": "é" * 30_000}, robots()), "present", None),
        "not-http": (raw(b"\x00\x01 hello\r\n\r\n"), "unknown", "bad_response"),
        "short": (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nUser-agent: *"), "unknown", "connection_reset"),
        "reset": (reset, "unknown", "connection_reset"),
        "redirects": (lambda r: redirect(r.path.partition("?")[0] + f"?{time.time()}"), "unknown", "redirect_loop"),
        "escapes": ("\x1b[2J\x1b]0;x\x07Dissallow: /\nSitemap: \x9b31m", "present", None),
        **dict.fromkeys(("expired", "wrong-name", "untrusted"), ("", "unknown", "tls_certificate")),
    }  # fmt: skip


def as_sitemap():
    entities = "".join(f'<!ENTITY e{n} "{f"&e{n - 1};" * 10}">' for n in range(1, 12))
    laughs = f'<!DOCTYPE urlset [<!ENTITY e0 "ha">{entities}]><urlset><url><loc>&e11;</loc></url></urlset>'
    return {
        **{
            f"{coding}-bomb": (bomb(coding), "sitemap.too-large")
            for coding in ("gzip", "br", "zstd")
        },
        "endless-xml": (raw(OK, OPENING, then=[b"<a/>" * 9000]), "sitemap.too-large"),
        "laughs": (laughs, "sitemap.malformed"),
        "deep": (OPENING + b"<a>" * 200_000, "sitemap.malformed"),
        "maze": (maze, "sitemap.nested-index"),
    }


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    robots_cases, sitemap_cases = as_robots(), as_sitemap()
    sites = {f"{name}.example": {"/robots.txt": case[0]} for name, case in robots_cases.items()}
    for name, (reply, _) in sitemap_cases.items():
        deep_page = html("Deep") + "<div>" * 200_000
        sites[f"{name}.example"] = {
            "/robots.txt": robots(f"https://{name}.example/s"),
            "/": deep_page,
            "/s": reply,
        }
    sites["maze.example"]["*"] = maze
    sites["good.example"] = tidy_site("good.example", "/a")
    run = tmp_path_factory.mktemp("hostile") / "run.sqlite"
    with Web(sites) as web:
        past = {
            "not_before": datetime(2020, 1, 1, tzinfo=UTC),
            "not_after": datetime(2021, 1, 1, tzinfo=UTC),
        }
        web.certificates = {
            "expired.example": web.authority.issue_cert("expired.example", **past),
            "wrong-name.example": web.authority.issue_cert("other.example"),
            "untrusted.example": trustme.CA().issue_cert("untrusted.example"),
        }
        words = [
            *COMMAND,
            "run",
            *(f"https://{h}" for h in sites),
            *flags(web),
            "--timeout=5",
            "-o",
            run,
        ]
        with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
            shown = process.stdout.read()
    assert process.returncode == os.EX_OK
    return Results(run), shown, robots_cases, sitemap_cases


@pytest.mark.slow
def test_each_gets_a_typed_outcome(outcome):
    results, shown, robots_cases, sitemap_cases = outcome
    hosts = results.by("hosts", "host")
    states = {
        n: (hosts[f"{n}.example"]["robots"], hosts[f"{n}.example"]["robots_reason"])
        for n in robots_cases
    }
    assert states == {name: case[1:] for name, case in robots_cases.items()}
    for name, (_, check) in sitemap_cases.items():
        assert check in results.failed(f"{name}.example"), name
        assert not results.by("domains", "domain")[f"{name}.example"]["inventory_complete"]
    assert "robots.too-large" in results.failed("endless.example")
    assert results.subjects("internal.error", "unknown") == set()
    assert not set(shown) & set("\x1b\x07\x9b")
    assert [row for row in results.findings if row["domain"] == "good.example"] == []
    assert results.by("domains", "domain")["good.example"]["pages_examined"] == 2


def test_many_resets_are_never_taken_for_time_outs(serve):
    web = serve({"*.example": {"/robots.txt": reset}})
    names = [f"d{n}.example" for n in range(20)]
    results = crawl(web, *names, per_address=20, no_second_pass=True)
    assert {row["reason"] for row in results.requests} == {"connection_reset"}
