"""What a run has committed so far, and which of that is worth another try."""

from collections.abc import Iterator

from audit_spider.core.model import Target
from audit_spider.store import schema
from audit_spider.store.runfile import RunFile

_PAGE = 1000

_RETRYABLE = "EXISTS (SELECT 1 FROM domains_rows WHERE audit = id AND retryable)"


def latest_audit(run: RunFile) -> int:
    """Ids grow with each commit."""
    return int(run.value("SELECT coalesce(max(id), 0) FROM audits"))


def count_with_unknowns(run: RunFile) -> int:
    """How many domains `--retry-unknown` would audit again."""
    return int(run.value(f"SELECT count(*) FROM audits WHERE {_RETRYABLE}"))


def with_unknowns(run: RunFile, up_to: int, part: int = 0, of: int = 1) -> Iterator[Target]:
    """In pages, so that the caller may write meanwhile."""
    query = f"""SELECT id, domain, origin, bare FROM audits
        WHERE id > ? AND id <= ? AND ({_RETRYABLE})
            AND EXISTS (SELECT 1 FROM entries WHERE domain = audits.domain AND {schema.IN_PART})
        ORDER BY id LIMIT {_PAGE}"""
    last = 0
    while page := run.db.execute(query, (last, up_to, of, part)).fetchall():
        yield from (Target(domain, origin, bool(bare)) for _, domain, origin, bare in page)
        last = page[-1][0]


class Commits:
    """Follows a run file while it is written, and names each of its domains once."""

    def __init__(self, run: RunFile, retry_up_to: int, second_pass: bool) -> None:
        self._run = run
        self._second_pass = second_pass
        self._seen_up_to = 0
        self._may_change = {target.domain for target in with_unknowns(run, retry_up_to)}

    def settled(self) -> Iterator[str]:
        """The domains committed since the last call, but for those that may be audited again."""
        query = f"SELECT id, domain, {_RETRYABLE} FROM audits WHERE id > ? ORDER BY id LIMIT ?"
        while page := self._run.db.execute(query, (self._seen_up_to, _PAGE)).fetchall():
            for audit, domain, retryable in page:
                self._seen_up_to = audit
                if retryable and self._second_pass:
                    self._may_change.add(domain)
                if domain not in self._may_change:
                    yield domain

    def rest(self) -> Iterator[str]:
        """Once the writing is over."""
        yield from self.settled()
        yield from sorted(self._may_change)
