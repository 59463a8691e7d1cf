"""Which of a run's domains know of a host or a URL."""

from collections.abc import Collection

from audit_spider.store.runfile import RunFile


def targets_at(run: RunFile, hosts: Collection[str]) -> list[str]:
    """The domains that are one of these hosts, or else those whose robots.txt one serves."""
    query = """SELECT domain FROM hosts_rows JOIN audits ON audit = id
        WHERE role = 'target' AND robots_host = ?"""
    named = [host for host in sorted(hosts) if run.has(host)]
    return named or [domain for host in hosts for (domain,) in run.db.execute(query, (host,))]


def domains_meeting(run: RunFile, host: str, spellings: Collection[str]) -> list[str]:
    """Those that asked the host for anything, or that list or requested the URL."""
    marks = ", ".join("?" * len(spellings))
    query = f"""SELECT domain FROM audits WHERE id IN (
        SELECT audit FROM hosts_rows WHERE ? IN (host, robots_host)
        UNION SELECT audit FROM exchanges WHERE url IN ({marks})
        UNION SELECT audit FROM urls_rows WHERE url IN ({marks})
        UNION SELECT audit FROM declarations_rows WHERE url IN ({marks})
    ) ORDER BY domain != ?, domain"""
    return [domain for (domain,) in run.db.execute(query, (host, *[*spellings] * 3, host))]
