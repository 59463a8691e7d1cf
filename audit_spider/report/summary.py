"""The summary that ends a run, on a terminal."""

import itertools
import shlex

from audit_spider.analysis import hostgraph
from audit_spider.analysis.findings import FindingGroup, Findings
from audit_spider.analysis.fixes import Fixes
from audit_spider.analysis.folding import LEVELS
from audit_spider.analysis.gate import Gate
from audit_spider.analysis.measures import INVISIBLE
from audit_spider.analysis.rates import Rate
from audit_spider.analysis.summary import Summary
from audit_spider.checks import fix_of
from audit_spider.core.errors import Exit
from audit_spider.core.rows import DomainRow
from audit_spider.core.words import counted, some_of
from audit_spider.report import changes, method, reading_rates, verdict, wording
from audit_spider.report.fixes import show_edit
from audit_spider.report.screen import STYLES, Screen
from audit_spider.report.verdict import Verdict
from audit_spider.site.coverage import READ_IN_PART
from audit_spider.store.outcomes import count_with_unknowns
from audit_spider.store.runfile import RunFile
from audit_spider.store.selection import Selection

_GROUPS = 60
_EXAMPLES = 3
_TREES = _EDITS = 15
_HOSTS_A_TREE = 40
_INDENT = " " * 10


def show(run: RunFile, screen: Screen, gate: Gate | None = None) -> None:
    summary = Summary(Selection(run), gate.changes if gate else ())
    findings = summary.findings.without(gate.known if gate else ())
    if summary.few and not summary.imported:
        fixes = Fixes(summary.selection)
        _findings_by_site(findings, fixes, run, screen)
        _edits(fixes, run, screen)
    else:
        _findings_by_check(findings, run, screen)
    if gate and gate.facts:
        changes.show(gate.facts, screen)
    is_in_part = all(why in READ_IN_PART for why in summary.unchecked)
    heading = "Checked only in part" if is_in_part else "Could not be checked"
    _section(screen, heading, wording.unchecked_sites(summary))
    if summary.few:
        _host_trees(summary, screen)
    if summary.is_a_survey:
        _totals(summary, screen)
    _section(screen, "Read the rates with care", [skew.message for skew in summary.skews])
    _section(screen, "Left out", method.left_out(summary))
    if summary.sites.count and not summary.is_a_survey:
        _one_site(
            summary, verdict.of(summary, findings, only_new=bool(gate and gate.known)), screen
        )
    screen.line()
    if summary.scope.site_dir:
        screen.paragraph(str(summary.scope.hosting))
    in_doubt = 0 if summary.imported or summary.scope.stands_in else count_with_unknowns(run)
    if in_doubt:
        screen.line(
            "Something could not be told",
            f" of {counted(in_doubt, 'site')}. " if summary.is_a_survey else ". ",
            "To ask again, repeat the run with ",
            (f"--retry-unknown -o {shlex.quote(str(run.path))}", "bold"),
        )
    screen.line(
        f"Saved in {run.path}. ",
        f"Next: audit-spider report {shlex.quote(str(run.path))} -o report.html",
    )
    if gate and gate.message:
        screen.line((gate.message, "bold green" if gate.exit is Exit.OK else "bold red"))


def _section(screen: Screen, heading: str, lines: list[str]) -> None:
    if lines:
        screen.heading(heading)
    for line in lines:
        screen.line(f"  {line}")


def _findings_by_site(findings: Findings, fixes: Fixes, run: RunFile, screen: Screen) -> None:
    """Print the findings site by site, starting with the site that has the worst."""
    every = itertools.chain.from_iterable(groups for _, groups in findings.by_site(_EXAMPLES))
    groups = [group for group in every if group.level != "ignored"]
    groups.sort(key=lambda group: group.rank)
    by_domain: dict[str, list[FindingGroup]] = {}
    for group in groups[:_GROUPS]:
        by_domain.setdefault(group.examples[0].domain, []).append(group)
    for domain, shown in by_domain.items():
        screen.heading(domain)
        fixes.ask_once(domain, shown)
        for group in shown:
            _title(screen, group, f" ({group.count:,})" if group.count > 1 else "")
            _examples(screen, group, group.left_out)
            _consequences(screen, group)
    _the_rest(screen, run, sum(group.count for group in groups[_GROUPS:]))


