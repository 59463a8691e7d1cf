"""The state that each kind of answer gives a file or a page."""

import gzip

import pytest
from support import requested
from support.memory import MemorySource, visited
from support.sites import altered

from audit_spider.core.model import Purpose
from audit_spider.core.scope import Profile
from audit_spider.formats import body
from audit_spider.site.view import Site
from audit_spider.targets import parse_target
from audit_spider.tools.demo.documents import html

FORBIDDEN = "<html><title>403 Forbidden</title><h1>Forbidden</h1></html>"
MAINTENANCE = "<html><title>Down for maintenance</title></html>"
DATABASE = "<html><title>Database Error</title><h1>Error establishing a database connection</h1>"
PLAIN = {"Content-Type": "text/plain"}
READERS = {
    "/robots.txt": (Purpose.ROBOTS, "as_robots"),
    "/sitemap.xml": (Purpose.SITEMAP, "as_sitemap"),
    "/feed.xml": (Purpose.FEED, "as_feed"),
    "/llms.txt": (Purpose.LLMS, "as_llms"),
    "/post": (Purpose.PAGE, None),
}


def artifact(path, reply, profile=Profile.FULL):
    source = MemorySource(altered({path: reply}))
    artifacts = visited(source, parse_target("a.example"), requested(profile)).artifacts
    purpose, reader = READERS[path]
    if purpose is Purpose.PAGE:
        return Site(artifacts).pages.get(f"https://a.example{path}")
    return getattr(artifacts, reader)(
        artifacts.evidence.fetches[purpose, f"https://a.example{path}"]
    )


@pytest.mark.parametrize("path", READERS)
@pytest.mark.parametrize(
    ("reply", "state", "reason", "outage"),
    [
        (FORBIDDEN, "blocked", "wall_unnamed", False),
        (MAINTENANCE, "unknown", "maintenance", False),
        ((500, {}, MAINTENANCE), "unknown", "maintenance", False),
        (DATABASE, "unknown", "error_page", True),
        ((500, {}, DATABASE), "unknown", "http_500", True),
        ((503, {}, DATABASE), "unknown", "http_503", False),
    ],
)
def test_one_answer_means_the_same_for_every_file(path, reply, state, reason, outage):
    found = artifact(path, reply)
    assert (found.state, found.reason, found.outage) == (state, reason, outage)


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ((200, PLAIN, "Not Found"), "absent"),
        ((200, PLAIN, "OK"), "absent"),
        ('{"error": "not_found"}', "absent"),
        ('{"message": "Forbidden"}', "blocked"),
        (html("Robots") + "<p>Write <code>Disallow: /</code></p>", "absent"),
        ("<html><script>\nallow: true,\nuserAgent: agent\n</script>", "absent"),
        ("", "present"),
        ("# Not found? Ask us.", "present"),
        ("Sitemap：https://a.example/sitemap.xml", "present"),
    ],
)
def test_robots_txt_is_known_by_what_it_says(reply, state):
    assert artifact("/robots.txt", reply).state == state


@pytest.mark.parametrize(
    ("reply", "state"),
    [
        ("ok", "absent"),
        ("# AI policy\nUser-agent: *\nDisallow: /\n", "absent"),
        ('{"error": "unknown route"}', "absent"),
        ("(function(){ run(a[0](1)) })()", "absent"),
        ("<script>document.cookie='a=1';location.reload()</script>", "blocked"),
        ("https://a.example/post\n", "present"),
        ("We make good shoes.", "present"),
        ("# Site\n\nAllow: /\n\n## Pages\n\n- [Post](/post)\n", "present"),
    ],
)
def test_llms_txt_is_known_by_what_it_says(reply, state):
    assert artifact("/llms.txt", reply).state == state


def test_a_small_body_is_unpacked_once(monkeypatch):
    passes, unpack = [], body.Content._decoded
    monkeypatch.setattr(body.Content, "_decoded", lambda self: passes.append(1) or unpack(self))
    found = artifact(
        "/robots.txt", gzip.compress(b"User-agent: *\nDisallow: /once"), Profile.SURVEY
    )
    assert (found.document.directives, len(passes)) == (2, 1)
