"""The references of checks and tables, from their definitions."""

import itertools

from audit_spider.checks import CHECKS, Check
from audit_spider.core.tables import TABLES
from audit_spider.formats.agents import AGENTS

_CHECKS_INTRO = """# Checks

`audit-spider explain CHECK` prints the same text. An **error** breaks a requirement or makes
crawlers act against the site's own files, a **warning** goes against a recommendation, and
**info** is advice. A finding on a sibling host that you did not list is always info. A finding
whose outcome is `unknown` means that we could not tell, and fails no gate."""
_TABLES_INTRO = """# Tables

`audit-spider export RUN --table NAME` writes a table, and `open_run(RUN).NAME` gives it as a
DataFrame. Each is also a view of the same name in the SQLite file. Missing values are null. A
`word` comes from a small vocabulary; [method.md](method.md) defines the states, relations and
verdicts. JSON Lines and Parquet hold fetched text exactly. In CSV, control characters are spelt
out and a cell that starts like a formula gets a leading apostrophe. So does such a text
after a semicolon, where some spreadsheets begin a new cell."""


def explanation(check: Check) -> list[str]:
    """Its paragraphs. The first three are for the site's owner."""
    return [
        f"{check.title}.",
        check.why,
        f"Fix: {check.fix}",
        f"How it is decided: {check.how}",
        f"Severity: {check.severity}. Smallest profile: {check.profile}. Source: {check.citation}",
    ]


def _markdown(text: str) -> str:
    return (
        text.replace("&", "&amp;").replace("<", "&lt;").replace("*", "\\*").replace("`\\*`", "`*`")
    )


def checks_page() -> str:
    lines = [_CHECKS_INTRO]
    for area, names in itertools.groupby(sorted(CHECKS), lambda name: name.partition(".")[0]):
        lines.append(f"\n## {area}")
        for name in names:
            title, *paragraphs = map(_markdown, explanation(CHECKS[name]))
            lines.append(f"\n### {name}\n\n**{title}** " + "\n\n".join(paragraphs))
    return "\n".join(lines) + "\n"


def tables_page() -> str:
    lines = [_TABLES_INTRO]
    for table in TABLES.values():
        lines += [f"\n## {table.name}\n", f"{table.doc}\n"]
        lines += ["| Column | Type | Meaning |", "|---|---|---|"]
        lines += [f"| `{c.name}` | {c.kind} | {c.doc} |" for c in table.columns]
        if table.name == "policy":
            lines.append("\nOf these agents, each that a row does not list may fetch the site:\n")
            lines += [f"- `{group}`: {', '.join(names)}" for group, names in AGENTS.items()]
    return "\n".join(lines) + "\n"