def _findings_by_check(findings: Findings, run: RunFile, screen: Screen) -> None:
    totals = [total for total in findings.by_check if total.level != "ignored"]
    if totals:
        screen.heading("Findings")
    for total in totals[:_GROUPS]:
        _title(screen, total.first, f" ({counted(len(total.sites), 'site')})")
        _examples(screen, total.first, total.findings - 1)
        if total.folded:
            screen.line(_INDENT, (f"This explains {counted(total.folded, 'more finding')}.", "dim"))
    _the_rest(screen, run, sum(total.findings for total in totals[_GROUPS:]))


def _export(run: RunFile, *words: str) -> str:
    return shlex.join(["audit-spider", "export", str(run.path), *words])


def _the_rest(screen: Screen, run: RunFile, count: int) -> None:
    if count:
        screen.line()
        command = _export(run, "--table", "findings", "-o", "findings.csv")
        screen.line(
            f"{wording.are(count, 'less serious finding')} in the report, and in: {command}"
        )


def _edits(fixes: Fixes, run: RunFile, screen: Screen) -> None:
    if corrected := [fix for fix in fixes if fix.content is not None]:
        screen.heading("The safe edits of each robots.txt")
        for fix in corrected[:_EDITS]:
            show_edit(fix, screen)
        if more := len(corrected[_EDITS:]):
            screen.line(f"  and {counted(more, 'more file')}")
        screen.line(
            "  To get the corrected files: ", _export(run, "--format", "fixes", "-o", "fixes")
        )


def _title(screen: Screen, group: FindingGroup, extent: str) -> None:
    title = group.check.title if group.fails else "could not tell"
    level = (f"{group.level:<8}", STYLES[group.level])
    screen.line("  ", level, (group.check.id, "bold"), f": {title}{extent}")


def _examples(screen: Screen, group: FindingGroup, more: int) -> None:
    for example in group.examples:
        screen.line(_INDENT, (example.subject[:300], "underline"))
        screen.paragraph(example.message[:1500], indent=12)
        if group.fails and not group.shares_a_fix:
            changes.show_fix(fix_of(example), screen, len(_INDENT))
    if more:
        screen.line(_INDENT, (f"and {more:,} more", "dim"))
    if group.fails and group.shares_a_fix:
        changes.show_fix(fix_of(group.examples[0]), screen, len(_INDENT))


def _consequences(screen: Screen, group: FindingGroup) -> None:
    if group.consequences:
        screen.line(_INDENT, ("This also explains:", "dim"))
    for one in group.consequences:
        title = wording.title_below(one, group)
        screen.line(_INDENT, (f"  {one.check.id}: {title} ({one.count:,})", "dim"))


def _host_trees(summary: Summary, screen: Screen) -> None:
    """Print the trees of hosts. Targets that share their siblings get one between them."""
    trees: list[hostgraph.HostTree] = []
    drawn: set[str] = set()
    for domain in sorted(site.domain for site in summary.sites.first):
        tree = hostgraph.tree(summary.selection, domain, _HOSTS_A_TREE)
        if tree.siblings - drawn:
            trees.append(tree)
            drawn |= tree.siblings | {domain}
    if trees:
        screen.heading("How a machine gets from each site to its other hosts")
    for tree in trees[:_TREES]:
        screen.line("  ", (tree.root.host, "bold"))
        _branches(screen, tree.root, "  ")
        if tree.left_out:
            screen.line(f"  and {counted(tree.left_out, 'more host')}, in --table siblings")
    if more := len(trees[_TREES:]):
        screen.line(f"  and {counted(more, 'more site')}, in the report")


def _branches(screen: Screen, parent: hostgraph.HostNode, indent: str) -> None:
    for node in parent.below:
        last = node is parent.below[-1]
        branch = ("└" if last else "├") + ("──" if node.machine_readable else "╌╌")
        screen.line(
            f"{indent}{branch} {node.host}  {node.way}",
            (f"; {node.note}", "dim"),
            ("  INVISIBLE" if node.kind == "invisible" else "", STYLES["warning"]),
        )
        _branches(screen, node, indent + ("    " if last else "│   "))


