"""How much of a site an audit read. Gates, diffs, retries, pruning and summaries all ask this."""

import itertools
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum, auto
from typing import NamedTuple

from audit_spider.core import urls
from audit_spider.core.cuts import Cut
from audit_spider.core.model import (
    ANSWERED,
    NOT_ASKED,
    Evidence,
    Failure,
    Fetch,
    Purpose,
    Reason,
    Response,
    State,
)
from audit_spider.core.rows import FindingRow
from audit_spider.site.view import Site


class Unchecked(StrEnum):
    """Why a site is not conclusive."""

    NO_SUCH_SITE = auto()
    ROBOTS_UNREAD = auto()
    NOTHING_READ = auto()
    DISALLOWED = auto()
    NO_PAGE_EXAMINED = auto()
    OUT_OF_TIME = auto()
    OVERLOADED = auto()
    INTERNAL_ERROR = auto()

    @property
    def label(self) -> str:
        """It follows "could not be checked: "."""
        return _LABELS[self]


_FEW_PAGES = 5
# Walls and budgets leave these in doubt, and asking again would bring the same.
_LASTING_DOUBTS = {"robots.unreadable", "sitemap.incomplete"}
_LABELS = {
    Unchecked.NO_SUCH_SITE: "the name does not exist",
    Unchecked.ROBOTS_UNREAD: "its robots.txt gave no clear answer",
    Unchecked.NOTHING_READ: "no page or sitemap could be read",
    Unchecked.DISALLOWED: "its robots.txt keeps the audit out; its owner can add --owner",
    Unchecked.NO_PAGE_EXAMINED: "none of the pages that it lists could be examined",
    Unchecked.OUT_OF_TIME: "time ran out before all was read",
    Unchecked.OVERLOADED: "this machine was too busy to read it all",
    Unchecked.INTERNAL_ERROR: "audit-spider itself failed on it",
}


class Coverage(NamedTuple):
    """The columns of the `domains` table that have these names, and are described there."""

    conclusive: bool
    unchecked: Unchecked | None
    reached: bool
    answers: bool
    robots_read: bool
    retryable: bool
    inventory_complete: bool | None = None
    sitemaps_settled: bool | None = None
    sitemaps_read: bool | None = None
    pages_known: int | None = None
    pages_examined: int | None = None
    pages_unread: int | None = None
    pages_left_out: int | None = None


def of(site: Site, findings: Iterable[FindingRow]) -> Coverage:
    """Sum up what an audit knew of, read, was refused, and left out."""
    target, profile = site.target, site.scope.profile
    outcomes = {(row.check, row.outcome) for row in findings}
    why_not = _unchecked(site)
    answers = ("site.down", "fail") not in outcomes and _answers(site)
    doubts = {check for check, outcome in outcomes if outcome == "unknown"}
    found = Coverage(
        conclusive=why_not is None,
        unchecked=why_not,
        reached=_is_reached(site.evidence, conclusive=why_not is None),
        answers=answers,
        robots_read=target.robots.state in ANSWERED,
        retryable=bool(doubts - _LASTING_DOUBTS) or _was_cut_short(site),
    )
    if profile.reads_sitemaps:
        # A site that is down may only seem to have no rules, or to list less.
        files = target.robots_files
        settled = target.sitemaps_settled and not target.tree.hides_a_file
        found = found._replace(
            robots_read=all(f.document or (answers and f.state in ANSWERED) for f in files),
            inventory_complete=target.tree.whole,
            sitemaps_settled=settled,
            sitemaps_read=target.tree.whole or (settled and answers),
        )
    if profile.reads_pages:
        pages = site.pages.values()
        known = len(pages) + site.evidence.cuts[Cut.PAGES_NOT_SAMPLED]
        unclear = [page.reason for page in pages if not (page.document or page.broken)]
        examined = len(pages) - len(unclear)
        unread = sum(reason not in (*NOT_ASKED, Reason.DISALLOWED) for reason in unclear)
        found = found._replace(
            pages_known=known,
            pages_examined=examined,
            pages_unread=unread,
            pages_left_out=known - examined - unread,
        )
    return found


def of_failure(evidence: Evidence) -> Coverage:
    """The coverage of an audit that a bug of ours kept from being judged."""
    return Coverage(
        conclusive=False,
        unchecked=Unchecked.INTERNAL_ERROR,
        reached=_is_reached(evidence, conclusive=False),
        answers=False,
        robots_read=False,
        retryable=True,
    )


def _is_reached(evidence: Evidence, conclusive: bool) -> bool:
    """Whether the target itself sent a response. One from a sibling host does not count."""
    first = itertools.islice(evidence.fetches.values(), 1)
    fetches = (*first, *(evidence.of(Purpose.HOME) if conclusive else ()))
    return any(isinstance(one.outcome, Response) for fetch in fetches for one in fetch.exchanges)


