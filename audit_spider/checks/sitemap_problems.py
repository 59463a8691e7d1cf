"""The problems that the sitemap reader noted, as findings."""

from collections.abc import Iterator

from audit_spider.checks.registry import Hit, one_hit
from audit_spider.site.view import Site

_LONGEST_SUBJECT = 4096


def noted(site: Site, code: str) -> Iterator[Hit]:
    """A problem of one entry is a finding on its URL; the others are one finding on the file."""
    for host, found, document in site.sitemap_documents:
        if code not in document.codes:
            continue
        of_the_file = []
        for problem in document.problems:
            if problem.code == code and problem.url:
                subject = problem.url[:_LONGEST_SUBJECT]
                yield Hit(subject, str(problem), document=found.url, line=problem.line, host=host)
            elif problem.code == code:
                of_the_file.append(problem)
        yield from one_hit(found.url, of_the_file, host)
