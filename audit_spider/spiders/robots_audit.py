"""The spider. Its arguments are the options of `audit-spider run`, with underscores."""

import asyncio
import threading
from collections.abc import Iterator
from typing import Any

import click

from audit_spider.cli import run as command
from audit_spider.core.errors import InputError
from audit_spider.core.tables import TABLES
from audit_spider.crawl import spider
from audit_spider.runs.request import RunRequest
from audit_spider.runs.session import RunSession

_ALIASES = {"domains": "list", "run": "output", "target": "targets"}


def request_from(arguments: dict[str, str]) -> RunRequest:
    """Parsed by the command itself, so that the two doors cannot drift apart."""
    params = {opt.removeprefix("--"): param for param in command.run.params for opt in param.opts}
    words: list[str] = []
    targets: list[str] = []
    for written, value in arguments.items():
        name = _ALIASES.get(written, written).replace("_", "-")
        if name not in params or name.startswith("-"):
            raise InputError(f"unknown spider argument {written!r}; see `audit-spider run --help`")
        param = params[name]
        if name == "targets":
            targets = value.replace(",", " ").split()
        elif isinstance(param, click.Option) and param.is_flag:
            words += [f"--{name}"] if click.BOOL.convert(value, param, None) else []
        else:
            words += [
                f"--{name}={one}" for one in (value.split(",") if param.multiple else [value])
            ]
    ctx = command.run.make_context("scrapy crawl robots_audit", [*words, "--", *targets])
    return command.request_from(ctx, ctx.params)


class RobotsAuditSpider(spider.JobSpider):
    name = "robots_audit"

    def __init__(self, audit: RunSession | None = None, **arguments: str) -> None:
        """`audit` comes from the crawl command, which also ends it. Otherwise it is ours."""
        super().__init__()
        self._ours = audit is None
        self._audit = audit or RunSession(request_from(arguments)).__enter__()
        self.job = self._audit.job

    async def work(self) -> None:
        if not self._audit.pending:
            return
        with self._audit.working():
            if self._audit.in_process:
                await super().work()
                return
            stop = threading.Event()
            try:
                await asyncio.to_thread(self._audit.delegate, stop)
            finally:
                stop.set()

    def items(self) -> Iterator[dict[str, Any]]:
        wanted = self._ours or self.settings.getdict("FEEDS")
        return self._audit.file.records(TABLES["hosts"]) if wanted else iter(())

    def closed(self, reason: str) -> None:
        if self._ours:
            try:
                self._audit.finish(self.error)
            finally:
                self._audit.__exit__()