def _one_site(summary: Summary, found: Verdict, screen: Screen) -> None:
    """Print the verdict on a run of one site, what it rests on, and what to do first."""
    site = next(summary.run.rows(DomainRow))
    screen.line()
    screen.line((f"{site.domain}: {found.headline}", STYLES.get(found.tone, "bold green")))
    for text in filter(None, (found.basis, found.invisible)):
        screen.paragraph(text, indent=2)
    looked_for_hosts = summary.scope.profile.reads_sitemaps and not summary.scope.stands_in
    facts = {
        "Empty without scripts": site.pages_need_script and counted(site.pages_need_script, "page"),
        "Rendered": summary.scope.render and counted(site.pages_rendered or 0, "page"),
        "Former pages": wording.listing(summary.moves),
        "Cached copies": wording.listing(summary.verdicts),
        "Other hosts": looked_for_hosts and reading_rates.on_one_sites_hosts(summary),
        "llms.txt": wording.llms_txt(site),
        "Findings": _levels(summary.findings),
    }
    for label, fact in facts.items():
        if fact:
            screen.line((f"  {label}: {fact}", "dim"))
    if first := found.first:
        example = first.examples[0]
        more = f" and {first.count - 1:,} more" if first.count > 1 else ""
        screen.line("  ", ("Do this first: ", "bold"), f"{first.check.title}.")
        screen.line("    ", (example.subject[:300], "underline"), more)
        changes.show_fix(fix_of(example), screen, indent=4)


def _totals(summary: Summary, screen: Screen) -> None:
    def row(label: str, number: int, note: str = "") -> None:
        screen.line(
            f"  {label:<26}", (f"{number:>8,}", "bold"), (f"  {note}" if note else "", "dim")
        )

    funnel, profile, effort = summary.funnel, summary.scope.profile, summary.effort
    rates = funnel.rates
    screen.heading(f"Summary ({profile} profile)")
    row("Sites checked", funnel.checked)
    row("Have a robots.txt", funnel.robots["present"], _share(rates["has_robots"]))
    row("Declare a sitemap", rates["declares_sitemap"].sites, _share(rates["declares_sitemap"]))
    loose = f"{rates['cross_host_loose'].sites:,} if www and redirects count too"
    strict = rates["cross_host"]
    row(
        "Point to another host",
        strict.sites,
        f"{_share(strict)}; {loose}" if strict.weighted else loose,
    )
    if summary.dangling:
        hosts = [host for host, _ in summary.dangling.most_common(_EXAMPLES)]
        named = some_of(hosts, len(summary.dangling))
        row("Dangling sitemap hosts", len(summary.dangling), f"no such name: {named}")
    row("Could not be determined", funnel.unknown, wording.listing(summary.undetermined))
    row("No such site", summary.gone.count, wording.names(summary.gone, _EXAMPLES))
    for unit, owners in summary.by_organisation.items():
        row(f"By {unit}", owners.checked, "each has what any of its hosts has")
        for name, label in summary.design.headline.items():
            row(f"  {label}", owners.rates[name].sites, _share(owners.rates[name]))
    if profile.reads_sitemaps:
        row("Have an invisible host", rates[INVISIBLE].sites, _share(rates[INVISIBLE]))
        row("Live sibling hosts", len(summary.siblings), f"{summary.invisible:,} invisible")
        for line in reading_rates.by_source(summary):
            screen.line((f"    {line}", "dim"))
        row("Edge copies compared", summary.verdicts.total(), wording.listing(summary.verdicts))
    if profile.reads_pages:
        note = wording.of_known_pages(effort.pages_known, effort.pages_unread)
        row("Pages read", effort.pages_examined, note)
    if effort.pages_need_script:
        row("  Empty without scripts", effort.pages_need_script)
    if summary.scope.render:
        row("  Rendered", effort.pages_rendered)
    if profile.reads_pages:
        row("Have an llms.txt", effort.with_llms)
    if summary.moves:
        row("Former pages", summary.moves.total(), wording.listing(summary.moves))
    row("Findings", summary.findings.levels.total(), _levels(summary.findings))
    notes = [reading_rates.on_the_sample(summary)] if summary.design.stratified_by else []
    notes += [reading_rates.on_invisible_hosts(summary)] if profile.reads_sitemaps else []
    for note in notes:
        screen.line()
        screen.paragraph(note, indent=2)


def _share(rate: Rate) -> str:
    if not rate.of:
        return ""
    if rate.weighted:
        return f"{wording.percent(rate.share, rate.of)} when weighted ({wording.interval(rate)})"
    return f"{wording.percent(rate.share, rate.of)} of the {rate.of:,} that gave a clear answer"


def _levels(findings: Findings) -> str:
    levels = findings.levels
    text = ", ".join(wording.level(name, levels[name]) for name in LEVELS if levels[name])
    explain = "it explains" if levels.total() == 1 else "these explain"
    return text + (f"; {explain} {findings.folded:,} more" if findings.folded else "")
