"""The summary that ends a run."""

import shlex
import sqlite3
from collections import Counter

from audit_spider.analysis import omissions
from audit_spider.analysis.gate import Gate
from audit_spider.analysis.headline import Headline, headline
from audit_spider.checks import CHECKS
from audit_spider.core.errors import Exit
from audit_spider.report.screen import STYLES, Screen
from audit_spider.report.text import counted
from audit_spider.store.runfile import RunFile

_FEW_DOMAINS = 50  # up to here findings are shown by domain; beyond, by check
_GROUPS = 60
_EXAMPLES = 3
_TREES = 15
_ORDER = "outcome = 'unknown', CASE severity WHEN 'error' THEN 0 WHEN 'warning' THEN 1 ELSE 2 END"
_WAYS = {
    "redirect": "by redirect",
    "declaration": "by declaration",
    "sitemap": "by sitemap",
    "hreflang": "by sitemap (hreflang)",
    "feed": "by feed",
    "llms": "by llms.txt",
    "link": "only by an HTML link",
    "none": "no path",
    "unknown": "no path seen; not all was read",
}


def show(run: RunFile, screen: Screen, gate: Gate | None = None) -> None:
    counts = headline(run)
    _findings(run, screen, by_domain=counts.checked <= _FEW_DOMAINS, gate=gate)
    if counts.checked <= _FEW_DOMAINS:
        _host_trees(run, screen)
    _totals(run, screen, counts)
    _left_out(run, screen, counts)
    screen.line()
    screen.line(
        f"Saved in {run.path}. ",
        f"Next: audit-spider report {shlex.quote(str(run.path))} -o report.html",
    )
    if gate and gate.message:
        screen.line((gate.message, "bold green" if gate.exit is Exit.OK else "bold red"))


def _listing(counts: Counter[str]) -> str:
    return ", ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in counts.most_common() if n)


def _tally(run: RunFile, query: str) -> Counter[str]:
    return Counter(dict(run.db.execute(query)))


def _some(run: RunFile, query: str) -> str:
    names = [name for (name,) in run.db.execute(f"{query} LIMIT {_EXAMPLES + 1}")]
    return ", ".join(names[:_EXAMPLES]) + (", ..." if names[_EXAMPLES:] else "")


def _totals(run: RunFile, screen: Screen, counts: Headline) -> None:
    def row(label: str, number: int, note: str = "") -> None:
        screen.line(
            f"  {label:<26}", (f"{number:>8,}", "bold"), (f"  {note}" if note else "", "dim")
        )

    def share(part: int, whole: int, of: str) -> str:
        return f"{part / whole:.0%} of the {whole:,} {of}" if whole else ""

    config = run.config
    screen.heading(f"Summary ({config.profile} profile)")
    row("Sites checked", counts.checked)
    row(
        "Have a robots.txt",
        counts.robots["present"],
        share(counts.robots["present"], counts.read, "that gave a clear answer"),
    )
    row(
        "Declare a sitemap",
        counts.declares,
        share(counts.declares, counts.read, "that gave a clear answer"),
    )
    loose = f"{counts.cross_host_loose:,} if www and redirects count too"
    row("Point to another host", counts.cross_host, loose)
    row("Could not be determined", counts.undetermined.total(), _listing(counts.undetermined))
    gone = _some(run, "SELECT domain FROM domains WHERE robots = 'no_site'")
    row("No such site", counts.robots["no_site"], gone)
    if config.profile != "survey":
        live = "SELECT count(*) FROM siblings_rows WHERE standing = 'live'"
        invisible = run.value("SELECT count(*) FROM siblings_rows WHERE invisible")
        row("Live sibling hosts", run.value(live), f"{invisible:,} invisible")
        verdicts = _tally(run, "SELECT verdict, count(*) FROM edge_rows GROUP BY 1")
        row("Edge copies compared", verdicts.total(), _listing(verdicts))
    if config.profile == "full":
        query = "SELECT total(pages_examined), total(pages_known) FROM domains_rows"
        examined, known = map(int, run.db.execute(query).fetchone())
        unread = run.value("SELECT count(*) FROM pages_rows WHERE liveness = 'unknown'")
        note = f"examined {examined:,} of {known:,}" + (f"; {unread:,} not read" if unread else "")
        row("Pages", examined, note)
    levels = _tally(
        run,
        """SELECT iif(ignored NOT NULL, 'ignored', iif(outcome = 'unknown', outcome, severity)),
        count(*) FROM findings_rows GROUP BY 1""",
    )
    named = (f"{levels[name]:,} {name}" for name in (*STYLES, "ignored") if levels[name])
    row("Findings", levels.total(), ", ".join(named))


