"""A second audit of a domain replaces the first only if it is at least as good."""

import dataclasses

import pytest
from support import requested
from support.memory import MemorySource, run_in_memory, visited
from support.sites import altered

from audit_spider.checks.judge import judge
from audit_spider.core.model import Reason, Response, Target
from audit_spider.core.spool import Body
from audit_spider.store import outcomes
from audit_spider.store.runfile import RunFile

BUSY = (503, {}, "")
FIRST = {"/post": Reason.TIMEOUT, "/feed.xml": (404, {}, "")}


def audit_again(results, changes):
    source = MemorySource(altered(changes))
    visit = visited(source, Target("a.example", "https://a.example"), requested())
    with RunFile.open(results.path, write=True) as run:
        run.commit([judge(visit.artifacts)])


@pytest.mark.parametrize(
    "now",
    [{"/robots.txt": BUSY}, {"/sitemap.xml": BUSY}, {"/feed.xml": BUSY}, {"/": Reason.TIMEOUT}],
)
def test_a_worse_audit_is_dropped(now):
    results = run_in_memory(altered(FIRST), "a.example")
    before = results.findings, results.requests
    audit_again(results, now)
    assert (results.findings, results.requests) == before
    assert "feed.unreachable" in results.failed()


def test_a_better_audit_takes_the_place():
    results = run_in_memory(altered(FIRST), "a.example")
    audit_again(results, {})
    assert results.findings == []
    assert len(results.domains) == 1


CUT_BY_TIME = Response(200, (), Body.of(b"https://a.example/\nhttps://a.ex"), Reason.TIMEOUT)


@pytest.mark.parametrize(
    ("changes", "retried"),
    [
        ({}, False),
        ({"/post": (404, {}, "")}, False),
        ({"/robots.txt": BUSY}, True),
        ({"/post": Reason.TIMEOUT}, True),
        ({"/sitemap.xml": CUT_BY_TIME}, True),
        ({"/sitemap.xml": dataclasses.replace(CUT_BY_TIME, truncated=Reason.TOO_LARGE)}, False),
    ],
)
def test_what_is_worth_retrying(changes, retried):
    with RunFile.open(run_in_memory(altered(changes), "a.example").path) as run:
        assert outcomes.count_with_unknowns(run) == retried