def _answers(site: Site) -> bool:
    """Whether a page works. If none was asked for, robots.txt stands for the site."""
    home = site.target.home if site.scope.profile.reads_sitemaps else None
    if any(page and page.document for page in (home, *site.pages.values())):
        return True
    no_page_asked = not home or home.not_asked or home.disallowed
    return no_page_asked and site.target.robots.state in ANSWERED


def _was_cut_short(site: Site) -> bool:
    """Whether robots.txt gave no answer, time ran out, or a download broke off."""
    robots, evidence = site.target.robots, site.evidence
    outcomes = (one.outcome for fetch in evidence.fetches.values() for one in fetch.exchanges)
    return (
        robots.state is State.UNKNOWN
        or robots.reason == "http_429"
        or any(evidence.cuts[cut] for cut in (Cut.SITEMAPS_OVER_TIME, Cut.REQUESTS_OVER_TIME))
        or any(
            isinstance(o, Response) and o.truncated not in (None, Reason.TOO_LARGE)
            for o in outcomes
        )
    )


def _unchecked(site: Site) -> Unchecked | None:
    target = site.target
    if site.evidence.error:
        return Unchecked.INTERNAL_ERROR
    if target.robots.state is State.NO_SITE:
        return Unchecked.NO_SUCH_SITE
    if not site.scope.profile.reads_sitemaps:
        return None if target.robots.state in ANSWERED else Unchecked.ROBOTS_UNREAD
    if cut := _work_cut(site):
        return cut
    asked = [target.home, *target.tree.files.values(), *site.pages.values()]
    if not any(found and found.document for found in asked):
        kept_out = target.home and target.home.disallowed
        return Unchecked.DISALLOWED if kept_out else Unchecked.NOTHING_READ
    only_a_signpost = site.scope.stands_in and target.moved_to  # no page is sampled then
    if (site.pages or only_a_signpost) and not _examined_what_it_lists(site):
        return Unchecked.NO_PAGE_EXAMINED
    return None


def _work_cut(site: Site) -> Unchecked | None:
    cuts, fetches = site.evidence.cuts, site.evidence.fetches.values()
    if any(_shortfall(fetch) is Reason.OVERLOADED for fetch in fetches):
        return Unchecked.OVERLOADED
    if cuts[Cut.REQUESTS_OVER_TIME] or cuts[Cut.SITEMAPS_OVER_TIME]:
        return Unchecked.OUT_OF_TIME
    lists = (*site.target.tree.files.values(), *site.target.guesses, *site.feeds, *site.llms)
    responses = (found.fetch.response for found in lists)
    if any(one and one.truncated in (Reason.TIMEOUT, Reason.BUDGET) for one in responses):
        return Unchecked.OUT_OF_TIME
    return None


def _shortfall(fetch: Fetch) -> Reason | None:
    """Why there is no answer, or only part of one."""
    outcome = fetch.last.outcome
    return outcome.reason if isinstance(outcome, Failure) else outcome.truncated


def _examined_what_it_lists(site: Site) -> bool:
    """The pages of its sitemaps are what counts. Other pages count only if it lists none."""
    inventory = site.inventory
    examined = {key for key, found in site.pages.items() if found.document or found.broken}
    examined -= _turned_away(site)
    listed = {key for key, listing in inventory.sample.items() if "sitemap" in listing.documents}
    if own := {key for key in listed if inventory.is_own(key)}:
        # A cache often keeps the home page alive, while all behind it has failed.
        home = {urls.comparable(site.target.front_page)} if len(own) > _FEW_PAGES else set()
        return bool((own - home) & examined)
    return bool(examined) and not _lists_only_elsewhere(site, bool(listed & examined))


def _turned_away(site: Site) -> set[str]:
    """The pages that sent us, for now, to a login or to one gate that stands before them all."""
    detoured = {key: found for key, found in site.pages.items() if found.fetch.detour}
    places = Counter(found.url.partition("?")[0] for found in detoured.values())
    return {
        key
        for key, found in detoured.items()
        if found.document
        and (found.document.asks_password or places[found.url.partition("?")[0]] > 1)
    }


def _lists_only_elsewhere(site: Site, examined_there: bool) -> bool:
    """Its sitemaps lead away from it, and nothing shows that this is meant."""
    tree = site.target.tree
    own_files = filter(site.inventory.is_inside, tree.files)  # a subtree's host has others
    files = set(tree.files if site.target.owns_root else own_files)
    claims = [claim for claim in site.claims if claim.sitemap.fetch.url in files]
    if not claims:
        unread = (found for found in tree.files.values() if found.out_of_scope)
        return any(urls.relation(f.host, site.domain) is urls.Relation.WWW_VARIANT for f in unread)
    meant = (
        claim.proof in ("cross_submitted", "own_host") and claim.host not in site.target.names
        for claim in claims
    )
    return not examined_there and not any(meant)
