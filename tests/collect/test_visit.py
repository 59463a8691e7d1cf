"""A visit needs no network, and takes its times from its source."""

from support.memory import NOW, fired, run_in_memory
from support.sites import altered

from audit_spider.tools.demo.documents import moved_to, tidy_site


def test_the_good_site_has_no_finding():
    assert fired(altered({})) == set()


def test_times_are_the_sources():
    results = run_in_memory(altered({}), "a.example", now=NOW + 86_400)
    assert {row["at"][:10] for row in results.requests} == {"2026-09-22"}


def test_credentials_go_to_the_targets_origin_alone():
    sites = {"a.example": moved_to("b.example"), "b.example": tidy_site("b.example")}
    results = run_in_memory(sites, "a.example", auth="me:s3cret", auth_for=("all",))
    assert {ask.url.host for ask in results.asked if ask.credentials} == {"a.example"}
    assert b"s3cret" not in results.path.read_bytes()