def _left_out(run: RunFile, screen: Screen, counts: Headline) -> None:
    lines = omissions.of_the_input(run)
    for state in ("invalid", "duplicate"):
        if count := counts.inputs[state]:
            query = "SELECT line, input, reason FROM entries WHERE rejected = ? LIMIT 1"
            line, text, reason = run.db.execute(query, (state,)).fetchone()
            lines.append(
                f"{counted(count, f'{state} row')}, such as line {line}, {text[:60]!r}: {reason} "
                "(all are in --table targets)"
            )
    cuts = _tally(run, "SELECT what, sum(count) FROM cuts_rows GROUP BY 1")
    lines += [f"{count:,} {what}" for what, count in cuts.most_common()]
    folded = _tally(
        run,
        """SELECT standing, count(*) FROM siblings_rows
        WHERE standing IN ('no_site', 'wildcard', 'redirects', 'mirror') GROUP BY 1""",
    )
    if folded:
        lines.append(
            f"{folded.total():,} candidate hosts that are no site of their own ({_listing(folded)})"
        )
    mistyped = "SELECT host FROM siblings_rows WHERE standing = 'no_site' AND source = 'user'"
    if names := _some(run, mistyped):
        lines.append(f"Hosts of --siblings that serve no site: {names}")
    used = _tally(run, "SELECT ignored, 1 FROM findings_rows WHERE ignored NOT NULL GROUP BY 1")
    idle = (ignore for ignore in run.config.ignores if ignore.reason not in used)
    lines += [f"The ignore of {ignore.check} at {ignore.url} matched nothing" for ignore in idle]
    if lines:
        screen.heading("Left out")
        for line in lines:
            screen.line(f"  {line}")


def _findings(run: RunFile, screen: Screen, by_domain: bool, gate: Gate | None) -> None:
    known = gate.known if gate else frozenset()
    run.db.create_function("in_baseline", 3, lambda *key: key in known)
    source = """FROM findings_rows r JOIN audits ON audit = id WHERE ignored IS NULL"""
    source += """ AND NOT in_baseline(domain, "check", subject)""" if known else ""
    groups = run.query(
        f"""SELECT {"domain" if by_domain else "NULL"} AS site, "check", outcome, severity,
        count(*) AS n, count(DISTINCT audit) AS sites {source}
        GROUP BY 1, 2, 3, 4 ORDER BY {_ORDER}, sites DESC, 1, 2"""
    ).fetchall()
    shown = sorted(groups[:_GROUPS], key=lambda group: group["site"] or "")
    for number, group in enumerate(shown):
        if number == 0 or group["site"] != shown[number - 1]["site"]:
            screen.heading(group["site"] or "Findings")
        examples = run.query(
            f"""SELECT subject, message, fix {source}
            AND {"domain = ?1" if by_domain else "?1 IS NULL"}
            AND "check" = ? AND outcome = ? AND severity = ?
            LIMIT {_EXAMPLES if by_domain else 1}""",
            *group[:4],
        ).fetchall()
        _group(screen, group, examples)
    if rest := sum(group["n"] for group in groups[_GROUPS:]):
        screen.line()
        screen.line(f"{rest:,} less serious findings are in the report and in --table findings.")


def _group(screen: Screen, group: sqlite3.Row, examples: list[sqlite3.Row]) -> None:
    check = CHECKS.get(group["check"])
    level = "unknown" if group["outcome"] == "unknown" else group["severity"]
    extent = f" ({group['n']:,})" if group["n"] > 1 else ""
    if not group["site"]:
        extent = f" ({counted(group['sites'], 'site')})"
    title = f": {check.title}" if check and level != "unknown" else ": could not tell"
    screen.line("  ", (f"{level:<8}", STYLES[level]), (group["check"], "bold"), title, extent)
    fixes = [example["fix"] or (check.fix if check else "") for example in examples]
    for number, example in enumerate(examples):
        screen.line(" " * 10, (example["subject"][:300], "underline"))
        screen.paragraph(example["message"][:1500], indent=12)
        last = number == len(examples) - 1
        if last and (more := group["n"] - len(examples)):
            screen.line(" " * 10, (f"and {more:,} more", "dim"))
        if level != "unknown" and (last or fixes[number] != fixes[number + 1]):
            screen.line(" " * 10, ("Fix: ", "green"), fixes[number])


def _host_trees(run: RunFile, screen: Screen) -> None:
    by_domain: dict[str, list[sqlite3.Row]] = {}
    query = "SELECT * FROM siblings WHERE standing NOT IN ('wildcard', 'mirror', 'no_site')"
    for row in run.query(query):
        by_domain.setdefault(row["domain"], []).append(row)
    if by_domain:
        screen.heading("How a machine gets from each site to its other hosts")
    for domain, rows in list(by_domain.items())[:_TREES]:
        screen.line("  ", (domain, "bold"))
        names = {row["host"] for row in rows}
        below: dict[str | None, list[sqlite3.Row]] = {}
        for row in [r for r in rows if r["standing"] != "redirects" or r["via"]][:40]:
            below.setdefault(row["via"] if row["via"] in names else None, []).append(row)
        _branches(screen, below, None, "  ")
    if len(by_domain) > _TREES:
        screen.line(f"  and {len(by_domain) - _TREES} more sites, in the report")


def _branches(
    screen: Screen, below: dict[str | None, list[sqlite3.Row]], parent: str | None, indent: str
) -> None:
    rows = sorted(below.get(parent, ()), key=lambda row: list(_WAYS).index(row["reach"]))
    for row in rows:
        last = row is rows[-1]
        stroke = "─" if row["via"] and row["reach"] != "link" else "╌"
        note = f"sitemap {row['sitemap']}"
        if row["standing"] != "live":
            note = f"{row['standing'].replace('_', ' ')}: {row['detail']}"
        screen.line(
            f"{indent}{'└' if last else '├'}{stroke * 2} {row['host']}  {_WAYS[row['reach']]}",
            (f"; {note}", "dim"),
            ("  INVISIBLE" if row["invisible"] else "", STYLES["warning"]),
        )
        _branches(screen, below, row["host"], indent + ("    " if last else "│   "))
