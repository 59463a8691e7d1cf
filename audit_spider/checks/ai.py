"""Whether robots.txt does to AI crawlers what its owner means. A choice is no fault."""

from collections.abc import Iterator

from audit_spider.checks import causes, edits, examined
from audit_spider.checks.changes import ROBOTS_READ, change_check, crawler_blocked
from audit_spider.checks.examined import Examined
from audit_spider.checks.registry import ERROR, INFO, RFC_9309, WARNING, Area, Hit
from audit_spider.core.model import ANSWERED
from audit_spider.core.scope import AiIntent, Profile
from audit_spider.core.words import joined
from audit_spider.formats import agents, ai_policy
from audit_spider.formats.agents import SHARED_TOKEN
from audit_spider.formats.ai_policy import Gap, is_shut_out
from audit_spider.formats.robots import Robots
from audit_spider.formats.robots_edits import Action, Edit
from audit_spider.site.snapshot import Snapshot
from audit_spider.site.view import Site

area = Area(Profile.SURVEY, f"{RFC_9309}#section-2.2.1", examined.robots)


@area.check(
    "ai.ineffective-opt-out",
    WARNING,
    title="robots.txt tries to refuse AI training under names that no crawler uses",
    why="A crawler looks only for its own name. These names are retired or made up, so the "
    "crawlers that they were meant for may go on collecting the site for training.",
    fix="Name the crawlers that are in use today.",
    caused_by=[causes.AI_POLICY],
)
def ineffective_opt_out(site: Site) -> Iterator[Hit]:
    """The file shuts out a retired or made-up name of an operator, such as anthropic-ai or GPT-Bot,
    and neither names nor shuts out that operator's training crawler. It is info when the file has
    only the shared token __usage_ai-training, which not every operator honours yet."""
    for host, found, robots in site.robots_documents if site.target.owns_root else ():
        if mistaken := ai_policy.mistaken_names(robots):
            wrong = [name for names in mistaken.values() for name in names]
            line = min(robots.named[name][0].lines[name] for name in wrong)
            message = f"it shuts out {joined(wrong)}, but {_still_training(list(mistaken))}"
            fix, paste = ai_policy.closing(robots, list(mistaken), found.url)
            yield Hit(host, message, fix=fix, paste=paste, document=found.url, line=line, host=host)
        elif ai_policy.has_only_the_shared_token(robots):
            message = (
                f"it refuses training only through the shared token {SHARED_TOKEN}, which is a "
                "draft that not every operator honours yet"
            )
            crawlers = ai_policy.refused_by(AiIntent.NO_TRAINING)
            fix, paste = ai_policy.closing(
                robots, [one for one in crawlers if not robots.names(one)], found.url
            )
            fix = f"To be sure, name the crawlers too. {fix}"
            yield Hit(
                host, message, fix=fix, paste=paste, document=found.url, severity=INFO, host=host
            )


def _still_training(tokens: list[str]) -> str:
    crawlers = [token for token in tokens if token != SHARED_TOKEN]
    clauses = [f"{joined(crawlers)} may still train"] if crawlers else []
    clauses += [f"the shared token is spelt {SHARED_TOKEN}"] if SHARED_TOKEN in tokens else []
    return ", and ".join(clauses)


def _with_an_intent(site: Site, subject: str, document: str | None) -> Examined:
    return examined.robots(site, subject, document) if site.ai_intent else Examined.OUTSIDE


@area.check(
    causes.AI_POLICY.check,
    ERROR,
    title="robots.txt does not treat AI crawlers as you intend",
    why="The audit was told what AI crawlers may do on this site. The file that they get says "
    "otherwise.",
    fix="Edit robots.txt, or state another intent.",
    covers=_with_an_intent,
    caused_by=[*causes.OUT_OF_REACH, causes.ALL_BLOCKED, causes.CRAWLER_BLOCKED],
)
def policy_differs(site: Site) -> Iterator[Hit]:
    """`open` wants every AI crawler let in and no use refused, `no-training` wants the training
    crawlers shut out and the others let in, and `closed` wants them all shut out. Search engines
    are not judged. It is a warning when only crawlers of smaller operators differ."""
    if not (intent := site.ai_intent):
        return
    found = site.target.robots_files[-1]
    if found.state not in ANSWERED:
        yield Hit(site.domain, f"robots.txt could not be read: {found.why}", unknown=True)
        return
    exceptions = site.intent.crawlers if site.intent else ()
    robots, file = found.document or Robots(), edits.file_of(site.target)
    if gap := Gap.of(robots, intent, exceptions):
        fix, paste = gap.remedy(file)
        is_plain = gap.takes_only_new_lines and not robots.rules_for("*").shut_out
        edit = Edit(file, Action.ADD, ai_policy.place_for_groups(robots), paste)
        yield Hit(
            site.domain,
            f"the intent is {intent}, but {gap}",
            fix=fix,
            paste=paste,
            document=found.url,
            severity=None if gap.is_major else WARNING,
            edits=(edit,) if is_plain else (),
        )


@change_check(
    "change.ai-search-blocked",
    WARNING,
    needs=ROBOTS_READ,
    profile=Profile.SURVEY,
    citation="https://developers.openai.com/api/docs/bots",
    title="robots.txt now shuts out AI search",
    why="ChatGPT, Claude and Perplexity find the pages that they show and cite through these "
    "crawlers. They are not the ones that collect text for training.",
    fix="If you meant to refuse only training, let these crawlers in again. "
    "`audit-spider robots SITE --crawlers --ai no-training` gives the lines.",
    caused_by=[causes.CRAWLER_BLOCKED],
)
def ai_search_blocked(old: Snapshot, new: Snapshot) -> Iterator[Hit]:
    """A crawler for AI search may fetch neither the home page nor an arbitrary path, and was not
    shut out before. It is not said when the intent is `closed`."""
    if not new.row.robots_read or new.has_robots_of(old) or new.site.ai_intent == AiIntent.CLOSED:
        return
    for_search = (one.token for one in agents.OF_AI if one.use == "ai_search")
    newly = [a for a in for_search if is_shut_out(new.robots, a) and not is_shut_out(old.robots, a)]
    if any(crawler_blocked(old, new)):  # which tells of the crawlers that have no group
        newly = list(filter(new.robots.names, newly))
    if newly:
        rule = new.robots.rules_of_crawler(newly[0]).deciding("/")
        message = f"it now shuts out {joined(newly)}; {rule} does so for {newly[0]}"
        yield Hit(new.domain, message, document=new.robots_url, line=rule.line if rule else None)
