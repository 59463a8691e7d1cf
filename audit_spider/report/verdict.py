"""What a site's owner reads first: how things stand in plain words, and what to do."""

from typing import NamedTuple

from audit_spider.analysis.findings import FindingGroup
from audit_spider.analysis.summary import Summary
from audit_spider.core.words import counted
from audit_spider.report.wording import unchecked_sites


class ClientVerdict(NamedTuple):
    tone: str  # error, warning, unknown or clear
    headline: str
    basis: str  # what it rests on
    unchecked: list[str]
    first: FindingGroup | None  # the problem to mend first


def verdict(summary: Summary) -> ClientVerdict:
    findings = summary.findings
    tone, headline = _headline(summary, findings.levels["error"], findings.levels["warning"])
    basis, first = _basis(summary), None
    if findings.levels["error"] or findings.levels["warning"]:
        worst = findings.by_check[0]
        first = findings.of_site(worst.first.examples[0].domain, examples=1)[0]
    problems = sum(len(total.sites) for total in findings.by_check if total.level == tone)
    if tone != "unknown" and problems < findings.levels[tone]:
        basis = f"They come down to {counted(problems, 'thing')} to fix. {basis}"
    return ClientVerdict(tone, headline, basis, unchecked_sites(summary), first)


def _headline(summary: Summary, errors: int, warnings: int) -> tuple[str, str]:
    sites, unchecked = summary.sites.count, summary.unchecked_count
    if errors:
        need = "needs" if errors == 1 else "need"
        return "error", f"{counted(errors, 'error')} {need} fixing"
    if unchecked == sites:
        return "unknown", f"{'This site' if sites == 1 else 'These sites'} could not be checked"
    if unchecked:
        return "unknown", f"{unchecked:,} of the {sites:,} sites could not be checked"
    if warnings:
        are = "is" if warnings == 1 else "are"
        return "warning", f"No errors, but {counted(warnings, 'warning')} {are} worth fixing"
    return "clear", "No problems found in what was read"


def _basis(summary: Summary) -> str:
    if summary.unchecked_count == summary.sites.count:
        return "Too little could be read, so there may be faults that are not shown."
    if not summary.scope.profile.reads_sitemaps:
        return "Only robots.txt was read: no sitemap and no page."
    read = "The audit read the files that guide search engines"
    if not summary.scope.profile.reads_pages:
        return f"{read}, but not the pages that they list."
    effort = summary.effort
    return f"{read}, and {effort.pages_examined:,} of {counted(effort.pages_known, 'known page')}."
