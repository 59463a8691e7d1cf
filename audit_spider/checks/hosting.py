"""Where a built folder cannot show what its static host will answer."""

from collections import defaultdict
from collections.abc import Iterator

from audit_spider.checks.examined import Examined
from audit_spider.checks.registry import INFO, Area, Hit
from audit_spider.core.hosting import Unapplied
from audit_spider.core.scope import Profile
from audit_spider.core.words import counted, some_of
from audit_spider.site.view import Site

_EXAMPLES = 3


def _of_a_folder(site: Site, subject: str, document: str | None) -> Examined:
    return Examined.YES if site.scope.site_dir else Examined.OUTSIDE


_DOCS = "docs/static-hosts.md"


@Area(Profile.SURVEY, _DOCS, _of_a_folder).check(
    "hosting.rule-not-applied",
    INFO,
    title="A rule for the static host could not be applied",
    why="We cannot tell from the folder what the host will answer for these paths, so they are "
    "neither broken nor fine.",
    fix="Correct the rule if the host cannot apply it either. Else audit a deployed preview.",
)
def rule_not_applied(site: Site) -> Iterator[Hit]:
    """The rule depends on the visitor, passes the request to another server or a function, or is
    written in a way that we or the host cannot read. The outcome is always unknown."""
    hosting, by_paths = site.scope.hosting, defaultdict[str, list[Unapplied]](list)
    for rule in hosting.unapplied:
        subject = site.target.base + rule.source if rule.source.startswith("/") else rule.source
        by_paths[subject or rule.file].append(rule)
    for subject, (first, *others) in by_paths.items():
        line = f", line {first.line}" if first.line else ""
        more = f" (and {counted(len(others), 'more rule')} for it)" if others else ""
        message = f"{first.file}{line}{more}: {first.why}" if first.source else first.why
        yield Hit(subject, message, unknown=True)
    if rest := hosting.unapplied_in_all - len(hosting.unapplied):
        yield Hit(site.domain, f"{counted(rest, 'more rule')} could not be applied", unknown=True)


@Area(Profile.FULL, _DOCS, _of_a_folder).check(
    "hosting.slash-unknown",
    INFO,
    title="The sitemap lists folders without their last slash",
    why="GitHub Pages, Netlify and Cloudflare Pages redirect /a to /a/ for the file a/index.html, "
    "and a sitemap should give final addresses. Vercel does not redirect.",
    fix="If your host adds the slash, list these addresses with it. To find out, name your host "
    "with --hosted-on.",
)
def slash_unknown(site: Site) -> Iterator[Hit]:
    """It is said of --site-dir when the host is not known. The outcome is always unknown."""
    if not site.scope.site_dir or site.scope.hosting.host:
        return
    known = site.all_pages.log.urls
    bare = (
        n for n in site.inventory.numbers_in("sitemap") if not known[n].endswith(("/", ".html"))
    )
    responses = ((known[n], site.all_pages.at(n).fetch.response) for n in bare)
    if folders := [url for url, one in responses if one and one.header("content-location")]:
        which = some_of(folders[:_EXAMPLES], len(folders))
        message = f"most hosts redirect {which}, to add a slash; name yours with --hosted-on"
        yield Hit(site.domain, message, unknown=True)
