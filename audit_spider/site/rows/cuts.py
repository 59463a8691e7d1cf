"""What was left out of one domain."""

from audit_spider.core.cuts import Cut
from audit_spider.core.rows import CutRow
from audit_spider.site.view import Site


def of(site: Site) -> list[CutRow]:
    counts = site.evidence.cuts.copy()
    if (robots := site.target.robots.document) and not robots.complete:
        counts[Cut.ROBOTS_READ_IN_PART] += 1
    if site.scope.profile.reads_pages:
        for source, _, document in site.link_lists():
            cut = Cut.FEEDS_READ_IN_PART if source == "feed" else Cut.LLMS_READ_IN_PART
            counts[cut] += not document.complete
        for page in site.pages.values():
            counts[Cut.PAGES_READ_IN_PART] += bool(page.document and not page.document.complete)
    return sorted(CutRow(site.domain, cut.label, n, cut) for cut, n in counts.items() if n)
