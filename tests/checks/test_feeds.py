from support.memory import findings, fired
from support.sites import POST, altered, feed

from audit_spider.tools.demo.documents import atom
from audit_spider.tools.demo.web import NOT_FOUND

DATE = "2026-03-04T09:30:00Z"


def test_unreachable():
    assert fired(altered({"/feed.xml": NOT_FOUND})) == {"feed.unreachable"}


def test_content_type():
    as_html = 200, {"Content-Type": "text/html"}, atom(POST)
    assert fired(altered({"/feed.xml": as_html})) == {"feed.content-type"}


def test_malformed():
    assert fired(altered(feed("News", "A & B"))) == {"feed.malformed"}


def test_relative_url():
    assert fired(altered({"/feed.xml": atom("/post")})) == {"feed.relative-url"}


def test_duplicate_id():
    assert fired(altered({"/feed.xml": atom(POST, POST)})) == {"feed.duplicate-id"}


def test_missing_part():
    assert fired(altered(feed("<title>News</title>", ""))) == {"feed.missing-part"}


def test_invalid_date():
    (row,) = findings(altered(feed(DATE, "yesterday")))
    assert (row.check, row.severity) == ("feed.invalid-date", "warning")


def test_a_generators_date_for_an_undated_page_is_only_info():
    (row,) = findings(altered(feed(DATE, "0001-01-01T00:00:00Z")))
    assert (row.check, row.severity) == ("feed.invalid-date", "info")


def test_future_date():
    assert fired(altered(feed("2026", "2999"))) == {"feed.future-date"}


def test_stale_updated():
    later_as_text_but_earlier = feed("09:30:00Z", "17:00:00+09:00")
    assert fired(altered(later_as_text_but_earlier)) == {"feed.stale-updated"}
