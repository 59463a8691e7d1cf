"""A built folder or a preview server, answering for the production host before a deploy."""

import dataclasses
import os
from pathlib import Path

from audit_spider.collect.source import START_OF_A_FILE, HttpRequest
from audit_spider.core import folders, urls
from audit_spider.core.hosting import RULE_HEADER
from audit_spider.core.model import NO_SUCH_HOST, Failure, Reason, Response, Target
from audit_spider.core.scope import Scope
from audit_spider.core.spool import Body, Spool
from audit_spider.crawl.network import Fetcher, Session
from audit_spider.crawl.static_hosts import StaticSite
from audit_spider.formats import body

_ELSEWHERE = Failure(Reason.NOT_PREVIEWED, "only the previewed host is asked")


def for_target(target: Target, scope: Scope, session: Session, spool: Spool) -> Fetcher:
    """What answers for a target: its stand-in if it has one, else the network."""
    fetcher: Fetcher = session
    if scope.site_dir:
        site = StaticSite(Path(scope.site_dir).resolve(), scope.hosting, scope.base_path)
        fetcher = Folder(site, target.domain, spool)
    elif scope.preview:
        fetcher = Preview(scope.preview, target.origin + scope.base_path, session, spool)
    return fetcher if scope.base_path == "/" else Mounted(fetcher, scope.base_path, spool)


class Mounted:
    """Puts a stand-in below a path. The rest of the host, its robots.txt too, is someone else's."""

    def __init__(self, inner: Fetcher, path: str, spool: Spool) -> None:
        self._inner = inner
        self._path = path
        self._spool = spool

    async def lookup(self, host: str) -> Failure | None:
        return await self._inner.lookup(host)

    async def fetch(self, request: HttpRequest) -> Response | Failure:
        path = request.url.path
        if failure := await self.lookup(request.url.host):
            return failure
        if f"{path}/".startswith(self._path):
            url = request.url._replace(target="/" + request.url.target[len(self._path) :])
            return await self._inner.fetch(request._replace(url=url))
        if path == "/robots.txt":
            return Response(404, (), Body.of(b"", self._spool))
        return Failure(Reason.NOT_PREVIEWED, f"it is outside {self._path}")


class Folder:
    """Answers as a static host does, straight from the disk."""

    def __init__(self, site: StaticSite, host: str, spool: Spool) -> None:
        self._site = site
        self._host = host
        self._spool = spool

    async def lookup(self, host: str) -> Failure | None:
        return None if host == self._host else _ELSEWHERE

    async def fetch(self, request: HttpRequest) -> Response | Failure:
        if request.url.host != self._host:
            return _ELSEWHERE
        try:
            if isinstance(answer := self._site.answer(request.url), Failure):
                return answer
            given = answer.headers
            if rule := answer.rule:
                given += ((RULE_HEADER, f"the rule for {rule.source} in {rule.place}"),)
            if (file := answer.file) is None:
                return Response(answer.status, given, Body.of(b"", self._spool))
            usual = folders.media_type(file.name) or "application/octet-stream"
            headers = {"content-type": usual} | dict(given)
            is_no_page = request.is_page and "html" not in headers["content-type"]
            limit = START_OF_A_FILE if is_no_page else request.max_bytes
            with file.open("rb", buffering=0) as stream:
                data = stream.read(min(limit, os.fstat(stream.fileno()).st_size) + 1)
        except (OSError, ValueError) as error:
            return Failure(Reason.BAD_RESPONSE, str(error))
        cut = Reason.TOO_LARGE if len(data) > limit else None
        return Response(200, tuple(headers.items()), Body.of(data, request.spool(self._spool)), cut)


class Preview:
    """Asks a preview server, and reads the address that it writes into pages as production's."""

    def __init__(self, server: str, production: str, session: Session, spool: Spool) -> None:
        self._server = urls.split(server)
        self._production = urls.split(production)
        self._session = session
        self._spool = spool
        self._added_by_host: list[str] = []  # values of X-Robots-Tag

    async def lookup(self, host: str) -> Failure | None:
        return None if host == self._production.host else _ELSEWHERE

    async def fetch(self, request: HttpRequest) -> Response | Failure:
        if request.url.host != self._production.host:
            return _ELSEWHERE
        url = self._server._replace(target=self._server.path.rstrip("/") + request.url.target)
        outcome = await self._session.fetch_from(request, url)
        if not isinstance(outcome, Response):
            is_nameless = outcome.reason in NO_SUCH_HOST  # which says nothing of the site's name
            return Failure(Reason.NO_PREVIEW, self._server.host) if is_nameless else outcome
        return self._as_production(self._without_hosts_noindex(outcome, request), request)

    def _without_hosts_noindex(self, response: Response, request: HttpRequest) -> Response:
        """Set aside the noindex header that hosted previews put on everything, even robots.txt."""
        if request.url.path == "/robots.txt" and not urls.is_local(self._server.host):
            self._added_by_host = response.all("x-robots-tag")
        added = {("x-robots-tag", value) for value in self._added_by_host}
        headers = tuple(
            (f"preview-{name}" if (name, value) in added else name, value)
            for name, value in response.headers
        )
        return dataclasses.replace(response, headers=headers)

    def _as_production(self, response: Response, request: HttpRequest) -> Response:
        ours, theirs = (
            url.origin + url.path.rstrip("/") for url in (self._server, self._production)
        )
        headers = tuple((name, value.replace(ours, theirs)) for name, value in response.headers)
        content = body.Content(response, request.max_bytes)
        data = content.read()
        if not content.whole or content.faults or ours.encode() not in data:
            return dataclasses.replace(response, headers=headers)
        return dataclasses.replace(
            response,
            headers=tuple(pair for pair in headers if pair[0] != "content-encoding"),
            body=Body.of(data.replace(ours.encode(), theirs.encode()), request.spool(self._spool)),
        )
