"""What robots.txt files declare and allow."""

from typing import Annotated, NamedTuple

from audit_spider.core.rows.kinds import Domain, Word


class DeclarationRow(NamedTuple):
    """One row per Sitemap line, duplicates kept."""

    domain: Domain
    host: Annotated[str, "The host whose robots.txt was asked for"]
    line: Annotated[int, "The line number"]
    raw: Annotated[str, "The value as written"]
    url: Annotated[str | None, "The URL, resolved against the serving URL"]
    relation: Annotated[Word, "To the host that served the file"]
    relation_to_requested: Annotated[Word, "To the host that was asked"]
    same_origin: Annotated[bool | None, "Same scheme, host and port as the served file"]
    sitemap_host: Annotated[str | None, "The host of the URL"]
    kind: Annotated[
        Word | None,
        "own, sibling, same_brand, storage, platform, staging, placeholder, private or other",
    ]
    provider: Annotated[str | None, "Who runs the storage or platform host"]
    dangling: Annotated[
        bool | None, "The name of that other host does not exist; null if it was not looked up"
    ]


class PolicyRow(NamedTuple):
    """One row per host whose robots.txt could be read."""

    domain: Domain
    host: Annotated[str, "The host"]
    default_access: Annotated[Word, "What agents that are not named may fetch: all, part or none"]
    search_blocked: Annotated[str | None, "Search crawlers shut out of the whole site"]
    ai_training_blocked: Annotated[str | None, "AI-training crawlers shut out"]
    ai_fetch_blocked: Annotated[
        str | None, "AI agents that fetch for a user and are asked to stay out; some do not obey"
    ]
    content_signal: Annotated[str | None, "The Content-Signal for all agents"]
    content_usage: Annotated[str | None, "The Content-Usage for all agents"]
    license: Annotated[str | None, "The values of its License lines"]
    signal_written_by: Annotated[Word | None, "Who wrote the Content-Signal: owner, cdn or both"]


class AgentRow(NamedTuple):
    """One row per host and agent that its robots.txt names, and one for `*`."""

    domain: Domain
    host: Annotated[str, "The host"]
    agent: Annotated[str, "The agent's name in lower case, or *"]
    purpose: Annotated[Word | None, "What a well-known agent fetches for"]
    access: Annotated[Word, "What it may fetch: all, part or none"]
    shut_out: Annotated[bool, "Both the home page and an arbitrary path are disallowed"]
    written_by: Annotated[Word | None, "Whose lines name it: owner, cdn or both; null if none do"]
