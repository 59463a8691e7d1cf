"""The edits of robots.txt that findings ask for, and their rows."""

from collections.abc import Iterable, Iterator
from functools import cache, partial

from audit_spider.checks.registry import Check, Fix, Hit, fix_of
from audit_spider.core import urls
from audit_spider.core.model import Severity
from audit_spider.core.rows import EditRow, FindingRow
from audit_spider.formats import managed
from audit_spider.formats.robots_edits import Action, Edit
from audit_spider.site import editing
from audit_spider.site.hosts import Host
from audit_spider.site.view import Site

_OF_BLOCKED_PAGES = tuple(f"agreement.{one}-disallowed" for one in ("sitemap", "feed", "llms"))
_NOT_OF_ITS_LINES = ("robots.content-type", "robots.redirects", "robots.server-error")


def file_of(host: Host) -> str:
    """The URL of the robots.txt that counts for a host's pages."""
    return editing.address_of(host.robots_files[-1])


def declaring(site: Site, file: str, sitemap: str, doubt: str | None = None) -> Edit:
    """The edit that adds a Sitemap line to a file."""
    doubt = editing.doubt_about_sitemap(site, sitemap) or doubt
    return Edit(file, Action.ADD, None, f"Sitemap: {sitemap}", doubt)


def consenting(site: Site, file: str, sitemap: str) -> Edit:
    """The edit by which a host lets another's sitemap speak for it. Only the target's is safe."""
    main = site.main
    host = next((one for one in main.live_hosts if urls.host_of(file) in one.names), None)
    if sitemap not in main.target.tree.served:
        doubt: str | None = "That is not a sitemap of the main site."
    elif host is None:
        doubt = "That host is not known to be a public site of yours."
    else:
        doubt = editing.doubt_about_own_sitemaps(main, host)
    return declaring(site, file, sitemap, doubt)


class EditLog:
    """Keeps the edits of one audit's hits until it is known which findings count."""

    def __init__(self, site: Site) -> None:
        self._site = site
        self._edits: dict[tuple[str, str], dict[Edit, str]] = {}  # each with its advice

    def note(self, check: Check, hit: Hit) -> None:
        for edit in hit.edits:
            fix = Fix(hit.fix or check.fix, hit.paste)
            if edit.action == Action.REPLACE and hit.paste and edit.text != hit.paste:
                # The hit's advice is about another of its lines.
                own = f"Replace line {edit.line} with:" if edit.text else check.fix
                fix = Fix(own, edit.text)
            self._edits.setdefault((check.id, hit.subject), {})[edit] = fix.as_lines

    def rows(self, findings: Iterable[FindingRow]) -> Iterator[EditRow]:
        """A row for each edit, and one for each other finding that is mended in a robots.txt."""
        doubt_about_file = cache(partial(editing.doubt_about_file, self._site))
        asked: set[tuple[str, str]] = set()
        for row in findings:
            if row.outcome != "fail" or row.ignored:
                continue
            edits = self._edits.get((row.check, row.subject), {})
            for edit, advice in edits.items():
                doubt = edit.doubt or doubt_about_file(edit.file) or self._doubt_about_line(edit)
                if not (doubt and row.cause):
                    decision = doubt and f"{doubt} {advice.removeprefix(doubt).lstrip()}"
                    yield EditRow(row.domain, row.check, row.subject, *edit[:-1], decision)
            file = None if edits or row.cause else self._file_behind(row)
            if file and (row.check, file) not in asked:
                asked.add((row.check, file))
                line = None if row.check in _OF_BLOCKED_PAGES else row.line
                evidence = row.message if row.subject == file else f"{row.subject}: {row.message}"
                decision = f"{evidence.removesuffix('.')}. {fix_of(row).as_lines}"
                yield EditRow(row.domain, row.check, row.subject, file, None, line, None, decision)

    def _doubt_about_line(self, edit: Edit) -> str | None:
        found = editing.robots_at(self._site.artifacts, edit.file)
        by_cdn = managed.edge_lines(found.document.text) if found and found.document else ()
        if by_cdn and (edit.line in by_cdn or (edit.text or "").startswith("User-agent")):
            return "The CDN adds lines of its own, and they bear on this."
        return None

    def _file_behind(self, row: FindingRow) -> str | None:
        if row.check in _OF_BLOCKED_PAGES and row.severity != Severity.INFO:
            found = self._site.artifacts.robots(urls.split(row.subject).origin)
            return found.url if found else None
        if row.check in _NOT_OF_ITS_LINES or row.check.startswith("edge."):
            return None
        places = (one for one in (row.subject, row.document) if one and urls.parse(one))
        return next((one for one in places if one.endswith("/robots.txt")), None)
