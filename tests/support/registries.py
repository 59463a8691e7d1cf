"""Registries for the contract's tests."""

from pathlib import Path

from audit_spider.checks.judge import judge
from audit_spider.collect.recipe import collect
from audit_spider.core.evidence import Given
from audit_spider.core.model import Target
from audit_spider.core.rows import FindingRow
from audit_spider.runs.direct import visit_each
from audit_spider.tools.contract import build_contract

HOST = "notes.example"
ORIGIN = "https://notes.example"
FEED = {"path": "/feed.xml", "title": "Notes"}
ADMISSION = {"owner": "A", "reviewer": "B", "reviewed": "2024-01-01", "reassess": "2024-06-30"}


def page(path, **more):
    return {"path": path, "title": "Title", "summary": "Summary", "published": "2024-01-02"} | more


def registry(*pages, feeds=(), **site):
    return {"site": {"origin": ORIGIN, "author": "Ann"} | site, "feeds": feeds, "pages": pages}


def build(data, folder="out", **options):
    build_contract(data, folder, **options)
    files = (path for path in Path(folder).rglob("[!.]*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def findings_of(config, host=HOST):
    """(check, subject, outcome, severity) of each finding of an audit in this process."""

    async def work(visit):
        await collect(visit, Given())
        return [row[1:5] for row in judge(visit.artifacts).rows[FindingRow]]

    return visit_each(config, [(Target(host, f"https://{host}"), work)])[0]
