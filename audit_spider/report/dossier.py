"""What a run knows of one URL, on a terminal."""

from collections.abc import Iterator
from datetime import UTC, datetime

from audit_spider.analysis.dossier import Dossier
from audit_spider.checks import fix_of
from audit_spider.core.model import Exchange, Failure, Fetch, Response, Step
from audit_spider.core.pagelog import Rendering
from audit_spider.core.rows import FindingRow, MoveRow
from audit_spider.core.words import counted, in_words
from audit_spider.formats import body, sitemap
from audit_spider.formats.page import Page
from audit_spider.formats.robots import lines_of
from audit_spider.report.changes import show_fix
from audit_spider.report.screen import STYLES, Screen

_MENTIONS = 15
_UP_TO_A_SCRIPT = "unknown, since a script may set it"


def show(found: Dossier, screen: Screen) -> None:
    screen.line((found.url, "bold"), f"  in the audit of {found.domain}")
    if others := found.other_domains:
        screen.line(f"Its host is also in {counted(len(others), 'other audit')}, as {others[0]}.")
    _mentions(found, screen)
    _robots(found, screen)
    _requests(found.fetches, screen)
    if found.page:
        _page(found.page, screen)
    if found.page and found.page.rendering:
        _resources(found.page.rendering, screen)
    if found.move:
        _move(found.move, screen)
    screen.heading("Findings")
    for finding in found.findings:
        _finding(finding, screen)
    if not found.findings:
        check = found.move and found.move.check
        screen.line(f"  It counts in {check}." if check else "  None is about this URL.")
    if found.findings_inside:
        screen.line(f"  {counted(found.findings_inside, 'finding')} on what this file names.")


def show_body(response: Response, screen: Screen) -> None:
    """Print a body as text, unpacked, and with control characters spelt out."""
    for line in lines_of(body.to_text(body.Content(response, sitemap.READ_BYTES).read())):
        screen.plain(line.expandtabs())


def _mentions(found: Dossier, screen: Screen) -> None:
    screen.heading("Who names it")
    for how, document, note in found.mentions[:_MENTIONS]:
        screen.line(f"  {how} {document}", f" ({note})" if note else "")
    if more := found.mentions[_MENTIONS:]:
        screen.line(f"  and {len(more):,} more; --json has them all")
    if not found.mentions:
        screen.line("  No file or page that the run read.")


def _robots(found: Dossier, screen: Screen) -> None:
    screen.heading("robots.txt")
    if found.robots is None:
        screen.line("  That of its host was not asked for.")
    elif not found.answers:
        screen.line(f"  {found.robots.url} could not be read: {found.robots.why}")
    for answer in found.answers:
        verdict = ("allowed", "green") if answer.allowed else ("disallowed", STYLES["error"])
        screen.line(f"  {answer.agent}: ", verdict, f" ({answer.rule or 'no rule matches'})")


def distinct_exchanges(fetches: list[Fetch]) -> Iterator[tuple[str, Exchange]]:
    """Each exchange with its purpose or step, once even if an answer served several purposes."""
    by_hops: dict[object, Fetch] = {}
    for fetch in fetches:
        by_hops.setdefault(tuple((hop.url, hop.at) for hop in fetch.exchanges), fetch)
    for fetch in by_hops.values():
        for hop in fetch.exchanges:
            yield fetch.purpose if hop.step is Step.FIRST else hop.step, hop


def _requests(fetches: list[Fetch], screen: Screen) -> None:
    screen.heading("Requests")
    for label, hop in distinct_exchanges(fetches):
        _hop(label, hop, screen)
    if not fetches:
        screen.line("  It was not requested. To have it examined, name it with --page.")


def _hop(label: str, hop: Exchange, screen: Screen) -> None:
    when = f"{datetime.fromtimestamp(hop.at, UTC):%Y-%m-%d %H:%M:%S} UTC"
    screen.line(f"  {label}: GET ", (hop.url, "underline"), (f"  {when}", "dim"))
    outcome = hop.outcome
    if isinstance(outcome, Failure):
        screen.line("    no response: ", in_words(outcome.reason, outcome.detail))
        return
    cut = f", cut short ({outcome.truncated})" if outcome.truncated else ""
    peer = f", from {outcome.peer}" if outcome.peer else ""
    size = counted(outcome.body.size, "byte")
    screen.line("    ", (f"HTTP {outcome.status}", "bold"), f", {size}{cut}{peer}")
    for name, value in outcome.headers:
        screen.line("    ", (f"{name}: ", "dim"), value)


def _page(page: Page, screen: Screen) -> None:
    screen.heading("The page, after its scripts have run" if page.raw else "The page")
    if page.as_served.needs_script:
        screen.line("  Without scripts it is empty.")
    if page.not_rendered:
        screen.line(f"  It could not be rendered: {page.not_rendered}")
    if page.written_title:
        screen.line(f"  title: {page.written_title}")
    for agent, said in page.noindex.items():
        screen.line(f"  noindex for {agent}: {said}")
    if not page.noindex:
        screen.line(f"  noindex: {_UP_TO_A_SCRIPT if page.is_unknown else 'no'}")
    none = _UP_TO_A_SCRIPT if page.is_unknown else "none"
    screen.line(f"  canonical: {', '.join(page.canonicals) or none}")
    if page.changes_canonical:
        screen.line(f"  canonical in its HTML: {', '.join(page.as_served.canonicals) or 'none'}")
    if page.nosnippet:
        screen.line("  nosnippet: yes")
    if page.refreshes_to:
        screen.line(
            f"  {'redirect by script' if page.raw else 'meta refresh'}: {page.refreshes_to}"
        )
    for language, url in page.alternates:
        screen.line(f"  hreflang {language}: {url}")


def _resources(rendering: Rendering, screen: Screen) -> None:
    """Print what the browser asked for. A file that several pages share is under the first."""
    if asked := rendering.record.exchanges[:-1]:
        screen.heading("Asked for by its scripts")
    for hop in asked[:_MENTIONS]:
        got = hop.outcome
        answer = in_words(got.reason, got.detail) if isinstance(got, Failure) else got.status
        screen.line(f"  {hop.url[:300]}: {answer}")
    if more := asked[_MENTIONS:]:
        screen.line(f"  and {len(more):,} more, in --table requests")


def _move(move: MoveRow, screen: Screen) -> None:
    screen.heading("As a former page")
    screen.line(f"  {move.outcome}", f": it {move.detail}" if move.detail else "")
    if move.lost_since:
        screen.line(f"  lost since {move.lost_since[:10]}")
    if move.suggested:
        screen.line(f"  it should redirect to {move.suggested}")


def _finding(finding: FindingRow, screen: Screen) -> None:
    level = "unknown" if finding.outcome == "unknown" else finding.severity
    screen.line("  ", (f"{level:<8}", STYLES[level]), (finding.check, "bold"))
    screen.paragraph(finding.message, indent=10)
    if finding.cause:
        screen.line(" " * 10, f"It follows from {finding.cause}.")
    if finding.ignored:
        screen.line(" " * 10, f"Ignored: {finding.ignored}")
    elif level != "unknown":
        show_fix(fix_of(finding), screen, indent=10)
