"""The answer for people."""

from collections import Counter

from audit_spider.core.words import counted
from audit_spider.report.screen import STYLES, Screen
from audit_spider.tools.published.result import DropReason, Publication


def show(results: list[Publication], screen: Screen) -> None:
    for result in results:
        _show_site(result, screen)
        screen.line()
    reasons = Counter(drop.reason for result in results for drop in result.dropped)
    why = ", ".join(f"{count:,} {reason}" for reason, count in reasons.most_common())
    dropped = "dropped or held" if DropReason.COULD_NOT_TELL in reasons else "dropped"
    undetermined = sum(result.counts.undetermined for result in results)
    screen.line(
        f"{counted(len(results), 'site')}: ",
        f"{sum(len(result.announce) for result in results):,} to announce",
        f" ({undetermined:,} undetermined)" if undetermined else "",
        f", {reasons.total():,} {dropped}",
        f" ({why})" if why else "",
    )


def _show_site(result: Publication, screen: Screen) -> None:
    screen.line((result.site, "bold"))
    if result.unread:
        screen.line(("  could not tell  ", STYLES["unknown"]), result.unread)
    for one in result.announce:
        liveness = f"{one.liveness}: {one.detail}" if one.detail else one.liveness
        how = f"{one.how}, a loose fit" if one.loose else one.how
        screen.line(("  announce  ", "green"), one.url, f"  (by {how}, {liveness})")
    for drop in result.dropped:
        doubt = drop.reason is DropReason.COULD_NOT_TELL
        label = ("  held      ", STYLES["unknown"]) if doubt else ("  dropped   ", STYLES["error"])
        screen.line(label, f"{drop.slug or '(by lastmod)'}  {drop.reason}: {drop.detail}")
        for url in drop.urls:
            screen.line(" " * 14, url)
    if result.counts.repeated:
        screen.line(f"  {counted(result.counts.repeated, 'repeated slug')} counted once")
    if not result.counts.resolved:
        lead = "no slug resolved" if result.announce else "nothing resolved"
        screen.line(
            (f"  {lead} for {result.site}: ", STYLES["warning"]),
            f"{result.counts.added:,} added; tried {', '.join(result.strategies) or 'nothing'}",
        )
    if result.fallback:
        screen.line(f"  by lastmod: {result.fallback}")
