"""Adding entries to a sitemap: the checks and totals that every form of sitemap shares."""

from datetime import UTC

from audit_spider.core import urls
from audit_spider.formats import dates
from audit_spider.formats.problems import quoted
from audit_spider.formats.sitemap.document import READ_ENTRIES, Hreflang, Sitemap

_LONGEST_URL = 2047
_MOST_ROOTS = 100
_AFTER_SCHEME = len("https://")


class EntryCollector:
    def __init__(self, sitemap: Sitemap, at: float) -> None:
        self.sitemap = sitemap
        self.offered = 0  # entries met, usable or not
        self._future = dates.future_from(at)
        self._read_date = dates.either if sitemap.kind in ("rss", "atom") else dates.w3c
        self._first_lines: dict[int, int] = {}  # by the hash of a URL
        # Nearly every URL begins as an earlier one did, and then it need not be parsed.
        self._hosts_by_root: dict[str, str] = {}
        self._alternate_roots: tuple[str, ...] = ()

    def has_room(self) -> bool:
        """Counts one more entry, and tells whether to read it."""
        self.offered += 1
        if self.offered > READ_ENTRIES:
            self.sitemap.complete = False
            return False
        return True

    def add(self, url: str, lastmod: str | None, line: int, hreflang: Hreflang = ()) -> None:
        self.sitemap.entries.append((url, lastmod, line, hreflang))
        host = self._hosts_by_root.get(_root(url))
        if host and url.isprintable() and " " not in url and len(url) <= _LONGEST_URL:
            self.sitemap.hosts[host] += 1
        else:
            self._check_url(url, line)
        key = hash(url)
        if key in self._first_lines:
            message = f"listed before, on line {self._first_lines[key]}"
            self.sitemap.report("duplicate", line, message, url)
        else:
            self._first_lines[key] = line
        for _, alternate in hreflang:
            if not alternate.startswith(self._alternate_roots):
                self._check_alternate(alternate, line, url)
        if lastmod:
            self._check_date(lastmod, line, url)

    def _check_url(self, url: str, line: int) -> None:
        parsed = urls.parse(url)
        if parsed:
            self.sitemap.hosts[parsed.host] += 1
            self.sitemap.origins.setdefault(parsed[:3], parsed.origin)
            self._hosts_by_root[f"{parsed.origin}/"] = parsed.host
        if flaw := _url_flaw(url, parsed):
            self.sitemap.report("invalid-url", line, f"{quoted(url)} {flaw}", url)

    def _check_alternate(self, alternate: str, line: int, url: str) -> None:
        if parsed := urls.parse(alternate):
            self.sitemap.alternate_hosts.add(parsed.host)
            self._alternate_roots = (f"{parsed.origin}/", *self._alternate_roots[:_MOST_ROOTS])
        else:
            message = f"the hreflang link {quoted(alternate)} is not a full URL"
            self.sitemap.report("invalid-value", line, message, url)

    def _check_date(self, text: str, line: int, url: str) -> None:
        moment = self._read_date(text)
        if moment is None:
            why = "is not a date" if self.sitemap.kind == "rss" else dates.why_not_w3c(text)
            self.sitemap.report("invalid-date", line, f"lastmod {quoted(text)} {why}", url)
        elif moment.start > self._future:
            self.sitemap.report("future-date", line, f"lastmod {text} is in the future", url)
        elif day := moment.day(UTC):
            self.sitemap.days[day] += 1


def _root(url: str) -> str:
    """The URL up to the slash after its host."""
    return url[: url.find("/", _AFTER_SCHEME) + 1]


def _url_flaw(text: str, parsed: urls.Url | None) -> str | None:
    if parsed is None:
        return "is relative" if urls.is_relative(text) else "is not an http(s) URL"
    if len(text) > _LONGEST_URL:
        return "is 2,048 characters or longer"
    return "has an unescaped space" if " " in text else None
