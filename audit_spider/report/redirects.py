"""The suggested redirects of one host, as rules for nginx or as a `_redirects` file."""

import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple, TextIO
from urllib.parse import quote, unquote

from audit_spider.checks.moves import is_on_github_pages
from audit_spider.core import urls
from audit_spider.core.errors import InputError
from audit_spider.core.former import Outcome
from audit_spider.core.rows import MoveRow
from audit_spider.core.words import some_of
from audit_spider.store.runfile import RunFile

_PLAIN_IN_NGINX = re.compile(r"(?!.*(?://|/\.|/index\.))[^\x00-\x1f\x7f\"\\\ufffd]*")
_SPECIAL_IN_REDIRECTS = re.compile(r"[?*]|/:")
_UNSAFE_IN_A_TARGET = re.compile(r"[$*]|(?<=/):")


class Written(NamedTuple):
    rules: int
    without_suggestion: int
    inexpressible: int
    is_for_github_pages: bool


def _for_nginx(row: MoveRow, old: urls.Url, new: str) -> str:
    path = unquote(old.path)
    has_query = "?" in old.target
    answer = f'return 301 "{new}{"" if has_query or "?" in new else "$is_args$args"}";'
    # A `location` would come too late after the rule that redirects it now, or the whole domain.
    has_another_rule = row.hops or not urls.same_site(old.host, urls.split(new).host)
    if has_query or has_another_rule or not _PLAIN_IN_NGINX.fullmatch(path):
        pattern = re.sub(r"%[0-9A-F]{2}", r"(?i:\g<0>)", re.escape(old.target))
        return f'if ($request_uri ~ "^{pattern}{"$" if has_query else "([?]|$)"}") {{ {answer} }}'
    return f'location = "{path}" {{ {answer} }}'


def _for_static_hosts(row: MoveRow, old: urls.Url, new: str) -> str | None:
    place = new.removeprefix(old.origin) if new.startswith(f"{old.origin}/") else new
    # These hosts see no difference in a last slash, so such a rule would redirect without end.
    if _SPECIAL_IN_REDIRECTS.search(old.target) or place.rstrip("/") == old.path.rstrip("/"):
        return None
    return f"{old.path} {new if place.startswith('//') else place} 301"


_FORMATS: dict[str, tuple[str, Callable[[MoveRow, urls.Url, str], str | None]]] = {
    "nginx": ("Include this file at the top of the server block of {}.", _for_nginx),
    "redirects": ("Put these lines at the top of the _redirects file of {}.", _for_static_hosts),
}


def write(run: RunFile, form: str, name: str | None, out: TextIO) -> Written:
    """Write a rule for each lost page of a host that has a suggestion, and count the others."""
    host, (advice, rule_for) = _host(run, name), _FORMATS[form]
    out.write(f"# Redirects that audit-spider suggests. {advice.format(host)}\n")
    counts: Counter[str] = Counter()
    sources: set[str] = set()  # http and https, or both names, may have had the same path
    domains: set[str] = set()
    for row in filter(_needs_a_rule, run.rows(MoveRow)):
        old = urls.split(row.url)
        if not urls.same_site(old.host, host) or unquote(old.target) in sources:
            continue
        domains.add(row.domain)
        if not row.suggested:
            counts["without_suggestion"] += 1
            continue
        sources.add(unquote(old.target))
        new = _UNSAFE_IN_A_TARGET.sub(lambda sign: quote(sign[0]), row.suggested)
        is_a_loop = (
            urls.same_site(urls.split(new).host, host) and urls.split(new).target == old.target
        )
        rule = None if is_a_loop else rule_for(row, old, new)
        counts["rules" if rule else "inexpressible"] += 1
        out.write(f"{rule}\n" if rule else f"# No rule: {row.url} should lead to {new}\n")
    is_for_github = any(is_on_github_pages(run.load(domain), host) for domain in domains)
    return Written(
        counts["rules"], counts["without_suggestion"], counts["inexpressible"], is_for_github
    )


def _needs_a_rule(row: MoveRow) -> bool:
    """A hidden page still answers, so it gets one only where it was seen to have a new address."""
    if row.ignored or row.outcome == Outcome.UNKNOWN:
        return False
    return bool(row.suggested or (row.check and row.outcome != Outcome.HIDDEN))


def _host(run: RunFile, name: str | None) -> str:
    """The host of the old URLs. `name` is that host, or the target that has taken its place."""
    wanted = name and (urls.host_of(name) or urls.normal_host(name) or name)
    rows = filter(_needs_a_rule, run.rows(MoveRow))
    pairs = {(urls.without_www(urls.split(row.url).host), row.host) for row in rows}
    named = {old for old, _ in pairs if wanted and urls.same_site(old, wanted)}
    hosts = sorted(named or {old for old, target in pairs if wanted in (None, target)})
    if not hosts and not any(run.rows(MoveRow)):
        raise InputError(f"{run.path} has no former pages; make it with --baseline or `periodic`")
    if not hosts:
        raise InputError(f"{run.path} has no lost page{f' of {wanted}' if wanted else ''}")
    if len(hosts) > 1:
        several = some_of(hosts[:5], len(hosts))
        raise InputError(f"each host needs a file of its own; name one with --domain: {several}")
    return hosts[0]
