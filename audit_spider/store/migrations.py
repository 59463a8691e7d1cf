"""Bringing a run file of an older format up to date.

The upgrade is a fresh file filled from the old one, so its schema is a new file's by construction.
Every stored value is kept, and what the old format had no place for comes from the evidence.
"""

import contextlib
import dataclasses
import json
import sqlite3
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import ANSWERED
from audit_spider.core.rows import AgentRow
from audit_spider.core.scope import RunScope
from audit_spider.core.tables import DERIVED, TABLES
from audit_spider.site.artifacts import Artifacts
from audit_spider.site.hosts import SUBMITTED, Host
from audit_spider.site.rows import robots
from audit_spider.site.view import Site
from audit_spider.store import evidence, schema, writing

_EVIDENCE = ("meta", "entries", "given_siblings", "audits", "exchanges", "bodies")

_CUTS_OF_FORMAT_1 = {
    "sitemaps over --max-sitemaps": Cut.SITEMAPS_OVER_FILES,
    "sitemaps over --max-depth": Cut.SITEMAPS_OVER_DEPTH,
    "sitemaps over --max-megabytes": Cut.SITEMAPS_OVER_SIZE,
    "sitemaps over --max-urls": Cut.SITEMAPS_OVER_URLS,
    "sitemaps over --max-seconds": Cut.SITEMAPS_OVER_TIME,
    "top-level sitemaps not compared with the origin": Cut.SITEMAPS_NOT_COMPARED,
    "requests after --max-seconds": Cut.REQUESTS_OVER_TIME,
    "hosts over --max-siblings": Cut.HOSTS_NOT_PROBED,
    "hosts not asked for proof, over --max-siblings": Cut.HOSTS_NOT_ASKED_FOR_PROOF,
    "certificate searches that failed": Cut.CERTIFICATE_SEARCHES_FAILED,
    "feeds beyond the first five": Cut.FEEDS_NOT_READ,
    "pages outside the sample (--max-pages)": Cut.PAGES_NOT_SAMPLED,
    "robots.txt files read only in part": Cut.ROBOTS_READ_IN_PART,
    "feeds read only in part": Cut.FEEDS_READ_IN_PART,
    "llms.txt files read only in part": Cut.LLMS_READ_IN_PART,
    "pages read only in part": Cut.PAGES_READ_IN_PART,
}


def upgrade(old: Path, new: Path, version: int) -> None:
    with contextlib.closing(sqlite3.connect(new, isolation_level=None)) as db:
        schema.create(db)
        db.execute("ATTACH ? AS old", (str(old),))
        db.execute("BEGIN")
        _copy(db, version)
        if version < 3:
            _store_scopes(db)
            _fill_coverage(db)
        if version < 2:
            _name_cuts(db)
            _fill_from_robots_files(db)
        db.execute("COMMIT")


def _old_columns(db: sqlite3.Connection, table: str) -> list[str]:
    return [
        name for (name,) in db.execute("SELECT name FROM pragma_table_info(?, 'old')", (table,))
    ]


def _copy(db: sqlite3.Connection, version: int) -> None:
    """Copy every column that the old file has. Tables and columns that are new stay empty."""
    for name in (*_EVIDENCE, "agent_lists", *(f"{table.name}_stored" for table in DERIVED)):
        # Format 1 kept a table's rows as they are, in the order of their rowids.
        is_unpacked = version == 1 and name.endswith("_stored")
        source = name.replace("_stored", "_rows") if is_unpacked else name
        if columns := ", ".join(f'"{column}"' for column in _old_columns(db, source)):
            into, chosen = (f"position, {columns}", "rowid, *") if is_unpacked else (columns, "*")
            db.execute(f"INSERT INTO main.{name} ({into}) SELECT {chosen} FROM old.{source}")
    db.execute(schema.ENTRIES_INDEX)


