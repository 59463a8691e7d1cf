"""A diff on a terminal."""

from audit_spider.analysis.diff import compare, differing_settings
from audit_spider.analysis.digest import ChangeGroup, digest
from audit_spider.report.screen import STYLES, Screen
from audit_spider.store.runfile import RunFile

_GROUPS = 40


def show(old: RunFile, new: RunFile, screen: Screen) -> None:
    for note in dict.fromkeys(filter(None, (old.meta("note"), new.meta("note")))):
        screen.line((note, "bold"))
    for label, run in (("Old", old), ("New", new)):
        pending = f", {run.total - run.done:,} pending" if run.done < run.total else ""
        screen.line(f"{label}: {run.path} ({run.meta('started')}, {run.done:,} audited{pending})")
    if settings := differing_settings(old.config, new.config):
        screen.line(f"The runs differ in {' and '.join(settings)}, so no finding is new or fixed.")
    sections = [section for section in digest(compare(old, new), _GROUPS) if section.count]
    for section in sections:
        screen.heading(f"{section.heading} ({section.count:,})")
        for group in section.groups:
            _group(screen, group)
        if section.left_out:
            screen.line(f"  and {section.left_out:,} more; --json lists them all")
    if not sections:
        screen.line("Nothing changed.")


def _group(screen: Screen, group: ChangeGroup) -> None:
    first = group.examples[0]
    level = (f"  {first.level}", STYLES[first.level]) if first.level else ""
    what = f"  {first.check}: {group.title}" if first.check else ""
    screen.line("  ", (first.domain, "bold"), level, what)
    for change in group.examples:
        if has_subject := change.subject != change.domain:
            screen.line("    ", (change.subject[:300], "underline"))
        screen.paragraph(change.message[:600], indent=6 if has_subject else 4)
    if more := group.count - len(group.examples):
        screen.line("    ", (f"and {more:,} more", "dim"))
    for fix in group.fixes:
        screen.line("    ", ("Fix: ", "green"), fix)
