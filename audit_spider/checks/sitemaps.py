"""Sitemaps as files: whether they can be read, and on whose word they list what they list."""

import dataclasses
from collections.abc import Iterator

from audit_spider.checks import coverage
from audit_spider.checks.agreement import refusal_text
from audit_spider.checks.registry import (
    ERROR,
    GOOGLE_SITEMAPS,
    INFO,
    SITEMAPS_ORG,
    WARNING,
    Area,
    Hit,
)
from audit_spider.core import urls
from audit_spider.core.cuts import SITEMAP_BUDGETS
from audit_spider.core.model import Profile, Reason, State
from audit_spider.core.urls import Relation
from audit_spider.formats.sitemap import Sitemap
from audit_spider.site.artifacts import Artifact
from audit_spider.site.tree import children
from audit_spider.site.view import Site

area = Area(Profile.DISCOVERY, SITEMAPS_ORG, coverage.sitemap_file)


def _files(site: Site) -> Iterator[tuple[str, Artifact[Sitemap]]]:
    return ((host.name, found) for host in site.hosts for found in host.tree.files.values())


def _domain_is_gone(site: Site, found: Artifact[Sitemap]) -> bool:
    domain = urls.registrable(found.host)
    gone = site.evidence.lookups.get(domain) is Reason.NXDOMAIN
    return found.reason == Reason.NXDOMAIN and gone and not site.is_family(found.host)


def _refused_to(site: Site, found: Artifact[Sitemap]) -> dict[str, str]:
    if found.over_budget or not urls.parse(found.url):
        return {}
    return site.inventory.refusals(found.url) or {}


@area.check("sitemap.unreachable", ERROR, fix="Restore the file, or stop naming it.")
def unreachable(site: Site) -> Iterator[Hit]:
    """A sitemap that the site names cannot be fetched.

    It fails when the server says that it is gone, or its host does not exist. A server error, a
    time-out or a refusal is unknown.
    """
    for host, found in _files(site):
        if found.document or found.state is State.NOT_SITEMAP or found.not_asked:
            continue
        said_elsewhere = found.disallowed and _refused_to(site, found)
        if not said_elsewhere and not _domain_is_gone(site, found):
            parent = found.fetch.parent
            message = f"{found.why}; it is named in {parent}"
            yield Hit(
                found.fetch.url,
                message,
                document=parent,
                unknown=not found.state.settled,
                host=host,
            )


@area.check(
    "sitemap.dangling-domain",
    ERROR,
    fix="Correct or remove the line now, or register the domain again.",
)
def dangling_domain(site: Site) -> Iterator[Hit]:
    """A sitemap is declared on a domain that does not exist.

    The name is misspelt or has lapsed. Whoever registers it can list URLs on the site's behalf.
    """
    for host, found in _files(site):
        if _domain_is_gone(site, found):
            domain = urls.registrable(found.host)
            message = f"{domain} does not exist; whoever registers it speaks for {host}"
            yield Hit(found.fetch.url, message, document=found.fetch.parent, host=host)


@area.check("sitemap.not-a-sitemap", ERROR, fix="Serve the sitemap at this URL, or stop naming it.")
def not_a_sitemap(site: Site) -> Iterator[Hit]:
    """A URL that is named as a sitemap serves something else.

    It is neither sitemap XML, a feed nor a list of URLs. Most often it is an HTML page.
    """
    for host, found in _files(site):
        if found.state is State.NOT_SITEMAP:
            what = "an HTML page" if found.reason == "html_page" else "something else"
            message = f"it serves {what}; it is named in {found.fetch.parent}"
            yield Hit(found.fetch.url, message, document=found.fetch.parent, host=host)


@area.check(
    "sitemap.disallowed",
    ERROR,
    fix="Allow the sitemap's path in robots.txt.",
    citation=GOOGLE_SITEMAPS,
)
def disallowed(site: Site) -> Iterator[Hit]:
    """robots.txt forbids crawlers to fetch a sitemap.

    It is info when only crawlers that the file does not name are kept out.
    """
    for host, found in _files(site):
        if refused := _refused_to(site, found):
            message, severity = refusal_text(site, refused)
            fix = f"Add to {found.host}'s robots.txt: Allow: {urls.split(found.url).target}"
            yield Hit(
                found.fetch.url,
                message,
                fix=fix,
                document=found.fetch.parent,
                severity=severity,
                host=host,
            )


@area.check(
    "sitemap.incomplete",
    INFO,
    fix="Raise the budget that the message names, or --timeout.",
    covers=coverage.home,
)
def incomplete(site: Site) -> Iterator[Hit]:
    """We did not read all of the sitemaps.

    A budget or a broken download cut them short, so nothing is concluded from a URL's absence.
    """
    tree = site.target.tree
    causes = [
        f"{n:,} {cut.label}"
        for cut, n in site.evidence.cuts.items()
        if cut in SITEMAP_BUDGETS.values()
    ]
    if tree.all_tried and not any(found.over_budget for found in tree.files.values()):
        causes = []
    elsewhere = [url for url, f in tree.files.items() if f.out_of_scope]
    causes += [f"{url} is not on the previewed host" for url in elsewhere]
    for found, document in tree.documents():
        if not document.complete:
            cut = found.fetch.response and found.fetch.response.truncated
            causes.append(f"{found.url} was read in part" + (f" ({cut})" if cut else ""))
    if causes:
        yield Hit(site.domain, "; ".join(causes[:10]), unknown=True)