def _store_scopes(db: sqlite3.Connection) -> None:
    """Give each audit its scope. Before format 3 there was only one, for the whole run."""
    (stored,) = db.execute("SELECT value FROM meta WHERE key = 'config'").fetchone()
    config = json.loads(stored)
    if config.get("certificate_search"):
        config["sources"] = sorted({*config.get("sources", ()), "crtsh"} - {"none"})
        db.execute("UPDATE main.meta SET value = ? WHERE key = 'config'", (json.dumps(config),))
    asked = RunScope.from_record(config)
    # A merge or a second call overwrote that one, but an audit shows what it was given.
    query = f"""SELECT id, domain,
        (SELECT json_group_array(coalesce(wanted, url)) FROM exchanges
            WHERE audit = id AND hop = 0 AND parent = '{SUBMITTED}'),
        (SELECT json_group_array(subject) FROM findings_rows
            WHERE audit = id AND "check" = 'agreement.pinned-unfit')
        FROM old.audits"""
    for audit, domain, sitemaps, pages in db.execute(query):
        scope = asked.of(domain)
        if (sitemaps, pages) != ("[]", "[]"):
            sitemaps, pages = _joined(scope.sitemaps, sitemaps), _joined(scope.pages, pages)
            scope = dataclasses.replace(scope, sitemaps=sitemaps, pages=pages)
        kept = evidence.scope_id(db, scope)
        db.execute("UPDATE main.audits SET scope = ? WHERE id = ?", (kept, audit))


def _fill_coverage(db: sqlite3.Connection) -> None:
    """Add the coverage that `periodic` reads to choose its runs. Judging again adds the rest."""
    db.execute("""UPDATE main.domains_stored AS d SET
        reached = EXISTS (SELECT 1 FROM main.exchanges WHERE audit = d.audit AND status NOT NULL
            AND (fetch = 0 OR purpose = 'home' AND d.conclusive)),
        robots_read = robots IN ('present', 'absent'),
        answers = robots IN ('present', 'absent') AND NOT EXISTS (
            SELECT 1 FROM main.findings_stored WHERE audit = d.audit AND "check" = 'site.down'),
        sitemaps_read = iif(sitemap_urls IS NULL, NULL, NOT EXISTS (SELECT 1
            FROM main.sitemaps_stored WHERE audit = d.audit AND state IN ('blocked', 'unknown')))
    """)


def _joined(known: tuple[str, ...], more: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*known, *json.loads(more))))


def _name_cuts(db: sqlite3.Connection) -> None:
    """Give each cut its name. Format 1 stored it under its English label."""
    for label, cut in _CUTS_OF_FORMAT_1.items():
        db.execute("UPDATE main.cuts_stored SET kind = ? WHERE what = ?", (cut, label))
    for audit, text in db.execute("SELECT id, notes FROM old.audits WHERE notes LIKE '%cuts%'"):
        notes = json.loads(text)
        notes["cuts"] = {_CUTS_OF_FORMAT_1[label]: n for label, n in notes.get("cuts", {}).items()}
        db.execute("UPDATE main.audits SET notes = ? WHERE id = ?", (json.dumps(notes), audit))


def _fill_from_robots_files(db: sqlite3.Connection) -> None:
    added = {
        name: [c for c in TABLES[name].names[1:] if c not in _old_columns(db, f"{name}_rows")]
        for name in ("declarations", "policy")
    }
    for audit, domain in db.execute("SELECT id, domain FROM old.audits"):
        hosts = _answered_hosts(db, audit, Artifacts(evidence.load(db, domain)))
        digest = robots.digest(hosts[domain]) if domain in hosts else None
        values = {"registrable": urls.registrable(domain), "robots_digest": digest}
        _update(db, "domains", values, audit=audit)
        for name, host in hosts.items():
            for line in robots.declarations(host):
                values = {column: getattr(line, column) for column in added["declarations"]}
                _update(db, "declarations", values, audit=audit, host=name, line=line.line)
            policy = robots.policy(host)
            values = {column: getattr(policy, column) for column in added["policy"]}
            _update(db, "policy", values, audit=audit, host=name)
        named = [row for host in hosts.values() for row in robots.named_agents(host)]
        writing.insert_rows(db, audit, {AgentRow: named})


def _answered_hosts(db: sqlite3.Connection, audit: int, artifacts: Artifacts) -> dict[str, Host]:
    query = "SELECT host FROM old.policy_rows WHERE audit = ? ORDER BY rowid"
    if not (names := [name for (name,) in db.execute(query, (audit,))]):
        return {}
    site = Site(artifacts)
    hosts = {name: Host(artifacts, site.robots_by_host[name][0]) for name in names}
    return {name: host for name, host in hosts.items() if host.robots.state in ANSWERED}


def _update(db: sqlite3.Connection, table: str, values: Mapping[str, Any], **key: object) -> None:
    if values:
        changes = ", ".join(f'"{column}" = ?' for column in values)
        where = " AND ".join(f'"{column}" = ?' for column in key)
        query = f"UPDATE main.{table}_stored SET {changes} WHERE {where}"
        db.execute(query, (*values.values(), *key.values()))