@area.check(
    "sitemap.nested-index",
    WARNING,
    fix="List the inner index's sitemaps in the outer one, or declare it in robots.txt.",
    covers=coverage.sitemap_content,
)
def nested_index(site: Site) -> Iterator[Hit]:
    """A sitemap index lists another index.

    The protocol does not provide for that, and Search Console reports it as an error.
    """
    indexes = {
        url for url, f in site.tree.files.items() if f.document and f.document.kind == "index"
    }
    for host, found, _ in site.sitemap_documents:
        for url in filter(indexes.__contains__, children(found)):
            yield Hit(
                url, f"this index is listed in the index {found.url}", document=found.url, host=host
            )


@area.check(
    "sitemap.no-public-proof",
    WARNING,
    fix="Name the sitemap in the robots.txt of the host whose URLs it lists.",
    covers=coverage.sitemap_content,
)
def no_public_proof(site: Site) -> Iterator[Hit]:
    """A sitemap lists another host's URLs, and that host's robots.txt does not name it.

    A sitemap speaks only for its own host unless the other host vouches for it. The owner may have
    done so in a search console, which cannot be seen from outside.
    """
    owners = {found.url: host for host, found, _ in site.sitemap_documents}
    by_sitemap: dict[str, dict[str, list[tuple[str, int]]]] = {}
    for claim in site.claims:
        twin = urls.relation(claim.host, claim.sitemap.host) is Relation.WWW_VARIANT
        if not twin and (urls.is_local(claim.sitemap.host) or not urls.is_local(claim.host)):
            proofs = by_sitemap.setdefault(claim.sitemap.url, {})
            proofs.setdefault(claim.proof, []).append((claim.host, claim.entries))
    for url, proofs in by_sitemap.items():
        if hosts := proofs.get("no_public_proof") or proofs.get("unknown"):
            unknown = "no_public_proof" not in proofs
            listed = ", ".join(f"{name} ({count:,})" for name, count in hosts[:5])
            listed += f" and {len(hosts) - 5:,} more hosts" if len(hosts) > 5 else ""
            whose = "could not be read" if unknown else "does not name it"
            fix = None if unknown else f"Add to {hosts[0][0]}'s robots.txt: Sitemap: {url}"
            message = f"it lists URLs of {listed}, whose robots.txt {whose}"
            yield Hit(url, message, fix=fix, unknown=unknown, host=owners[url])


def _unvouched_entries(site: Site) -> Iterator[tuple[Hit, urls.Url, list[urls.Url]]]:
    """Entries for which the scope rules are not waived, each with the sitemap's places."""
    owners = {found.url: host for host, found, _ in site.sitemap_documents}
    for claim in site.claims:
        found, files = claim.sitemap, site.robots_by_host.get(claim.host, [])
        near = urls.relation(claim.host, found.host) in (Relation.SAME_HOST, Relation.WWW_VARIANT)
        if claim.vouched or not near or not files or not all(f.state.settled for f in files):
            continue
        places = [urls.split(found.url), urls.split(found.fetch.url)]
        for entry in found.document.entries if found.document else ():
            if (url := urls.parse(entry.url)) and url.host == claim.host:
                yield (
                    Hit(entry.url, "", document=found.url, line=entry.line, host=owners[found.url]),
                    url,
                    places,
                )


@area.check(
    "sitemap.www-mismatch",
    WARNING,
    fix="Use the same host name, with or without www, for the sitemap and its URLs.",
    covers=coverage.sitemap_scope,
)
def www_mismatch(site: Site) -> Iterator[Hit]:
    """A sitemap and its URLs differ by `www.`.

    To the protocol these are two hosts. Waived when the listed host's robots.txt names the sitemap.
    """
    for hit, url, places in _unvouched_entries(site):
        if all(url.host != place.host for place in places):
            yield dataclasses.replace(hit, message=f"it is listed in a sitemap on {places[0].host}")


@area.check(
    "sitemap.out-of-scope",
    WARNING,
    fix="Name the sitemap in robots.txt, or move it to the root of the same scheme and port.",
    covers=coverage.sitemap_scope,
)
def out_of_scope(site: Site) -> Iterator[Hit]:
    """A URL lies outside its sitemap's scheme, port or folder.

    Waived when the host's robots.txt names the sitemap or its index.
    """
    for hit, url, places in _unvouched_entries(site):
        scopes = [p.origin + p.path.rpartition("/")[0] + "/" for p in places if p.host == url.host]
        if scopes and not str(url).startswith(tuple(scopes)):
            yield dataclasses.replace(hit, message=f"its sitemap can speak only for {scopes[0]}")
